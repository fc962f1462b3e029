package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Checks one sender's {@link Records} and passes on what they say. What it does depends on the bytes alone, and it
 * allocates no more than a name. A sink sees only safe names, a well-nested tree, and files whose checksums agree.
 */
final class RecordParser {
    /** Where a tree goes. */
    interface Sink {
        void enter(byte[] name, int mode) throws IOException;

        void leave() throws IOException;

        void begin(byte[] name, int mode) throws IOException;

        /** The file will take about so many more bytes. */
        default void expect(long bytes) throws IOException {}

        /** The bytes are valid until this returns. */
        void data(ByteBuffer bytes) throws IOException;

        /** The file is whole and verified. */
        void end() throws IOException;

        void abandon() throws IOException;
    }

    private final Sink sink;
    private final CRC32C checksum = new CRC32C();
    private byte @Nullable [] fileName;
    private long fileSize;
    private int depth;
    private TransferTotals totals = TransferTotals.NOTHING;
    private boolean finished;

    RecordParser(Sink sink) {
        this.sink = sink;
    }

    /**
     * Takes the next message.
     *
     * @return the totals, if it ended the transfer
     * @throws Failure if the bytes are wrong, after which this parser is of no use
     */
    Optional<TransferTotals> parse(ByteBuffer message) throws IOException {
        message.order(ByteOrder.LITTLE_ENDIAN);
        try {
            while (message.hasRemaining()) {
                require(!finished, "records after the last");
                if (fileName == null) {
                    parseBetweenFiles(message);
                } else {
                    parseInFile(message, fileName);
                }
            }
        } catch (BufferUnderflowException e) {
            throw broken("a record that is cut short");
        }
        return finished ? Optional.of(totals) : Optional.empty();
    }

    private void parseBetweenFiles(ByteBuffer message) throws IOException {
        switch (message.get()) {
            case Records.ENTER -> {
                require(++depth <= Records.MAX_DEPTH, "folders more than " + Records.MAX_DEPTH + " deep");
                int mode = mode(message);
                sink.enter(name(message), mode);
            }
            case Records.LEAVE -> {
                require(--depth >= 0, "a step out of the top folder");
                sink.leave();
            }
            case Records.BEGIN -> {
                int mode = mode(message);
                byte[] name = name(message);
                fileName = name;
                fileSize = 0;
                checksum.reset();
                checksum.update(name);
                sink.begin(name, mode);
            }
            case Records.FINISH -> {
                var claimed = new TransferTotals(message.getLong(), message.getLong(), message.getLong());
                require(depth == 0, "its last record inside a folder");
                require(
                        claimed.files() == totals.files() && claimed.bytes() == totals.bytes(),
                        "totals that are wrong");
                require(claimed.skipped() >= 0, "a negative count");
                totals = claimed;
                finished = true;
            }
            default -> throw broken("a record that does not belong between files");
        }
    }

    private void parseInFile(ByteBuffer message, byte[] name) throws IOException {
        switch (message.get()) {
            case Records.EXPECT -> {
                long bytes = message.getLong();
                require(bytes >= 0, "a negative size");
                sink.expect(bytes);
            }
            case Records.DATA -> {
                int length = message.getInt();
                require(length >= 0 && length <= message.remaining(), "data longer than its message");
                ByteBuffer bytes = message.slice(message.position(), length);
                message.position(message.position() + length);
                checksum.update(bytes);
                fileSize += length;
                sink.data(bytes.rewind());
            }
            case Records.END -> {
                if (message.getLong() != fileSize || message.getInt() != (int) checksum.getValue()) {
                    throw new Failure("'" + new String(name, UTF_8)
                            + "' was damaged on its way: its checksum does not match. Send it again.");
                }
                fileName = null;
                totals = totals.plusFile(fileSize);
                sink.end();
            }
            case Records.ABANDON -> {
                fileName = null;
                sink.abandon();
            }
            default -> throw broken("a record that does not belong in a file");
        }
    }

    private static int mode(ByteBuffer message) {
        return message.getShort() & Records.PERMISSION_BITS;
    }

    private static byte[] name(ByteBuffer message) throws Failure {
        byte[] name = new byte[Byte.toUnsignedInt(message.get())];
        message.get(name);
        String text = new String(name, UTF_8);
        if (text.isEmpty() || text.equals(".") || text.equals("..") || text.contains("/") || text.contains("\0")) {
            throw broken("'" + text + "', which is not the name of one file");
        }
        return name;
    }

    private static void require(boolean condition, String otherwise) throws Failure {
        if (!condition) {
            throw broken(otherwise);
        }
    }

    private static Failure broken(String what) {
        return new Failure("The sender broke the file protocol: it sent " + what + ".");
    }
}
