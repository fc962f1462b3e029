package io.farwire.benchmarks.netty;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Lane;
import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.ReplyHandler;
import io.farwire.SendResult;
import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.Job;
import io.farwire.benchmarks.Meter;
import io.farwire.benchmarks.Program;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One small request after another, a stream of large messages on a second lane, or both. The client drives its own loop. */
public final class LanesProgram implements Program, Handler, ReplyHandler {
    private static final Duration WAIT = Duration.ofMinutes(1);

    private boolean answered;
    private @Nullable FarwireException failure;
    private Runnable refill = () -> {};

    public LanesProgram() {}

    @Override
    public void serve(Job job, Consumer<String> onListening) throws Exception {
        CompletableFuture<Connection> opened = new CompletableFuture<>();
        Handler server = new Handler() {
            @Override
            public void onOpen(Connection connection) {
                opened.complete(connection);
            }

            @Override
            public void onMessage(Connection connection, Message message) {}

            @Override
            public void onRequest(Connection connection, Message request) {
                connection.reply(request.requestId(), request.segment());
            }
        };
        try (Node node = Node.open(job.settings());
                Listener listener = node.listen(job.text("listen"), _ -> server)) {
            onListening.accept(listener.address().toString());
            opened.get().closed().get();
        }
    }

    @Override
    public Map<Figure, Double> measure(Job job, String address) throws Exception {
        try (Node node = Node.open(job.settings());
                Loop loop = node.newLoop();
                Connection connection = loop.connect(address, this);
                Buffer bulk = node.buffer(LanesSuite.BULK_BYTES);
                Buffer small = node.buffer(job.size())) {
            Lane stream = connection.lane("bulk");
            if (!job.text("work").equals("requests")) {
                refill = () -> {
                    try (Buffer next = bulk.slice(0, bulk.length())) {
                        var _ = stream.trySend(next);
                        stream.requestWritable();
                    }
                };
                // The first message also faults the receiver's memory in.
                stream.requestWritable();
                while (connection.stats().get(Metric.MESSAGES_CONFIRMED) < 1) {
                    loop.poll(WAIT);
                }
            }
            MemorySegment payload = small.segment();
            boolean asks = !job.text("work").equals("bulk");
            long copiedBefore = connection.stats().get(Metric.BYTES_COPIED);
            long start = System.nanoTime();
            Map<Figure, Double> figures = Meter.latency(job, () -> {
                answered = !asks;
                if (asks && connection.tryRequest(payload, WAIT, this, 0) != SendResult.ACCEPTED) {
                    throw new IllegalStateException("A lone request was refused.");
                }
                do {
                    loop.poll(WAIT);
                } while (!answered);
            });
            figures.put(
                    Figure.BYTES_PER_SECOND,
                    1e9
                            * (double) (connection.stats().get(Metric.BYTES_COPIED) - copiedBefore)
                            / (double) (System.nanoTime() - start));
            refill = () -> {};
            if (failure != null) {
                throw failure;
            }
            return figures;
        }
    }

    @Override
    public void onWritable(Connection connection) {
        refill.run();
    }

    @Override
    public void onMessage(Connection connection, Message message) {}

    @Override
    public void onReply(long context, Message reply) {
        answered = true;
    }

    @Override
    public void onFailure(long context, FarwireException cause) {
        failure = cause;
        answered = true;
    }
}
