package io.farwire.benchmarks;

import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.Node;
import java.util.Map;
import java.util.function.Consumer;

/** Farwire, with callbacks at the server and a caller-driven client. */
public final class FarwireProgram implements Program {

    public FarwireProgram() {}

    @Override
    public void serve(Job job, Consumer<String> onListening) throws Exception {
        try (Node node = Node.open(job.settings())) {
            FarwireServer server = new FarwireServer(job, node);
            try (Listener listener = node.listen(job.text("listen"), _ -> server)) {
                onListening.accept(listener.address().toString());
                server.closed.get();
            }
        }
    }

    @Override
    public Map<Figure, Double> measure(Job job, String address) throws Exception {
        try (Node node = Node.open(job.settings());
                Loop loop = node.newLoop()) {
            return new FarwireClient(job, node, loop, address).measure();
        }
    }
}
