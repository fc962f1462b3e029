package io.farwire.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Node;
import java.time.Duration;

/** An echo server and its client. */
public final class Echo {
    private Echo() {}

    public static void main(String[] arguments) throws Exception {
        String address = arguments.length > 0 ? arguments[0] : "localhost:0";
        Handler echo = Handler.forRequests((peer, request) -> peer.reply(request.requestId(), request.segment()));

        try (Node node = Node.open();
                Listener server = node.listen(address, _ -> echo);
                Connection client = node.connect(server.address());
                Message reply = client.request("hello".getBytes(UTF_8), Duration.ofSeconds(10))) {
            IO.println(new String(reply.toByteArray(), UTF_8) + " over " + client.transport());
        }
    }
}
