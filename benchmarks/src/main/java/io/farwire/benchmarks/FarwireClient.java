package io.farwire.benchmarks;

import io.farwire.Buffer;
import io.farwire.Completion;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Loop;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.RemoteRegion;
import io.farwire.ReplyHandler;
import io.farwire.SendListener;
import io.farwire.SendResult;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The measuring end of {@link FarwireProgram}. */
final class FarwireClient implements Handler, ReplyHandler, Completion, SendListener, Meter.Echoes {
    private static final Duration WAIT = Duration.ofMinutes(1);
    private static final Duration IDLE_SPAN = Duration.ofSeconds(4);
    private static final int BATCH = 256;
    /** Between polls. What outruns the receive window is queued, and so copied twice. */
    private static final int BATCH_BYTES = 256 * 1024;

    private static final int TRANSFERS_IN_FLIGHT = 8;
    /** As much as a sender offers at once. A buffer comes back only some time after it has been read. */
    private static final int BYTES_IN_FLIGHT = 16 << 20;
    /** From this size on, a sweep sends buffers, as the guide advises. */
    private static final int SMALLEST_BUFFER = 32 * 1024;

    private final Job job;
    private final Loop loop;
    private final Connection server;
    private final Buffer buffer;
    private final MemorySegment payload;
    private final int batch;
    private final ArrayDeque<Buffer> reusable = new ArrayDeque<>();

    private long messages;
    private long started;
    private long finished;
    private @Nullable FarwireException failure;

    FarwireClient(Job job, Node node, Loop loop, String address) throws Exception {
        this.job = job;
        this.loop = loop;
        this.buffer = node.buffer(job.size());
        this.payload = buffer.segment();
        this.batch = Math.clamp(BATCH_BYTES / job.size(), 1, BATCH);
        for (int idle = Integer.parseInt(job.text("idle", "0")); idle > 0; idle--) {
            loop.connect(address, (_, _) -> {});
        }
        this.server = loop.connect(address, this);
        while (reusable.size() < Math.clamp(BYTES_IN_FLIGHT / job.size(), 2, BATCH)) {
            reusable.add(buffer.slice(0, job.size()));
        }
    }

    /** One turn in a {@link PairedRunner}. */
    void run(Meter meter, long nanos) throws Exception {
        switch (job.text("work")) {
            case "latency" -> meter.roundTrips(this::ping, nanos);
            case "load" -> meter.paced(this, job.number("rate"), nanos);
            case "rate" -> meter.burst(confirmed(this::stream), nanos);
            case "requests" -> meter.burst(this::request, nanos);
            case "bandwidth" -> meter.burst(confirmed(this::sendBuffers), nanos);
            case "read-latency" -> {
                RemoteRegion region = region();
                meter.roundTrips(() -> start(region.tryRead(0, buffer, this), 0), nanos);
            }
            case "read", "write" -> {
                RemoteRegion region = region();
                meter.burst(deadline -> transfer(region, job.text("work").equals("read"), deadline), nanos);
            }
            case "sweep" ->
                meter.burst(confirmed(job.size() < SMALLEST_BUFFER ? this::stream : this::sendBuffers), nanos);
            default -> throw new IllegalArgumentException(job.toString());
        }
    }

    Map<Figure, Double> measure() throws Exception {
        return switch (job.text("work")) {
            case "latency" -> latency(this::ping);
            case "rate" -> throughput(this::stream);
            case "requests" -> throughput(this::request);
            case "bandwidth" -> throughput(this::sendBuffers);
            case "count" -> count();
            case "idle" -> idle();
            default -> throw new IllegalArgumentException(job.toString());
        };
    }

    private RemoteRegion region() throws Exception {
        return await(server.lookup(FarwireServer.REGION));
    }

    private Map<Figure, Double> latency(Meter.RoundTrip trip) throws Exception {
        return withHeap(Meter.latency(job, trip), deadline -> {
            long count = 0;
            for (; System.nanoTime() - deadline < 0; count++) {
                trip.run();
            }
            return count;
        });
    }

    private Map<Figure, Double> throughput(Meter.Burst burst) throws Exception {
        return withHeap(Meter.throughput(job, confirmed(burst)), burst);
    }

    private Meter.Burst confirmed(Meter.Burst burst) {
        return deadline -> {
            long count = burst.run(deadline);
            serverHeapBytes();
            return count;
        };
    }

    /** Counts the heap at both ends over a further spell, less what the asking itself takes. */
    private Map<Figure, Double> withHeap(Map<Figure, Double> figures, Meter.Burst spell) throws Exception {
        heapBytes();
        long first = heapBytes();
        long second = heapBytes();
        long count = spell.run(System.nanoTime() + job.nanos() / 4);
        long used = heapBytes() - second - (second - first);
        figures.put(Figure.HEAP_BYTES_PER_MESSAGE, (double) Math.max(used, 0) / (double) count);
        return figures;
    }

    private long heapBytes() throws Exception {
        return serverHeapBytes() + Usage.heapBytes();
    }

    /** The answer comes after every earlier message has been delivered, and says how many were. */
    private long serverHeapBytes() throws Exception {
        CompletableFuture<Message> answer = server.requestAsync(MemorySegment.NULL, WAIT);
        while (answer.isCompletedExceptionally()) {
            // The send queue is still full.
            poll();
            answer = server.requestAsync(MemorySegment.NULL, WAIT);
        }
        try (Message report = await(answer)) {
            if (report.getLong(0) != messages) {
                throw new IllegalStateException(
                        "Of " + messages + " messages, " + report.getLong(0) + " arrived in order.");
            }
            return report.getLong(Long.BYTES);
        }
    }

    private void ping() throws FarwireException {
        messages++;
        start(server.trySend(payload), 0);
    }

    @Override
    public boolean offer() {
        return server.trySend(payload) == SendResult.ACCEPTED;
    }

    @Override
    public long collect() throws FarwireException {
        long before = finished;
        loop.poll();
        checkAlive();
        return finished - before;
    }

    private Map<Figure, Double> count() throws Exception {
        for (int count = job.number("count"); messages < count; ) {
            sendBatch();
        }
        serverHeapBytes();
        return Map.of(Figure.MESSAGES, (double) messages);
    }

    private long stream(long deadline) throws FarwireException {
        long before = messages;
        while (System.nanoTime() - deadline < 0) {
            sendBatch();
        }
        return messages - before;
    }

    private void sendBatch() throws FarwireException {
        for (int i = 0; i < batch; i++) {
            payload.set(ValueLayout.JAVA_LONG, 0, messages);
            if (server.trySend(payload) != SendResult.ACCEPTED) {
                poll();
                return;
            }
            messages++;
        }
        loop.poll();
    }

    private long request(long deadline) throws FarwireException {
        long before = finished;
        while (System.nanoTime() - deadline < 0) {
            requestBatch();
        }
        awaitAtMost(0);
        return finished - before;
    }

    private void requestBatch() throws FarwireException {
        for (int i = 0; i < BATCH && server.tryRequest(payload, WAIT, this, 0) == SendResult.ACCEPTED; i++) {
            started++;
        }
        poll();
    }

    private long sendBuffers(long deadline) throws FarwireException {
        long before = messages;
        while (System.nanoTime() - deadline < 0) {
            while (!reusable.isEmpty() && server.trySend(reusable.element(), this) == SendResult.ACCEPTED) {
                reusable.remove();
                messages++;
            }
            poll();
        }
        return messages - before;
    }

    private long transfer(RemoteRegion region, boolean reads, long deadline) throws FarwireException {
        long before = finished;
        while (System.nanoTime() - deadline < 0) {
            start(reads ? region.tryRead(0, buffer, this) : region.tryWrite(0, buffer, this), TRANSFERS_IN_FLIGHT - 1);
        }
        awaitAtMost(0);
        return finished - before;
    }

    /** The first span lets the new JVM's compiler finish. */
    private Map<Figure, Double> idle() throws FarwireException {
        var _ = idleForASpan();
        return idleForASpan();
    }

    private Map<Figure, Double> idleForASpan() throws FarwireException {
        long before = Usage.cpuNanos();
        for (long end = System.nanoTime() + IDLE_SPAN.toNanos(); System.nanoTime() - end < 0; ) {
            poll();
        }
        return Map.of(
                Figure.PERCENT_OF_A_CORE, 100.0 * (double) (Usage.cpuNanos() - before) / (double) IDLE_SPAN.toNanos());
    }

    private void start(SendResult result, int mayRemain) throws FarwireException {
        if (result != SendResult.ACCEPTED) {
            throw new IllegalStateException("An offer was answered " + result, failure);
        }
        started++;
        awaitAtMost(mayRemain);
    }

    private void awaitAtMost(int inFlight) throws FarwireException {
        while (started - finished > inFlight) {
            poll();
        }
    }

    private <T> T await(CompletableFuture<T> future) throws Exception {
        while (!future.isDone()) {
            poll();
        }
        return future.get();
    }

    private void poll() throws FarwireException {
        loop.poll(WAIT);
        checkAlive();
    }

    private void checkAlive() throws FarwireException {
        if (failure != null) {
            throw failure;
        }
    }

    @Override
    public void onMessage(Connection connection, Message message) {
        finished++;
    }

    @Override
    public void onReply(long context, Message reply) {
        finished++;
    }

    @Override
    public void onComplete(long value, @Nullable FarwireException cause) {
        finished++;
        if (cause != null) {
            failure = cause;
        }
    }

    @Override
    public void onReusable(Buffer returned, @Nullable FarwireException cause) {
        reusable.add(returned);
    }

    @Override
    public void onFailure(long context, FarwireException cause) {
        failure = cause;
    }

    @Override
    public void onClosed(Connection connection, FarwireException cause) {
        failure = cause;
    }
}
