package io.farwire.benchmarks.coldstart;

import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Node;
import java.time.Duration;

/** The README's example in two processes, with the default settings. The client's last argument is the transport that it must get. */
public final class FarwireEcho {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    private FarwireEcho() {}

    public static void main(String[] arguments) throws Exception {
        try (Node node = Node.open()) {
            if (arguments[0].equals("serve")) {
                serve(node);
            } else {
                ask(node, arguments[1], arguments[2]);
            }
        }
    }

    private static void serve(Node node) throws Exception {
        Handler echo = Handler.forRequests((peer, request) -> peer.reply(request.requestId(), request.segment()));
        try (Listener listener = node.listen("127.0.0.1:0", _ -> echo)) {
            FreshProgram.announce(listener.address());
            var _ = System.in.read();
        }
    }

    private static void ask(Node node, String address, String transport) throws Exception {
        byte[] message = new byte[FreshProgram.MESSAGE_BYTES];
        try (Connection server = node.connect(transport.equals("TCP") ? "tcp://".concat(address) : address)) {
            FreshProgram.ask(() -> server.request(message, TIMEOUT).close());
            if (!server.transport().name().equals(transport)) {
                throw new IllegalStateException("It ran over " + server.transport() + ", not " + transport);
            }
        }
    }
}
