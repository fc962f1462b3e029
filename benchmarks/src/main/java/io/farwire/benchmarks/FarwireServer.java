package io.farwire.benchmarks;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.Region;
import io.farwire.SendResult;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;

/**
 * The far end of a {@link FarwireClient}. An empty request asks how many messages came in their order, and how much
 * heap has been used.
 */
final class FarwireServer implements Handler {
    static final long REGION = 1;

    private static final int CACHE_LINE = 64;

    final CompletableFuture<FarwireException> closed = new CompletableFuture<>();

    private final boolean echoes;
    private final boolean checksOrder;
    private final boolean readsAll;
    private final Buffer destination;
    private final MemorySegment reply;
    private long received;
    private long checksum;

    FarwireServer(Job job, Node node) {
        Region region = node.allocateRegion(job.size());
        region.announceToAll(REGION, 0, job.size(), Access.READ, Access.WRITE);
        String work = job.text("work");
        this.echoes = work.equals("latency") || work.equals("load");
        this.checksOrder = work.equals("rate") || work.equals("count");
        this.readsAll = work.equals("sweep");
        this.destination = region.slice(0, job.size());
        this.reply = destination.segment();
    }

    @Override
    public void onMessage(Connection connection, Message message) {
        if (!checksOrder || message.getLong(0) == received) {
            received++;
        }
        if (echoes && connection.trySend(message) != SendResult.ACCEPTED) {
            connection.abort();
        }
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
        if (request.length() > 0) {
            connection.reply(request.requestId(), reply);
        } else {
            long[] report = {received, Usage.heapBytes(), checksum};
            connection.reply(request.requestId(), MemorySegment.ofArray(report));
        }
    }

    @Override
    public void onClosed(Connection connection, FarwireException cause) {
        closed.complete(cause);
    }
}
