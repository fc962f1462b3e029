package io.farwire.benchmarks;

import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.Node;
import io.farwire.cli.bench.Client;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** The work of {@link FarwireProgram}, with both ends caller-driven. */
final class FarwireContender implements PairedContender {
    /** How soon an idle server sees that its turn is over: well within the next entrant's warm-up. */
    private static final Duration WAIT = Duration.ofNanos(PairedRunner.TURN_NANOS / 20);

    @Override
    public Server listen(Job job) throws Exception {
        Node node = Node.open(job.ofServer().settings());
        Loop loop = node.newLoop();
        Listener listener = FarwireServer.listen(job, node, loop, new CompletableFuture<>());
        return new Server() {
            @Override
            public String address() {
                return listener.address().toString();
            }

            @Override
            public void serveWhile(BooleanSupplier hasTurn) {
                while (hasTurn.getAsBoolean()) {
                    loop.poll(WAIT);
                }
            }
        };
    }

    @Override
    public Client connect(Job job, String address) throws Exception {
        Node node = Node.open(job.settings());
        return new FarwireClient(job, node, address)::run;
    }
}
