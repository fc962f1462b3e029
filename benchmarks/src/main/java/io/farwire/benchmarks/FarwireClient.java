package io.farwire.benchmarks;

import io.farwire.Address;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.RemoteRegion;
import io.farwire.ReplyHandler;
import io.farwire.SendResult;
import io.farwire.cli.bench.Client;
import io.farwire.cli.bench.Kind;
import io.farwire.cli.bench.PingPong;
import io.farwire.cli.bench.Plan;
import io.farwire.cli.bench.RegionWork;
import io.farwire.cli.bench.Throughput;
import io.farwire.cli.bench.Work;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Map;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** The work of {@code farwire bench}, with what only {@code ./bench} measures: requests, a fixed rate, heap and idling. */
final class FarwireClient implements ReplyHandler, Meter.Echoes {
    private static final Duration WAIT = Duration.ofMinutes(1);
    private static final Duration IDLE_SPAN = Duration.ofSeconds(4);
    private static final int REQUEST_BATCH = 256;
    private static final int TRANSFERS_IN_FLIGHT = 8;

    /** From this size on, a sweep sends buffers, as the guide advises. */
    private static final int SMALLEST_BUFFER = 32 * 1024;

    private final Job job;
    private final Client client;
    private final Buffer buffer;
    private final MemorySegment payload;
    private Work.@Nullable RoundTrip<IOException> trip;
    private Work stream = this::request;
    private long started;
    private long finished;

    FarwireClient(Job job, Node node, String address) throws IOException, InterruptedException {
        this.job = job;
        client = new Client(node, Address.parse(address));
        buffer = client.buffer(job.size());
        payload = buffer.segment();
        for (int idle = Integer.parseInt(job.text("idle", "0")); idle > 0; idle--) {
            client.addIdleConnection(Address.parse(address));
        }
        switch (job.text("work")) {
            case "latency" -> trip = new PingPong(client, agreed(Kind.LATENCY))::roundTrip;
            case "load" -> {
                agreed(Kind.LATENCY);
                client.onMessage(_ -> finished++);
            }
            case "rate", "count" -> stream = new Throughput(client, agreed(Kind.RATE));
            case "bandwidth" -> stream = new Throughput(client, agreed(Kind.BANDWIDTH));
            case "sweep" ->
                stream = new Throughput(client, agreed(job.size() < SMALLEST_BUFFER ? Kind.RATE : Kind.BANDWIDTH));
            case "read-latency" -> trip = transfers(Kind.READ)::roundTrip;
            case "read" -> stream = transfers(Kind.READ)::pipelined;
            case "write" -> stream = transfers(Kind.WRITE)::pipelined;
            case "requests", "idle" -> {}
            default -> throw new IllegalArgumentException(job.toString());
        }
    }

    private Plan agreed(Kind kind) throws IOException {
        Plan plan = new Plan(kind, job.size(), false);
        client.agree(plan);
        return plan;
    }

    private RegionWork transfers(Kind kind) throws IOException {
        RemoteRegion region = client.region(client.agree(new Plan(kind, job.size(), false)));
        return new RegionWork(
                client,
                (_, done) -> kind == Kind.READ ? region.tryRead(0, buffer, done) : region.tryWrite(0, buffer, done),
                TRANSFERS_IN_FLIGHT);
    }

    /** One turn in a {@link PairedRunner}. */
    void run(Meter meter, long nanos) throws Exception {
        if (job.text("work").equals("load")) {
            meter.paced(this, job.number("rate"), nanos);
        } else if (trip != null) {
            meter.roundTrips(trip::run, nanos);
        } else {
            meter.burst(this::burst, nanos);
        }
    }

    private long burst(long deadline) throws IOException {
        return stream.run(Long.MAX_VALUE, deadline - System.nanoTime());
    }

    Map<Figure, Double> measure() throws Exception {
        return switch (job.text("work")) {
            case "count" -> Map.of(Figure.MESSAGES, (double) stream.run(job.number("count"), Long.MAX_VALUE));
            case "idle" -> {
                // The first span lets the new JVM's compiler finish.
                var _ = idleForASpan();
                yield idleForASpan();
            }
            default -> withHeap(trip != null ? Meter.latency(job, trip::run) : Meter.throughput(job, this::burst));
        };
    }

    /** Counts the heap at both ends over a further spell, less what the asking itself takes. */
    private Map<Figure, Double> withHeap(Map<Figure, Double> figures) throws IOException {
        Histogram unused = new Histogram(WAIT.toNanos(), 1);
        long nanos = job.nanos() / 4;
        heapBytes();
        long first = heapBytes();
        long second = heapBytes();
        long count =
                trip != null ? Work.timeEach(trip, unused, Long.MAX_VALUE, nanos) : stream.run(Long.MAX_VALUE, nanos);
        long used = heapBytes() - second - (second - first);
        figures.put(Figure.HEAP_BYTES_PER_MESSAGE, (double) Math.max(used, 0) / (double) count);
        return figures;
    }

    private long heapBytes() throws IOException {
        return client.ask(new byte[FarwireServer.HEAP_QUERY_BYTES]) + Usage.heapBytes();
    }

    @Override
    public boolean offer() {
        return client.connection().trySend(payload) == SendResult.ACCEPTED;
    }

    @Override
    public long collect() throws IOException {
        long before = finished;
        client.poll();
        return finished - before;
    }

    private long request(long count, long nanos) throws IOException {
        long before = finished;
        for (long start = System.nanoTime(); started - before < count && System.nanoTime() - start < nanos; ) {
            requestBatch();
        }
        while (finished < started) {
            client.await();
        }
        return finished - before;
    }

    private void requestBatch() throws IOException {
        Connection server = client.connection();
        for (int i = 0; i < REQUEST_BATCH && server.tryRequest(payload, WAIT, this, 0) == SendResult.ACCEPTED; i++) {
            started++;
        }
        client.await();
    }

    private Map<Figure, Double> idleForASpan() throws IOException {
        long before = Usage.cpuNanos();
        for (long end = System.nanoTime() + IDLE_SPAN.toNanos(); System.nanoTime() - end < 0; ) {
            client.await();
        }
        return Map.of(
                Figure.PERCENT_OF_A_CORE, 100.0 * (double) (Usage.cpuNanos() - before) / (double) IDLE_SPAN.toNanos());
    }

    @Override
    public void onReply(long context, Message reply) {
        finished++;
    }

    @Override
    public void onFailure(long context, FarwireException cause) {
        client.fail(cause);
    }
}
