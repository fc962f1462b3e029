package io.farwire.contract;

import static io.farwire.SendResult.ACCEPTED;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Message;
import java.util.concurrent.CompletableFuture;

/** Sends messages of the given sizes as fast as it may, and checks that its peer sends it the same. */
final class BulkTraffic extends Peer {
    final CompletableFuture<Void> received = new CompletableFuture<>();
    private final int[] sizes;
    private int sent;
    private int seen;

    BulkTraffic(int[] sizes) {
        this.sizes = sizes;
    }

    @Override
    public void onOpen(Connection connection) {
        super.onOpen(connection);
        onWritable(connection);
    }

    @Override
    public void onWritable(Connection connection) {
        while (sent < sizes.length && connection.trySend(payload(sent, sizes[sent])) == ACCEPTED) {
            sent++;
        }
    }

    @Override
    public void onMessage(Connection connection, Message message) {
        assertPayload(message.segment(), seen, sizes[seen]);
        if (++seen == sizes.length) {
            received.complete(null);
        }
    }

    @Override
    public void onError(Connection connection, Throwable error) {
        received.completeExceptionally(error);
    }

    @Override
    public void onClosed(Connection connection, FarwireException cause) {
        received.completeExceptionally(cause);
    }
}
