package io.farwire.examples.verbs;

import io.farwire.verbs.CmChannel;
import java.io.IOException;

/**
 * Either end of rdma-core's {@code rdma_server} and {@code rdma_client}: {@code Exchange server|client ADDRESS PORT}.
 * The client sends 16 bytes, and the server sends 16 back.
 */
public final class Exchange {
    private static final int MESSAGE_BYTES = 16;

    private Exchange() {}

    /** Runs one end. */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Invocation invocation = Invocation.parse(arguments);
        try (CmChannel events = CmChannel.open();
                Endpoint peer = invocation.open(events)) {
            if (!invocation.server()) {
                peer.send(new byte[MESSAGE_BYTES]);
            }
            byte[] message = peer.receiveAnswer();
            System.out.println("received " + message.length + " bytes");
            if (invocation.server()) {
                peer.send(message);
                peer.receive(); // The client hangs up first, so that its answer is not cut off.
            }
        }
    }
}
