package io.farwire.cli.files;

import io.farwire.Address;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.cli.common.Failure;
import io.farwire.cli.common.Service;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A sender's connection. Its messages are pooled buffers, and the connection's back pressure bounds their number. */
final class SenderConnection implements RecordWriter.Messages, AutoCloseable {
    private final Node node;
    private final Connection connection;
    private final CompletableFuture<TransferResult> result = new CompletableFuture<>();
    private @Nullable Buffer buffer;

    SenderConnection(Node node, Address to) throws IOException, InterruptedException {
        this.node = node;
        this.connection = Service.FILES.connect(node, to, new ResultListener(result));
    }

    Connection connection() {
        return connection;
    }

    /** The identity of the receiver's folder if it is on this host, and so could lie among what is sent. */
    String destination() {
        boolean sameHost = connection
                .localAddress()
                .getAddress()
                .equals(connection.remoteAddress().getAddress());
        return sameHost ? Service.FILES.note(connection) : "";
    }

    @Override
    public ByteBuffer take() {
        buffer = node.buffer(
                Math.min(Records.MAX_MESSAGE_BYTES, connection.peerLimits().maxMessageBytes()));
        return buffer.segment().asByteBuffer();
    }

    @Override
    public void send(int length) throws IOException {
        try {
            connection.send(Objects.requireNonNull(buffer).length(length));
        } catch (FarwireException e) {
            connection.abort();
            throw result.isDone() ? failure(result.join()) : lost(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while sending.");
        }
    }

    /** Waits until the receiver has stored and verified everything. */
    void awaitStored() throws Failure {
        CompletableFuture.anyOf(result, connection.closed()).join();
        if (!result.isDone()) {
            throw lost(connection.closed().join());
        }
        if (!result.join().stored()) {
            throw failure(result.join());
        }
    }

    @Override
    public void close() {
        if (buffer != null) {
            buffer.close();
        }
        try {
            connection.close();
        } catch (UncheckedIOException _) {
            // Only the verdict says whether the files are stored, and its absence has been reported.
        }
    }

    private static Failure failure(TransferResult result) {
        return new Failure("The receiver failed: " + (result.stored() ? "It answered too soon." : result.reason()));
    }

    private static Failure lost(FarwireException cause) {
        return new Failure("Lost the receiver before it had stored everything: " + Failure.reason(cause));
    }

    private record ResultListener(CompletableFuture<TransferResult> result) implements Handler {
        @Override
        public void onMessage(Connection connection, Message message) {
            TransferResult said = TransferResult.decode(message.toByteArray());
            result.complete(said);
            if (!said.stored()) {
                connection.abort();
            }
        }
    }
}
