package io.farwire.benchmarks;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.Region;
import io.farwire.SendResult;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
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
            Server server = new Server(job, whole);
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
            for (int idle = Integer.parseInt(job.text("idle", "0")); idle > 0; idle--) {
                loop.connect(address, (_, _) -> {});
            }
            return new FarwireClient(job, node, loop, address).measure();
        }
    }

    /** An empty request asks how many messages came in their order, and how much heap has been used. */
    private static final class Server implements Handler {
        final CompletableFuture<FarwireException> closed = new CompletableFuture<>();

        private final boolean echoes;
        private final boolean checksOrder;
        private final Buffer destination;
        private final MemorySegment reply;
        private long received;

        Server(Job job, Buffer destination) {
            this.echoes = job.text("work").equals("latency");
            this.checksOrder = job.text("work").equals("rate");
            this.destination = destination;
            this.reply = destination.segment();
        }

        @Override
        public void onMessage(Connection connection, Message message) {
            if (!checksOrder || message.getLong(0) == received) {
                received++;
            }
            if (echoes && connection.trySend(message) != SendResult.ACCEPTED) {
                connection.abort();
            }
        }

        @Override
        public Buffer onLargeMessage(Connection connection, long length) {
            return destination;
        }

        @Override
        public void onRequest(Connection connection, Message request) {
            if (request.length() > 0) {
                connection.reply(request.requestId(), reply);
            } else {
                long[] report = {received, Usage.heapBytes()};
                connection.reply(request.requestId(), MemorySegment.ofArray(report));
            }
        }

        @Override
        public void onClosed(Connection connection, FarwireException cause) {
            closed.complete(cause);
        }
    }
}
