package io.farwire.internal.delivery.encryption;

import io.farwire.FarwireException;
import io.farwire.Transport;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.RetryingTask;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.transport.DirectInput;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.SendHistory;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A link whose frames travel in encrypted records. They are numbered by counting, so one that is dropped, repeated or out of order fails
 * its check as a changed one does. The link then breaks, and delivers nothing more.
 */
public final class EncryptedLink implements Link {
    private final Link link;
    private final RecordSender writer;
    private final RecordCipher receiving;
    private final RecordBuffers buffers;
    private final RetryingTask report;
    private final EventLoop loop;
    private final DeferredTask catchUp = DeferredTask.of(this::deliverHeld);
    private Receiver receiver;

    /** All that may be delivered, while a caller polls. */
    private @Nullable IntPredicate wanted;

    /** The frames of a record that a caller has opened, and that only the loop's own thread may deliver. */
    private RecordBuffers.@Nullable HeapBuffer held;

    private int heldBytes;

    private long recordsReceived;
    private @Nullable Throwable failure;
    private boolean lostInput;

    /** Whether the receiver has been told that it is broken, or has closed it. */
    private boolean over;

    EncryptedLink(Link link, RecordCipher sending, RecordCipher receiving, EventLoop loop, Receiver receiver) {
        this.link = link;
        this.loop = loop;
        this.receiving = receiving;
        this.receiver = receiver;
        buffers = RecordBuffers.of(loop);
        writer = new RecordSender(link, sending, buffers, this::fail);
        report = new RetryingTask(loop, () -> broken(Failures.of(Objects.requireNonNull(failure))));
    }

    void open() {
        link.deliverTo(new Receiver() {
            @Override
            public void onFrame(int tag, MemorySegment memory, long offset, int length) {
                onRecord(tag, memory, offset, length);
            }

            @Override
            public void onSpace() {
                if (!over && (writer.isEmpty() || writer.flush())) {
                    receiver.onSpace();
                }
            }

            @Override
            public void onBroken(FarwireException cause) {
                if (wanted == null) {
                    deliverHeld();
                }
                // A failure here is the better cause, and is about to be reported.
                if (failure == null) {
                    broken(cause);
                }
            }
        });
    }

    private void onRecord(int tag, MemorySegment memory, long offset, int length) {
        deliverHeld();
        if (lostInput) {
            return;
        }
        try {
            Protocol.check(
                    tag == Frames.RECORD
                            && length > RecordCipher.TAG_BYTES
                            && length <= Wire.MAX_BODY_BYTES
                            && length % Long.BYTES == 0,
                    "something other than a record on an encrypted path");
            Segments.copy(memory, offset, buffers.ciphertext.segment(), 0, length);
            int bytes =
                    receiving.open(recordsReceived++, buffers.ciphertext.array(), length, buffers.plaintext.array());
            if (wanted == null || Wire.isOneFrame(buffers.plaintext.segment(), 0, bytes, wanted)) {
                deliver(bytes);
            } else {
                hold(bytes);
            }
        } catch (RuntimeException | Error thrown) {
            loseInput(thrown);
        }
    }

    private void hold(int bytes) {
        RecordBuffers.HeapBuffer frames = buffers.take(bytes);
        System.arraycopy(buffers.plaintext.array(), 0, frames.array(), 0, bytes);
        held = frames;
        heldBytes = bytes;
        loop.defer(catchUp);
    }

    private void deliverHeld() {
        RecordBuffers.HeapBuffer frames = held;
        if (frames != null) {
            held = null;
            System.arraycopy(frames.array(), 0, buffers.plaintext.array(), 0, heldBytes);
            try {
                buffers.give(frames);
                deliver(heldBytes);
            } catch (RuntimeException | Error thrown) {
                loseInput(thrown);
            }
        }
    }

    private void loseInput(Throwable thrown) {
        lostInput = true;
        fail(thrown);
    }

    private void deliver(int bytes) {
        MemorySegment plaintext = buffers.plaintext.segment();
        boolean isShown = false;
        for (int offset = 0; offset < bytes; ) {
            long header = plaintext.get(Wire.LONG, offset);
            Protocol.check(
                    Wire.isLegal(header) && Wire.footprint(Wire.length(header)) <= bytes - offset,
                    "a frame that does not fit its record");
            // Any other payload is copied to its place anyway.
            if (!isShown && Frames.type(Wire.tag(header)) == Frames.WHOLE) {
                Segments.copy(plaintext, offset, buffers.shown, offset, bytes - offset);
                isShown = true;
            }
            receiver.onFrame(
                    Wire.tag(header),
                    isShown ? buffers.shown : plaintext,
                    offset + Wire.HEADER_BYTES,
                    Wire.length(header));
            offset += Wire.footprint(Wire.length(header));
        }
    }

    private void fail(Throwable thrown) {
        if (failure == null) {
            failure = thrown;
            report.schedule();
        }
    }

    private void broken(FarwireException cause) {
        if (!over) {
            over = true;
            receiver.onBroken(cause);
        }
    }

    /** Whether every frame has been passed to the link below. */
    public boolean isFlushed() {
        return writer.isEmpty();
    }

    @Override
    public void deliverTo(Receiver next) {
        receiver = next;
    }

    @Override
    public int maxFrameBytes() {
        return writer.maxFrameBytes();
    }

    @Override
    public long claim(int length) {
        return writer.claim(length);
    }

    @Override
    public int maxImmediateBytes() {
        return writer.maxImmediateBytes();
    }

    @Override
    public long claimImmediate(int length) {
        return writer.claimImmediate(length);
    }

    @Override
    public MemorySegment claimed() {
        return writer.claimed();
    }

    @Override
    public void commit(int tag, int length) {
        writer.commit(tag, length);
    }

    @Override
    public void flush() {
        writer.flush();
    }

    @Override
    public FrameCursor cursor() {
        return writer.cursor;
    }

    @Override
    public @Nullable SendHistory history() {
        return link.history() == null ? null : writer;
    }

    @Override
    public void drainReceived() {
        deliverHeld();
        link.drainReceived();
    }

    @Override
    public @Nullable DirectInput directInput() {
        DirectInput records = link.directInput();
        return records == null ? null : new DecryptingInput(records);
    }

    private final class DecryptingInput implements DirectInput {
        private final DirectInput records;

        DecryptingInput(DirectInput records) {
            this.records = records;
        }

        @Override
        public boolean isInMemory() {
            return records.isInMemory();
        }

        @Override
        public Found poll(IntPredicate frames) {
            if (needsLoop()) {
                return Found.OTHER;
            }
            wanted = frames;
            try {
                Found found = records.poll(tag -> tag == Frames.RECORD);
                return needsLoop() ? Found.OTHER : found;
            } finally {
                wanted = null;
            }
        }

        private boolean needsLoop() {
            return held != null || failure != null;
        }

        @Override
        public void endPolling() {
            records.endPolling();
        }
    }

    @Override
    public boolean hasLostInput() {
        return lostInput;
    }

    @Override
    public void close() {
        over = true;
        writer.flush();
        link.close();
        writer.free();
    }

    @Override
    public void abort() {
        over = true;
        link.abort();
        writer.free();
    }

    // The rest is the business of the link below.

    @Override
    public Transport transport() {
        return link.transport();
    }

    @Override
    public @Nullable RemoteAccess directAccess() {
        return link.directAccess();
    }

    @Override
    public String device() {
        return link.device();
    }

    @Override
    public long progress() {
        return link.progress();
    }

    @Override
    public void probe() {
        link.probe();
    }

    @Override
    public void onProved() {
        link.onProved();
    }

    @Override
    public boolean wasClosedByPeer() {
        return link.wasClosedByPeer();
    }

    @Override
    public Map<String, Long> portCounters() {
        return link.portCounters();
    }

    @Override
    public void whenReleased(Runnable then) {
        link.whenReleased(then);
    }
}
