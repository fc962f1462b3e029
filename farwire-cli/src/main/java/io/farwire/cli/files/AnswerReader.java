package io.farwire.cli.files;

import io.farwire.cli.common.Failure;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** Reads a receiver's {@link Answer}s in order, and waits for those that have not come. */
final class AnswerReader {
    /** Where the answers come from. */
    interface Source {
        /** Waits for the next message that starts with {@link Answer#ANSWERS}. */
        byte[] nextAnswers() throws Failure;

        /** Throws if the receiver has failed or gone. */
        default void requireAlive() throws Failure {}
    }

    private static final List<Answer> BY_CODE = List.of(Answer.values());

    private final Source source;
    private ByteBuffer message = ByteBuffer.allocate(0);

    AnswerReader(Source source) {
        this.source = source;
    }

    Answer answer() throws Failure {
        int code = Byte.toUnsignedInt(next(1).get());
        if (code >= BY_CODE.size()) {
            throw senseless();
        }
        return BY_CODE.get(code);
    }

    /** The length of a partial file, which cannot be more than was offered. */
    long length(long offered) throws Failure {
        long length = next(Long.BYTES).getLong();
        if (length < 0 || length > offered) {
            throw senseless();
        }
        return length;
    }

    byte[] digest() throws Failure {
        byte[] digest = new byte[ContentDigest.BYTES];
        next(digest.length).get(digest);
        return digest;
    }

    void requireReceiver() throws Failure {
        source.requireAlive();
    }

    static Failure senseless() {
        return new Failure("The receiver failed: " + TransferResult.SENSELESS.reason());
    }

    private ByteBuffer next(int bytes) throws Failure {
        if (!message.hasRemaining()) {
            message = ByteBuffer.wrap(source.nextAnswers())
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .position(1);
        }
        if (message.remaining() < bytes) {
            throw senseless();
        }
        return message;
    }
}
