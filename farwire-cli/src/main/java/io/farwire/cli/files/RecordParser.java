package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Checks one sender's {@link Records} and passes on what they say. What it does depends on the bytes alone. A sink sees
 * only safe names and modes, a well-nested tree, a bounded number of open offers, and files whose checksums agree.
 */
final class RecordParser {
    /** Where a tree goes. The calls from {@link #begin} on are about the oldest open offer. */
    interface Sink {
        void enter(byte[] name, Attributes attributes) throws IOException;

        void leave() throws IOException;

        void offerFile(byte[] name, Attributes attributes, long size) throws IOException;

        void symlink(byte[] name, Attributes attributes, byte[] target) throws IOException;

        void offerAlias(byte[] name) throws IOException;

        /** The file goes on after the {@code kept} bytes of a partial file, and takes about {@code expected} more. */
        void begin(long kept, long expected) throws IOException;

        /** The bytes are valid until this returns. */
        void data(ByteBuffer bytes) throws IOException;

        void hole(long length) throws IOException;

        /** The file is whole and verified. */
        void end() throws IOException;

        void abandon() throws IOException;

        void same() throws IOException;

        void different() throws IOException;

        void hardLink(List<byte[]> path) throws IOException;
    }

    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record OpenOffer(byte tag, byte[] name) {}

    private static final int NANOS_PER_SECOND = 1_000_000_000;

    private final Sink sink;
    private final CRC32C checksum = new CRC32C();
    private final Queue<OpenOffer> offers = new ArrayDeque<>();
    private byte @Nullable [] fileName;
    private long fileSize;
    private long fileData;
    private long fileKept;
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

    static void require(boolean condition, String otherwise) throws Failure {
        if (!condition) {
            throw broken(otherwise);
        }
    }

    private void parseBetweenFiles(ByteBuffer message) throws IOException {
        switch (message.get()) {
            case Records.ENTER -> {
                require(++depth <= Records.MAX_DEPTH, "folders more than " + Records.MAX_DEPTH + " deep");
                Attributes attributes = attributes(message).without(Attributes.SET_USER_ID);
                sink.enter(name(message), attributes);
            }
            case Records.LEAVE -> {
                require(--depth >= 0, "a step out of the top folder");
                sink.leave();
            }
            case Records.FILE -> {
                Attributes attributes = attributes(message).without(Attributes.SET_ID_BITS);
                byte[] name = open(Records.FILE, name(message));
                long size = message.getLong();
                sink.offerFile(name, attributes, size == Records.UNKNOWN_SIZE ? size : size(size));
            }
            case Records.SYMLINK -> {
                Attributes attributes = attributes(message).without(Attributes.SET_ID_BITS);
                sink.symlink(name(message), attributes, target(message));
            }
            case Records.ALIAS -> sink.offerAlias(open(Records.ALIAS, name(message)));
            case Records.BEGIN -> begin(message);
            case Records.ABANDON -> {
                require(offers.poll() != null, "a record for no offer");
                sink.abandon();
            }
            case Records.SAME -> {
                settle(Records.FILE);
                totals = totals.plusUnchanged();
                sink.same();
            }
            case Records.DIFFERENT -> {
                settle(Records.FILE);
                sink.different();
            }
            case Records.HARD_LINK -> {
                settle(Records.ALIAS);
                sink.hardLink(path(message));
            }
            case Records.FINISH -> finish(message);
            default -> throw broken("a record that does not belong between files");
        }
    }

    private void parseInFile(ByteBuffer message, byte[] name) throws IOException {
        switch (message.get()) {
            case Records.DATA -> {
                int length = message.getInt();
                require(length >= 0 && length <= message.remaining(), "data longer than its message");
                ByteBuffer bytes = message.slice(message.position(), length);
                message.position(message.position() + length);
                checksum.update(bytes);
                fileSize = size(fileSize + length);
                fileData += length;
                sink.data(bytes.rewind());
            }
            case Records.HOLE -> {
                long length = size(message.getLong());
                checksum.update(ContentDigest.littleEndian(length));
                fileSize = size(fileSize + length);
                sink.hole(length);
            }
            case Records.END -> {
                if (message.getLong() != fileSize || message.getInt() != (int) checksum.getValue()) {
                    throw new Failure("'" + new String(name, UTF_8)
                            + "' was damaged on its way: its checksum does not match. Send it again.");
                }
                fileName = null;
                totals = totals.plusFile(fileData, fileKept);
                sink.end();
            }
            case Records.ABANDON -> {
                fileName = null;
                sink.abandon();
            }
            default -> throw broken("a record that does not belong in a file");
        }
    }

    private void begin(ByteBuffer message) throws IOException {
        byte[] name = settle(Records.FILE);
        fileName = name;
        fileSize = size(message.getLong());
        fileKept = fileSize;
        fileData = 0;
        checksum.reset();
        checksum.update(name);
        sink.begin(fileSize, size(message.getLong()));
    }

    private void finish(ByteBuffer message) throws Failure {
        require(depth == 0 && offers.isEmpty(), "its last record inside a folder, or with an offer open");
        require(message.getLong() == totals.files() && message.getLong() == totals.bytes(), "totals that are wrong");
        totals = totals.plusFlawed(size(message.getLong()));
        finished = true;
    }

    private byte[] open(byte tag, byte[] name) throws Failure {
        require(offers.size() < Records.MAX_OPEN_OFFERS, "too many offers at once");
        offers.add(new OpenOffer(tag, name));
        return name;
    }

    /** Takes the oldest offer, which must be of this kind, and returns its name. */
    private byte[] settle(byte tag) throws Failure {
        OpenOffer oldest = offers.poll();
        if (oldest == null || oldest.tag() != tag) {
            throw broken("a record for no offer");
        }
        return oldest.name();
    }

    private static long size(long value) throws Failure {
        require(value >= 0 && value <= Records.MAX_FILE_BYTES, "a number out of range");
        return value;
    }

    private static Attributes attributes(ByteBuffer message) throws Failure {
        int mode = message.getShort() & Attributes.ALL_BITS;
        long seconds = Math.clamp(message.getLong(), Instant.MIN.getEpochSecond(), Instant.MAX.getEpochSecond());
        int nanos = message.getInt();
        require(nanos >= 0 && nanos < NANOS_PER_SECOND, "a time that makes no sense");
        return new Attributes(mode, Instant.ofEpochSecond(seconds, nanos));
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

    private static List<byte[]> path(ByteBuffer message) throws Failure {
        int count = message.getShort();
        require(count > 0 && count <= Records.MAX_DEPTH + 1, "a hard link to no path, or to one too deep");
        List<byte[]> path = new ArrayList<>();
        while (path.size() < count) {
            path.add(name(message));
        }
        return path;
    }

    /** It may point anywhere, since the receiver never follows a link. */
    private static byte[] target(ByteBuffer message) throws Failure {
        int length = message.getShort();
        require(length > 0 && length <= Records.MAX_TARGET_BYTES, "a link whose target is empty or too long");
        byte[] target = new byte[length];
        message.get(target);
        require(new String(target, ISO_8859_1).indexOf(0) < 0, "a link whose target holds a zero");
        return target;
    }

    private static Failure broken(String what) {
        return new Failure("The sender broke the file protocol: it sent " + what + ".");
    }
}
