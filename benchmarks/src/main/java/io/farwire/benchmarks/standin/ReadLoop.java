package io.farwire.benchmarks.standin;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Completion;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Loop;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import io.farwire.SendResult;
import io.farwire.benchmarks.Job;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One READ at a time, between two ends on one loop that this thread drives. */
final class ReadLoop implements Workload, Handler, Completion {
    private static final int PER_RUN = 256;

    private final Node node;
    private final Loop loop;
    private final Connection client;
    private final Region region;
    private final Buffer destination;
    private final RemoteRegion remote;
    private final CompletableFuture<Long> token = new CompletableFuture<>();
    private long completed;
    private @Nullable FarwireException failure;

    ReadLoop(Job job) throws FarwireException, InterruptedException {
        node = Node.open(job.settings());
        loop = node.newLoop();
        region = node.allocateRegion(job.size());
        destination = node.buffer(job.size());
        client = loop.connect(
                loop.listen("rdma://127.0.0.1:0", _ -> this).address().toString(), (_, _) -> {});
        remote = await(client.redeem(await(token)));
    }

    private <T> T await(CompletableFuture<T> result) {
        while (!result.isDone()) {
            poll();
        }
        return result.join();
    }

    @Override
    public void onOpen(Connection server) {
        token.complete(server.grant(region, 0, destination.length(), Access.READ, Access.WRITE)
                .token());
    }

    @Override
    public void onMessage(Connection server, Message message) {}

    @Override
    public void onClosed(Connection server, FarwireException cause) {
        failure = cause;
    }

    @Override
    public long run() {
        for (long end = completed + PER_RUN; completed < end; ) {
            Workload.require(remote.tryRead(0, destination, this) == SendResult.ACCEPTED);
            for (long before = completed; completed == before; ) {
                poll();
            }
        }
        return PER_RUN;
    }

    private void poll() {
        loop.poll();
        if (failure != null) {
            throw new IllegalStateException(failure);
        }
    }

    @Override
    public void onComplete(long value, @Nullable FarwireException cause) {
        completed++;
        if (cause != null) {
            failure = cause;
        }
    }

    @Override
    public long copiedBytes() {
        return node.stats().get(Metric.BYTES_COPIED);
    }

    @Override
    public void close() {
        long inFrames = client.stats().get(Metric.REGION_BYTES_IN_FRAMES);
        long read = client.stats().get(Metric.REGION_BYTES_READ);
        loop.close();
        destination.close();
        region.close();
        node.close();
        Workload.require(inFrames < read / 10);
    }
}
