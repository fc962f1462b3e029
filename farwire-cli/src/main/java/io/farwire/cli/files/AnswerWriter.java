package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.farwire.cli.common.Failure;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** Packs a receiver's {@link Answer}s into messages. Any thread may warn; only the transfer's own may answer. */
final class AnswerWriter {
    /** The way back to the sender. */
    interface Peer {
        void send(byte[] message) throws Failure;

        /** Throws if the sender has gone. */
        default void requireAlive() throws Failure {}
    }

    private final Peer peer;
    private final Consumer<String> log;
    private final AtomicLong warnings = new AtomicLong();
    private final ByteBuffer message = ByteBuffer.allocate(Answer.MAX_MESSAGE_BYTES)
            .order(ByteOrder.LITTLE_ENDIAN)
            .put(Answer.ANSWERS);

    AnswerWriter(Peer peer, Consumer<String> log) {
        this.peer = peer;
        this.log = log;
    }

    @SuppressWarnings("EnumOrdinal") // The order is the protocol, and a recording holds it still.
    void answer(Answer answer) throws Failure {
        space(1).put((byte) answer.ordinal());
    }

    void length(long bytes) throws Failure {
        space(Long.BYTES).putLong(bytes);
    }

    void digest(byte[] digest) throws Failure {
        space(digest.length).put(digest);
    }

    void flush() throws Failure {
        if (message.position() > 1) {
            peer.send(Arrays.copyOf(message.array(), message.position()));
            message.position(1);
        }
    }

    /** Names, at both ends, something that could not be kept. The transfer goes on, but will not count as a success. */
    void warn(String complaint) {
        warnings.incrementAndGet();
        log.accept(complaint);
        byte[] text = ((char) Answer.WARNING + complaint).getBytes(UTF_8);
        try {
            peer.send(Arrays.copyOf(text, Math.min(text.length, Answer.MAX_MESSAGE_BYTES)));
        } catch (Failure senderIsGone) {
            // The files that arrived whole are still to be stored.
        }
    }

    long warnings() {
        return warnings.get();
    }

    void requireSender() throws Failure {
        peer.requireAlive();
    }

    private ByteBuffer space(int bytes) throws Failure {
        if (message.remaining() < bytes) {
            flush();
        }
        return message;
    }
}
