package io.farwire.benchmarks;

import io.farwire.FarwireException;
import io.farwire.Listener;
import io.farwire.Node;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Farwire, with callbacks at the server and a caller-driven client. */
public final class FarwireProgram implements Program {

    public FarwireProgram() {}

    @Override
    public void serve(Job job, Consumer<String> onListening) throws Exception {
        try (Node node = Node.open(job.settings())) {
            CompletableFuture<FarwireException> closed = new CompletableFuture<>();
            try (Listener listener = FarwireServer.listen(job, node, node, closed)) {
                onListening.accept(listener.address().toString());
                closed.get();
            }
        }
    }

    @Override
    public Map<Figure, Double> measure(Job job, String address) throws Exception {
        try (Node node = Node.open(job.settings())) {
            return new FarwireClient(job, node, address).measure();
        }
    }
}
