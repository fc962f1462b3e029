package io.farwire.benchmarks;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.cli.bench.Work;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** What the README's first example does: default settings, callbacks at the server, and blocking calls or futures at the client. */
public final class BlockingProgram implements Program, Handler {
    private static final Duration WAIT = Duration.ofMinutes(1);

    /** Messages between two looks at the clock. */
    private static final int BATCH = 256;

    private final CompletableFuture<FarwireException> closed = new CompletableFuture<>();

    public BlockingProgram() {}

    @Override
    public void serve(Job job, Consumer<String> onListening) throws Exception {
        try (Node node = Node.open(job.settings());
                Listener listener = node.listen(job.text("listen"), _ -> this)) {
            onListening.accept(listener.address().toString());
            closed.get();
        }
    }

    @Override
    public Map<Figure, Double> measure(Job job, String address) throws Exception {
        MemorySegment payload = MemorySegment.ofArray(new byte[job.size()]);
        try (Node node = Node.open(job.settings());
                Connection server = node.connect(address)) {
            Work.RoundTrip<Exception> request =
                    () -> server.request(payload, WAIT).close();
            return switch (job.text("work")) {
                case "latency" -> Meter.latency(job, request);
                case "threads" -> Callers.measure(job, _ -> request);
                case "send" -> Meter.throughput(job, deadline -> repeat(() -> server.send(payload), request, deadline));
                case "futures" ->
                    Meter.throughput(
                            job,
                            deadline -> repeat(() -> server.sendAsync(payload).get(), request, deadline));
                default -> throw new IllegalArgumentException(job.toString());
            };
        }
    }

    /** The request follows the messages, so its reply shows that all have been taken. */
    private static long repeat(Work.RoundTrip<Exception> send, Work.RoundTrip<Exception> request, long deadline)
            throws Exception {
        long sent = 0;
        for (; System.nanoTime() - deadline < 0; sent += BATCH) {
            for (int i = 0; i < BATCH; i++) {
                send.run();
            }
        }
        request.run();
        return sent;
    }

    @Override
    public void onMessage(Connection connection, Message message) {}

    @Override
    public void onRequest(Connection connection, Message request) {
        connection.reply(request.requestId(), request.segment());
    }

    @Override
    public void onClosed(Connection connection, FarwireException cause) {
        closed.complete(cause);
    }
}
