package io.farwire.cli.files;

import io.farwire.Address;
import io.farwire.Connection;
import io.farwire.Listener;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.cli.common.Output;
import io.farwire.testkit.Await;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** What {@code receive --once} does, in this JVM. An emulated guest is slow to start another. */
final class TestReceiver implements AutoCloseable {
    /** How the one transfer went. */
    record Outcome(Transport transport, boolean succeeded) {}

    private static final Duration TIMEOUT = Await.DEADLINE.multipliedBy(4);

    private final Receiver receiver;
    private final Listener listener;
    private final CompletableFuture<Outcome> outcome;

    TestReceiver(Node node, String address, Path into) throws IOException {
        receiver = new Receiver(into, false, new Output());
        listener = node.listen(address, receiver);
        outcome = CompletableFuture.supplyAsync(this::serveFirst, Thread::startVirtualThread);
    }

    Address address() {
        return listener.address();
    }

    Outcome awaitOutcome() throws Exception {
        return outcome.get();
    }

    @Override
    public void close() {
        listener.close();
        receiver.close();
    }

    private Outcome serveFirst() {
        try {
            Connection sender = listener.accept(TIMEOUT);
            return new Outcome(sender.transport(), receiver.start(sender).join());
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
