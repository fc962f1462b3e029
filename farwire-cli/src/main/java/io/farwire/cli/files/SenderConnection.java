package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.farwire.Address;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.cli.common.Failure;
import io.farwire.cli.common.Service;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A sender's connection. Its messages are pooled buffers, and the connection's back pressure bounds their number. A
 * thread of its own takes what the receiver says, so that the receiver never waits for a sender that is waiting for it.
 */
final class SenderConnection implements RecordWriter.Messages, AnswerReader.Source, AutoCloseable {
    /** An answer, a length and a digest may each have a message of their own. */
    private static final int MAX_UNREAD_MESSAGES = 3 * Records.MAX_OPEN_OFFERS;

    private static final byte[] NO_MORE = {};

    private final Node node;
    private final Connection connection;
    private final BlockingQueue<byte[]> answers = new LinkedBlockingQueue<>();
    private final AtomicLong warnings = new AtomicLong();
    /** Why the transfer failed, or empty once everything is stored. */
    private final CompletableFuture<Optional<String>> outcome = new CompletableFuture<>();

    private @Nullable Buffer buffer;

    SenderConnection(Node node, Address to) throws IOException, InterruptedException {
        this.node = node;
        this.connection = Service.FILES.connect(node, to, Handler.blocking());
        if (connection.peerLimits().maxMessageBytes() < Records.MAX_MESSAGE_BYTES) {
            connection.abort();
            throw new Failure("What listens on " + to + " takes only short messages, unlike 'farwire receive'.");
        }
    }

    Connection connection() {
        return connection;
    }

    /** The inode of the receiver's folder if it is on this host, and so could lie among what is sent. */
    String destination() {
        InetAddress remote = connection.remoteAddress().getAddress();
        boolean sameHost = remote.isLoopbackAddress()
                || remote.equals(connection.localAddress().getAddress());
        return sameHost ? Service.FILES.note(connection) : "";
    }

    /** Starts to take what the receiver says. Call it once, before anything is sent. */
    void listen(Consumer<String> onWarning, Runnable onFailure) {
        Thread.ofPlatform().daemon().name("farwire-answers").start(() -> {
            try {
                TransferResult result = receiveUntilResult(onWarning);
                outcome.complete(
                        result.stored() ? Optional.empty() : Optional.of("The receiver failed: " + result.reason()));
            } catch (IOException | InterruptedException | RuntimeException | Error e) {
                outcome.complete(
                        Optional.of("Lost the receiver before it had stored everything: " + Failure.reason(e)));
            }
            answers.add(NO_MORE);
            if (outcome.join().isPresent()) {
                connection.abort();
                onFailure.run();
            }
        });
    }

    @Override
    public ByteBuffer take() {
        buffer = node.buffer(Records.MAX_MESSAGE_BYTES);
        return buffer.segment().asByteBuffer();
    }

    @Override
    public void send(int length) throws Failure {
        try {
            connection.send(Objects.requireNonNull(buffer).length(length));
        } catch (FarwireException e) {
            if (!connection.closed().isDone()) {
                // This changes nothing if the outcome is known. Otherwise the abort would hide the cause.
                outcome.complete(
                        Optional.of("Lost the receiver before it had stored everything: " + Failure.reason(e)));
                connection.abort();
            }
            throw endedEarly();
        } catch (InterruptedException e) {
            throw interrupted();
        }
    }

    @Override
    public byte[] nextAnswers() throws Failure {
        requireAlive();
        try {
            byte[] message = answers.take();
            if (message.length == 0) {
                throw endedEarly();
            }
            return message;
        } catch (InterruptedException e) {
            throw interrupted();
        }
    }

    @Override
    public void requireAlive() throws Failure {
        if (outcome.isDone()) {
            throw endedEarly();
        }
    }

    /** Waits until the receiver has stored and verified everything, and returns the number of its warnings. */
    long awaitStored() throws Failure {
        if (outcome.join().isPresent()) {
            throw endedEarly();
        }
        return warnings.get();
    }

    @Override
    public void close() {
        if (buffer != null) {
            buffer.close();
        }
        try {
            connection.close();
        } catch (UncheckedIOException _) {
            // Only the verdict says whether the files are stored, and its absence has been reported.
        }
    }

    private TransferResult receiveUntilResult(Consumer<String> onWarning) throws IOException, InterruptedException {
        while (true) {
            byte[] said;
            try (Message message = connection.receive()) {
                if (message == null) {
                    throw new Failure("It closed the connection.");
                }
                said = message.toByteArray();
            }
            if (said.length == 0 || said.length > Answer.MAX_MESSAGE_BYTES || answers.size() > MAX_UNREAD_MESSAGES) {
                return TransferResult.SENSELESS;
            } else if (said[0] == Answer.ANSWERS) {
                answers.add(said);
            } else if (said[0] == Answer.WARNING) {
                warnings.incrementAndGet();
                onWarning.accept("At the receiver: " + new String(said, 1, said.length - 1, UTF_8));
            } else {
                return TransferResult.decode(said);
            }
        }
    }

    private Failure endedEarly() {
        return new Failure(outcome.join().orElse("The receiver failed: It answered too soon."));
    }

    private static Failure interrupted() {
        Thread.currentThread().interrupt();
        return new Failure("Interrupted while sending.");
    }
}
