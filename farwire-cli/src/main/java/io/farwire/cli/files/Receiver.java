package io.farwire.cli.files;

import io.farwire.Acceptor;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.cli.common.Failure;
import io.farwire.cli.common.Json;
import io.farwire.cli.common.Output;
import io.farwire.cli.common.Service;
import io.farwire.cli.common.Terminal;
import io.farwire.internal.runtime.config.parse.UserText;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Stores what senders send. Each has a thread of its own, so that no event loop ever waits for the disk. */
final class Receiver implements Acceptor, AutoCloseable {
    private static final int MAX_SENDERS = 128;
    private static final int SYNC_THREADS = 16;
    /** How long a sender has to take its verdict and hang up. */
    private static final Duration FAREWELL = Duration.ofSeconds(20);

    private static final Duration FAREWELL_WHEN_STOPPING = Duration.ofSeconds(2);

    private final Path into;
    private final String identity;
    private final boolean overwrite;
    private final Output output;
    private final Set<Connection> senders = ConcurrentHashMap.newKeySet();
    private final ExecutorService senderThreads = Executors.newCachedThreadPool();
    private final ExecutorService syncThreads = Executors.newFixedThreadPool(SYNC_THREADS);

    // The transfers that succeeded. Guarded by this.
    private Json latestTransport = new Json();
    private TransferTotals total = TransferTotals.NOTHING;
    private long totalNanos;

    Receiver(Path into, boolean overwrite, Output output) throws Failure {
        this.into = into;
        this.identity = Folder.create(into);
        this.overwrite = overwrite;
        this.output = output;
    }

    @Override
    public Handler accept(Applicant applicant) throws FarwireException {
        Service.FILES.admit(applicant, identity);
        if (senders.size() >= MAX_SENDERS) {
            throw applicant.refuse("This receiver is busy with " + MAX_SENDERS + " senders. Try again later.");
        }
        return Handler.blocking();
    }

    /** Takes the connection. The result tells whether its transfer succeeded. */
    CompletableFuture<Boolean> start(Connection sender) {
        senders.add(sender);
        return CompletableFuture.supplyAsync(() -> serve(sender), senderThreads);
    }

    /** The sum of the transfers that succeeded, with the transport of the latest. */
    synchronized Json result() {
        return total.addTo(latestTransport, totalNanos);
    }

    /** Ends the transfers under way, and returns once they have put their unfinished files away. */
    @Override
    public void close() {
        byte[] stopping = TransferResult.failed("It was told to stop.").encode();
        senders.forEach(sender -> sender.trySend(stopping));
        senderThreads.shutdown();
        try {
            senderThreads.awaitTermination(FAREWELL_WHEN_STOPPING.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        senders.forEach(Connection::abort);
        senderThreads.close();
        syncThreads.close();
    }

    private boolean serve(Connection sender) {
        String peer = UserText.address(sender.remoteAddress());
        TransferResult result = TransferResult.failed("It has a bug.");
        try {
            Json transport = output.transport(sender);
            long start = System.nanoTime();
            TransferTotals stored = store(sender);
            result = TransferResult.STORED;
            return report(peer, Output.addPaths(transport, sender), stored, System.nanoTime() - start);
        } catch (IOException | InterruptedException | RuntimeException e) {
            result = TransferResult.failed(Failure.reason(e));
            Terminal.complain("The transfer from " + peer + " failed: " + result.reason());
            return false;
        } finally {
            deliver(result, sender);
            senders.remove(sender);
        }
    }

    private TransferTotals store(Connection sender) throws IOException, InterruptedException {
        var answers = new AnswerWriter(new Sender(sender), Terminal::complain);
        Optional<TransferTotals> finished = Optional.empty();
        try (var store = new TreeStore(into, overwrite, answers, syncThreads)) {
            var parser = new RecordParser(store);
            while (finished.isEmpty()) {
                try (Message message = sender.receive()) {
                    if (message == null) {
                        throw new Failure("The sender left before it had finished.");
                    }
                    finished = parser.parse(message.segment().asByteBuffer());
                }
                answers.flush();
            }
        }
        return finished.get().plusFlawed(answers.warnings());
    }

    private synchronized boolean report(String peer, Json transport, TransferTotals stored, long nanos) {
        output.text("Stored " + stored.describe(nanos) + ", from " + peer + ".");
        if (stored.flawed() > 0) {
            Terminal.complain(
                    "Could not copy " + Terminal.count(stored.flawed(), "path") + " from " + peer + " faithfully.");
            return false;
        }
        latestTransport = transport;
        total = total.plus(stored);
        totalNanos += nanos;
        return true;
    }

    /** The sender hangs up once it has the verdict. Until then, whatever it still sends is dropped. */
    private static void deliver(TransferResult result, Connection sender) {
        long deadline = System.nanoTime() + FAREWELL.toNanos();
        try {
            sender.send(MemorySegment.ofArray(result.encode()), FAREWELL);
            for (long left = FAREWELL.toNanos(); left > 0; left = deadline - System.nanoTime()) {
                try (Message unwanted = sender.receive(Duration.ofNanos(left))) {
                    if (unwanted == null) {
                        return;
                    }
                }
            }
        } catch (FarwireException senderIsGone) {
            // There is nobody left to tell.
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            sender.abort();
        }
    }

    private record Sender(Connection connection) implements AnswerWriter.Peer {
        @Override
        public void send(byte[] message) throws Failure {
            try {
                connection.send(message);
            } catch (FarwireException e) {
                throw new Failure(Failure.reason(e));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new Failure("It was interrupted.");
            }
        }

        @Override
        public void requireAlive() throws Failure {
            if (connection.closed().isDone()) {
                throw new Failure(Failure.reason(connection.closed().join()));
            }
        }
    }
}
