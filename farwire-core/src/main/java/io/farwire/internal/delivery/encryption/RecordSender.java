package io.farwire.internal.delivery.encryption;

import io.farwire.internal.delivery.encryption.RecordBuffers.HeapBuffer;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.transport.FrameSink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.SendHistory;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * Gathers frames into a record, and encrypts that onto a link once it is full or flushed. Small frames so share the cost of a record.
 *
 * <p>No plaintext is kept for a replay. The link keeps the records, and these are decrypted again if its path fails.
 */
final class RecordSender implements FrameSink, SendHistory {
    final FrameCursor cursor = new FrameCursor(MemorySegment.NULL);

    private final Link link;
    private final RecordCipher cipher;
    private final RecordBuffers buffers;
    private final Consumer<Throwable> onFailure;
    private final int mostBytes;
    private HeapBuffer open = HeapBuffer.NONE;
    private int filled;
    private long records;
    private long sentBytes;
    private boolean failed;

    RecordSender(Link link, RecordCipher cipher, RecordBuffers buffers, Consumer<Throwable> onFailure) {
        this.link = link;
        this.cipher = cipher;
        this.buffers = buffers;
        this.onFailure = onFailure;
        mostBytes = plaintextBytesIn(link.maxFrameBytes());
    }

    private static int plaintextBytesIn(int frameBytes) {
        return (Math.min(frameBytes, Wire.MAX_BODY_BYTES) - RecordCipher.TAG_BYTES) & -Long.BYTES;
    }

    /** As {@link Link#maxImmediateBytes}. */
    int maxImmediateBytes() {
        return plaintextBytesIn(link.maxImmediateBytes()) - Wire.HEADER_BYTES;
    }

    @Override
    public int maxFrameBytes() {
        return mostBytes - Wire.HEADER_BYTES;
    }

    @Override
    public long claim(int length) {
        int footprint = Wire.footprint(length);
        closeCursor();
        if (filled + footprint > mostBytes && !seal()) {
            return NO_SPACE;
        }
        if (filled + footprint > open.array().length) {
            HeapBuffer larger = buffers.take(filled + footprint);
            System.arraycopy(open.array(), 0, larger.array(), 0, filled);
            buffers.give(open);
            open = larger;
        }
        // The padding would otherwise carry what another connection has left in the buffer.
        open.segment().set(Wire.LONG, filled + footprint - Long.BYTES, 0);
        return (long) filled + Wire.HEADER_BYTES;
    }

    /** As {@link Link#claimImmediate}. */
    long claimImmediate(int length) {
        boolean hasSpace = seal() && link.claimImmediate(Wire.footprint(length) + RecordCipher.TAG_BYTES) != NO_SPACE;
        return hasSpace ? claim(length) : NO_SPACE;
    }

    @Override
    public MemorySegment claimed() {
        return open.segment();
    }

    @Override
    public void commit(int tag, int length) {
        open.segment().set(Wire.LONG, filled, Wire.header(tag, length));
        int footprint = Wire.footprint(length);
        append(footprint);
        if (footprint <= FrameCursor.SMALL_FRAME_BYTES && filled > footprint) {
            cursor.openZeroed(open.segment(), filled, Math.min(open.array().length, mostBytes) - filled);
        }
    }

    private void closeCursor() {
        append(cursor.close());
    }

    private void append(int bytes) {
        filled += bytes;
        sentBytes += bytes;
    }

    /** Returns false if the open record has to wait for space on the link. */
    boolean flush() {
        boolean sealed = seal();
        if (sealed) {
            free();
        }
        link.flush();
        return sealed;
    }

    private boolean seal() {
        closeCursor();
        if (filled == 0) {
            return true;
        }
        int length = filled + RecordCipher.TAG_BYTES;
        long at = failed ? NO_SPACE : link.claim(length);
        if (at == NO_SPACE) {
            return false;
        }
        try {
            cipher.seal(records, open.array(), filled, buffers.ciphertext.array());
        } catch (RuntimeException | Error thrown) {
            // The nonce may have been used, so this path can carry nothing more.
            failed = true;
            onFailure.accept(thrown);
            return false;
        }
        Segments.copy(buffers.ciphertext.segment(), 0, link.claimed(), at, length);
        link.commit(Frames.RECORD, length);
        records++;

        filled = 0;
        return true;
    }

    boolean isEmpty() {
        return filled == 0;
    }

    /** Drops the open record. */
    void free() {
        closeCursor();
        HeapBuffer last = open;
        open = HeapBuffer.NONE;
        filled = 0;
        buffers.give(last);
    }

    @Override
    public long sentBytes() {
        return sentBytes + cursor.added();
    }

    @Override
    public long acknowledgedBytes() {
        return Objects.requireNonNull(link.history()).acknowledgedBytes();
    }

    @Override
    public void forEachUnacknowledged(Visitor visitor) {
        List<byte[]> kept = new ArrayList<>();
        Objects.requireNonNull(link.history()).forEachUnacknowledged((tag, memory, offset, length) -> {
            // The start of a handshake is in the clear.
            if (tag == Frames.RECORD) {
                kept.add(memory.asSlice(offset, length).toArray(ValueLayout.JAVA_BYTE));
            }
        });
        long number = records - kept.size();
        for (byte[] record : kept) {
            int bytes = cipher.open(number++, record, record.length, buffers.plaintext.array());
            SendHistory.forEachFrame(buffers.plaintext.segment(), 0, bytes, visitor);
        }
        SendHistory.forEachFrame(open.segment(), 0, filled + cursor.added(), visitor);
    }
}
