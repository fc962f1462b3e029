package io.farwire.benchmarks.standin;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Loop;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.SendListener;
import io.farwire.SendResult;
import io.farwire.benchmarks.Job;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** The whole messenger: both ends of one RDMA connection, on one loop that this thread drives. */
final class MessengerLoop implements Workload, Handler, SendListener {
    private static final int BYTES_PER_RUN = 4 << 20;
    private static final int MOST_PER_RUN = 256;
    private static final int BUFFERS = 16;

    private final Node node;
    private final Loop loop;
    private final Connection client;
    private final MemorySegment payload;
    private final ArrayDeque<Buffer> reusable = new ArrayDeque<>();
    private final String work;
    private final int perRun;
    private final Metric path;
    private long sent;
    private long received;
    private @Nullable FarwireException failure;

    MessengerLoop(Job job) throws FarwireException, InterruptedException {
        work = job.text("work");
        perRun = Math.clamp(BYTES_PER_RUN / job.size(), BUFFERS, MOST_PER_RUN);
        path = Metric.valueOf(job.text("path", Metric.MESSAGES_SUBMITTED.name()));
        node = Node.open(job.settings());
        loop = node.newLoop();
        Buffer buffer = node.buffer(job.size());
        payload = buffer.segment();
        while (reusable.size() < BUFFERS) {
            reusable.add(buffer.slice(0, job.size()));
        }
        Handler server = work.equals("echo") ? Connection::trySend : this;
        client = loop.connect(
                loop.listen("rdma://127.0.0.1:0", _ -> server).address().toString(), this);
    }

    @Override
    public long run() {
        switch (work) {
            case "single", "echo" -> sendOneAtATime();
            case "stream" -> stream();
            case "buffers" -> sendBuffers();
            default -> throw new IllegalArgumentException(work);
        }
        awaitArrivals();
        return perRun;
    }

    private void sendOneAtATime() {
        for (int i = 0; i < perRun; i++) {
            Workload.require(trySend());
            awaitArrivals();
        }
    }

    private void stream() {
        for (long end = sent + perRun; sent < end; ) {
            if (!trySend()) {
                poll();
            }
        }
    }

    private boolean trySend() {
        payload.set(JAVA_LONG, 0, sent);
        boolean accepted = client.trySend(payload) == SendResult.ACCEPTED;
        sent += accepted ? 1 : 0;
        return accepted;
    }

    private void sendBuffers() {
        for (long end = sent + perRun; sent < end; ) {
            if (!reusable.isEmpty() && client.trySend(reusable.element(), this) == SendResult.ACCEPTED) {
                reusable.remove();
                sent++;
            } else {
                poll();
            }
        }
    }

    private void awaitArrivals() {
        while (received < sent) {
            poll();
        }
    }

    private void poll() {
        loop.poll();
        if (failure != null) {
            throw new IllegalStateException(failure);
        }
    }

    /** Buffers in flight share their memory, so only the other messages are numbered. */
    @Override
    public void onMessage(Connection connection, Message message) {
        if (message.getLong(0) != received++ && !work.equals("buffers")) {
            connection.abort();
        }
    }

    @Override
    public void onReusable(Buffer buffer, @Nullable FarwireException cause) {
        reusable.add(buffer);
    }

    @Override
    public void onClosed(Connection connection, FarwireException cause) {
        failure = cause;
    }

    @Override
    public long copiedBytes() {
        return node.stats().get(Metric.BYTES_COPIED);
    }

    @Override
    public void close() {
        long onPath = client.stats().get(path);
        loop.close();
        node.close();
        // The first few go in pieces, while memory is being registered.
        Workload.require(onPath > sent / 10 * 9);
    }
}
