package io.farwire.cli.files;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32C;

/** Packs {@link Records} into full messages, so that small files share one and none waits for an answer. */
final class RecordWriter {
    /** Where messages go. */
    interface Messages {
        /** Space for the next message, of at least 1 KiB. */
        ByteBuffer take() throws IOException;

        /** Sends the start of what was last taken. */
        void send(int length) throws IOException;
    }

    private static final int DATA_HEADER_BYTES = 1 + Integer.BYTES;
    private static final int LONGEST_RECORD_BYTES = 1 + Short.BYTES + 1 + Records.MAX_NAME_BYTES;
    private static final ByteBuffer NO_SPACE = ByteBuffer.allocate(0);

    private final Messages messages;
    private final CRC32C checksum = new CRC32C();
    private ByteBuffer message = NO_SPACE;
    private long fileSize;
    private TransferTotals totals = TransferTotals.NOTHING;

    RecordWriter(Messages messages) {
        this.messages = messages;
    }

    void enter(byte[] name, int mode) throws IOException {
        named(Records.ENTER, name, mode);
    }

    void leave() throws IOException {
        nextRecord().put(Records.LEAVE);
    }

    void begin(byte[] name, int mode) throws IOException {
        named(Records.BEGIN, name, mode);
        fileSize = 0;
        checksum.reset();
        checksum.update(name);
    }

    void expect(long bytes) throws IOException {
        nextRecord().put(Records.EXPECT).putLong(bytes);
    }

    /** The place in the outgoing message for the file's next bytes. Fill some of it, then call {@link #data}. */
    ByteBuffer space() throws IOException {
        int start = nextRecord().position() + DATA_HEADER_BYTES;
        return message.slice(start, message.limit() - start);
    }

    /** Adds what was put into the latest {@link #space()}. */
    void data(ByteBuffer filled) {
        int length = filled.position();
        checksum.update(filled.flip());
        fileSize += length;
        message.put(Records.DATA).putInt(length);
        message.position(message.position() + length);
    }

    void end() throws IOException {
        nextRecord().put(Records.END).putLong(fileSize).putInt((int) checksum.getValue());
        totals = totals.plusFile(fileSize);
    }

    void abandon() throws IOException {
        nextRecord().put(Records.ABANDON);
    }

    /** Sends the last message, and returns the totals. */
    TransferTotals finish(long skipped) throws IOException {
        nextRecord()
                .put(Records.FINISH)
                .putLong(totals.files())
                .putLong(totals.bytes())
                .putLong(skipped);
        flush();
        return new TransferTotals(totals.files(), totals.bytes(), skipped);
    }

    void flush() throws IOException {
        int length = message.position();
        message = NO_SPACE;
        if (length > 0) {
            messages.send(length);
        }
    }

    private void named(byte tag, byte[] name, int mode) throws IOException {
        nextRecord().put(tag).putShort((short) mode).put((byte) name.length).put(name);
    }

    private ByteBuffer nextRecord() throws IOException {
        if (message.remaining() < LONGEST_RECORD_BYTES) {
            flush();
            message = messages.take().order(ByteOrder.LITTLE_ENDIAN);
        }
        return message;
    }
}
