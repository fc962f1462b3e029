package io.farwire.benchmarks;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.Endpoint;
import io.farwire.FarwireException;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.cli.bench.BenchServer;
import io.farwire.cli.common.Service;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;

/** The server of {@code farwire serve}, with what only {@code ./bench} measures. */
final class FarwireServer extends BenchServer {
    /** A request of this length asks how much heap has been used. */
    static final int HEAP_QUERY_BYTES = 1;

    private static final int CACHE_LINE = 64;

    private final CompletableFuture<FarwireException> closed;
    private final int requestBytes;
    private final boolean readsAll;
    private final Buffer destination;
    private long checksum;

    private FarwireServer(Job job, Node node, Buffer destination, CompletableFuture<FarwireException> closed) {
        super(node);
        this.closed = closed;
        this.requestBytes = job.text("work").equals("requests") ? job.size() : -1;
        this.readsAll = job.text("work").equals("sweep");
        this.destination = destination;
    }

    /** @param closed completes when the first connection has ended */
    static Listener listen(Job job, Node node, Endpoint endpoint, CompletableFuture<FarwireException> closed)
            throws FarwireException {
        Buffer destination = node.allocateRegion(job.size()).slice(0, job.size());
        return endpoint.listen(job.text("listen"), applicant -> {
            Service.BENCH.admit(applicant, "");
            return new FarwireServer(job, node, destination, closed);
        });
    }

    @Override
    public void onMessage(Connection connection, Message message) {
        super.onMessage(connection, message);
        if (readsAll) {
            read(message);
        }
    }

    /** Otherwise a message that is delivered in place would never reach this core. */
    private void read(Message message) {
        long sum = checksum;
        for (int line = 0, lines = (int) Math.ceilDiv(message.length(), CACHE_LINE); line < lines; line++) {
            sum += message.getLong((long) line * CACHE_LINE);
        }
        checksum = sum;
    }

    @Override
    public Buffer onLargeMessage(Connection connection, long length) {
        return destination;
    }

    @Override
    public void onRequest(Connection connection, Message request) {
        if (request.length() == requestBytes) {
            connection.reply(request.requestId(), destination.segment());
        } else if (request.length() == HEAP_QUERY_BYTES) {
            connection.reply(request.requestId(), MemorySegment.ofArray(new long[] {Usage.heapBytes()}));
        } else {
            super.onRequest(connection, request);
        }
    }

    @Override
    public void onClosed(Connection connection, FarwireException cause) {
        super.onClosed(connection, cause);
        closed.complete(cause);
    }
}
