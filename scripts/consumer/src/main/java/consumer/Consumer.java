package consumer;

import io.farwire.Connection;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.Transport;

/** Uses the installed jars as a project elsewhere would. It fails by throwing. */
public final class Consumer {
    private Consumer() {}

    public static void main(String[] arguments) throws Exception {
        try (Node node = Node.open();
                Listener listener = node.listen("127.0.0.1:0");
                Connection client = node.connect(listener.address().toString());
                Connection server = listener.accept()) {
            client.send(new byte[] {42});
            try (Message message = server.receive()) {
                if (message.getByte(0) != 42 || client.transport() != Transport.SHM) {
                    throw new AssertionError(message.getByte(0) + " over " + client.transport());
                }
            }
        }
    }
}
