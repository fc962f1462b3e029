package io.farwire.cli.files;

import io.farwire.cli.common.Failure;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.util.List;
import java.util.zip.CRC32C;

/** Packs {@link Records} into full messages, so that small files share one. */
final class RecordWriter {
    /** Where messages go. */
    interface Messages {
        /** Space for the next message. */
        ByteBuffer take() throws Failure;

        /** Sends the start of what was last taken. */
        void send(int length) throws Failure;
    }

    private static final int DATA_HEADER_BYTES = 1 + Integer.BYTES;
    /** Enough for any record, apart from a link's target or path. */
    private static final int RECORD_BYTES = 32 + Records.MAX_NAME_BYTES;

    private static final ByteBuffer NO_SPACE = ByteBuffer.allocate(0);

    private final Messages messages;
    private final CRC32C checksum = new CRC32C();
    private ByteBuffer message = NO_SPACE;
    private long fileSize;
    private long fileData;
    private long fileKept;
    private TransferTotals totals = TransferTotals.NOTHING;

    RecordWriter(Messages messages) {
        this.messages = messages;
    }

    void enter(byte[] name, Attributes attributes) throws Failure {
        putEntry(nextRecord(0).put(Records.ENTER), name, attributes);
    }

    void leave() throws Failure {
        nextRecord(0).put(Records.LEAVE);
    }

    void offerFile(byte[] name, Attributes attributes, long size) throws Failure {
        putEntry(nextRecord(0).put(Records.FILE), name, attributes).putLong(size);
    }

    void symlink(byte[] name, Attributes attributes, byte[] target) throws Failure {
        putEntry(nextRecord(target.length).put(Records.SYMLINK), name, attributes)
                .putShort((short) target.length)
                .put(target);
    }

    void offerAlias(byte[] name) throws Failure {
        putName(nextRecord(0).put(Records.ALIAS), name);
    }

    /** Starts the content of the oldest open offer, which has this name. */
    void begin(byte[] name, long kept, long expected) throws Failure {
        nextRecord(0).put(Records.BEGIN).putLong(kept).putLong(expected);
        fileSize = kept;
        fileKept = kept;
        fileData = 0;
        checksum.reset();
        checksum.update(name);
    }

    /** The place in the outgoing message for the file's next bytes. Fill some of it, then call {@link #data}. */
    ByteBuffer space() throws Failure {
        int start = nextRecord(0).position() + DATA_HEADER_BYTES;
        return message.slice(start, message.limit() - start);
    }

    /** Adds what was put into the latest {@link #space()}. */
    void data(ByteBuffer filled) {
        int length = filled.position();
        checksum.update(filled.flip());
        fileSize += length;
        fileData += length;
        message.put(Records.DATA).putInt(length);
        message.position(message.position() + length);
    }

    void hole(long length) throws Failure {
        nextRecord(0).put(Records.HOLE).putLong(length);
        checksum.update(ContentDigest.littleEndian(length));
        fileSize += length;
    }

    void end() throws Failure {
        nextRecord(0).put(Records.END).putLong(fileSize).putInt((int) checksum.getValue());
        totals = totals.plusFile(fileData, fileKept);
    }

    void abandon() throws Failure {
        nextRecord(0).put(Records.ABANDON);
    }

    void same() throws Failure {
        nextRecord(0).put(Records.SAME);
        totals = totals.plusUnchanged();
    }

    void different() throws Failure {
        nextRecord(0).put(Records.DIFFERENT);
    }

    void hardLink(List<byte[]> path) throws Failure {
        ByteBuffer record =
                nextRecord(path.stream().mapToInt(name -> 1 + name.length).sum());
        record.put(Records.HARD_LINK).putShort((short) path.size());
        path.forEach(name -> putName(record, name));
    }

    /** Sends the last message, and returns the totals. */
    TransferTotals finish(long flawed) throws Failure {
        nextRecord(0)
                .put(Records.FINISH)
                .putLong(totals.files())
                .putLong(totals.bytes())
                .putLong(flawed);
        flush();
        return totals.plusFlawed(flawed);
    }

    void flush() throws Failure {
        int length = message.position();
        message = NO_SPACE;
        if (length > 0) {
            messages.send(length);
        }
    }

    private static ByteBuffer putEntry(ByteBuffer record, byte[] name, Attributes attributes) {
        Instant modified = attributes.modified();
        record.putShort((short) attributes.mode());
        record.putLong(modified.getEpochSecond()).putInt(modified.getNano());
        putName(record, name);
        return record;
    }

    private static void putName(ByteBuffer record, byte[] name) {
        record.put((byte) name.length).put(name);
    }

    private ByteBuffer nextRecord(int extraBytes) throws Failure {
        if (message.remaining() < RECORD_BYTES + extraBytes) {
            flush();
            message = messages.take().order(ByteOrder.LITTLE_ENDIAN);
        }
        return message;
    }
}
