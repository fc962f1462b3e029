package io.farwire.benchmarks;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.Node;
import io.farwire.Region;
import java.util.Map;
import java.util.function.Consumer;

/** Farwire, with callbacks at the server and a caller-driven client. */
public final class FarwireProgram implements Program {
    static final long REGION = 1;

    public FarwireProgram() {}

    @Override
    public void serve(Job job, Consumer<String> onListening) throws Exception {
        try (Node node = Node.open(job.settings());
                Region region = node.allocateRegion(job.size());
                Buffer whole = region.slice(0, job.size())) {
            region.announceToAll(REGION, 0, job.size(), Access.READ, Access.WRITE);
            FarwireServer server = new FarwireServer(job, whole);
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
