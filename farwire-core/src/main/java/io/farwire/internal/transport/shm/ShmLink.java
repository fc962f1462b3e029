package io.farwire.internal.transport.shm;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.Transport;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.loop.Pollable;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.os.OsException;
import io.farwire.internal.runtime.os.Sockets;
import io.farwire.internal.runtime.os.UnixSockets;
import io.farwire.internal.transport.BufferAreas;
import io.farwire.internal.transport.DirectInput;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.wire.Wire;
import io.farwire.spi.IoLoop;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Frames over a pair of shared rings. A sleeping end is woken by a byte on the Unix socket that carried the memory.
 * An eventfd would not do: the peer would share its flags, and could make a write to it block.
 */
final class ShmLink extends Pollable implements Link, DirectInput {
    private static final int NOTHING = 0;

    private static final Receiver NOBODY = new Receiver() {
        @Override
        public void onFrame(int tag, MemorySegment memory, long offset, int length) {
            throw new IllegalStateException("The link was polled before it had a receiver.");
        }

        @Override
        public void onSpace() {}

        @Override
        public void onBroken(FarwireException cause) {}
    };

    private final LinkContext context;
    private final ShmMapping shared;
    private final UnixSockets sockets;
    private final MemorySegment outgoing;
    private final MemorySegment incoming;
    private final RingWriter writer;
    private final RingReader reader;
    private final RingTrimmer trimmer;
    private final RingLoad load;
    private final PollModerator moderator;
    private final ShmBufferAreas areas;
    private final DeferredTask answerDoorbell = DeferredTask.of(this::answerDoorbell);
    private final IoLoop.Interest watch;
    /** The footprint of the claim that found no space. */
    private int spaceWanted = NOTHING;
    /** Found inside a call from above, and so reported by the next poll. */
    private @Nullable ProtocolViolation violation;
    /** Why the peer could not be woken. It is reported at the end of the iteration. */
    private @Nullable OsException doorbellFailure;

    private long finalPeerStatus;

    private boolean armed = true;
    private boolean delivering;

    private boolean ended;
    private boolean closed;

    /**
     * Takes over what is shared, unless it throws.
     *
     * @param window the smaller of the two ends', which shows how crowded they are
     */
    ShmLink(LinkContext context, ShmMapping shared, boolean client, int window, MemoryBudget budget)
            throws IOException {
        this.context = context;
        this.shared = shared;
        sockets = new UnixSockets(Sockets.of(context.loop()));
        outgoing = shared.ringFrom(client);
        writer = new RingWriter(outgoing, shared.capacity());
        load = new RingLoad(
                writer, shared.capacity(), window, budget, context.loop().clock());
        moderator = new PollModerator(context.loop().clock());
        areas = new ShmBufferAreas(shared, client);
        trimmer = new RingTrimmer(writer, shared, context.loop(), this::onTrimmed);
        incoming = shared.ringFrom(!client);
        reader = new RingReader(incoming, shared.capacity(), NOBODY);
        watch = context.loop().register(shared.socket(), IoLoop.IN, _ -> onDoorbell());
        wake();
    }

    @Override
    public Transport transport() {
        return Transport.SHM;
    }

    @Override
    public void deliverTo(Receiver receiver) {
        reader.deliverTo(receiver);
    }

    @Override
    public int maxFrameBytes() {
        return Wire.MAX_BODY_BYTES;
    }

    @Override
    public long claim(int length) {
        Objects.checkIndex(length, Wire.MAX_BODY_BYTES + 1);
        if (ended) {
            return NO_SPACE;
        }
        load.growIfBusy();
        try {
            long offset = writer.claim(length);
            if (offset == NO_SPACE && trimmer.tryCancel()) {
                offset = writer.claim(length);
            }
            if (offset != NO_SPACE) {
                return offset;
            }
        } catch (ProtocolViolation found) {
            violation = found;
        }
        spaceWanted = Wire.footprint(length);
        flush();
        wake();
        return NO_SPACE;
    }

    @Override
    public MemorySegment claimed() {
        return outgoing;
    }

    @Override
    public void commit(int tag, int length) {
        writer.commit(tag, length);
    }

    @Override
    public FrameCursor cursor() {
        return writer.cursor;
    }

    @Override
    public void flush() {
        if (!ended) {
            moderator.onFlush();

            if (writer.flush()) {
                ringDoorbell();
            }
            // An answer is likely, and a spinning loop would otherwise hear of it only through the kernel.
            if (armed && !context.loop().lease().isHeldByCaller()) {
                wake();
            }
        }
    }

    private void ringDoorbell() {
        context.counters().add(Metric.POSTS, 1);
        try {
            sockets.ring(shared.socket());
        } catch (OsException failure) {
            // The peer's flag is down by now, so no later flush would wake it.
            doorbellFailure = failure;
            context.loop().defer(answerDoorbell);
        }
    }

    private void wake() {
        if (armed) {
            armed = false;
            reader.wake();
            context.loop().startPolling(this);
        }
    }

    @Override
    protected int poll() {
        try {
            if (moderator.isPaused()) {
                // Frames may be waiting, so the loop is not idle.
                return 1;
            }
            int work = deliver();
            moderator.onPoll(work, reader.hasRunDry());
            return spaceWanted == NOTHING ? work : work + offerSpace();
        } catch (ProtocolViolation found) {
            broken(found.toFailure());
            return 1;
        }
    }

    private int deliver() {
        int count;
        delivering = true;
        try {
            count = reader.poll();
        } finally {
            delivering = false;
        }

        if (count > 0) {
            writer.onAnswer();
            if (reader.isReportDue() && reader.report()) {
                ringDoorbell();
            }
        }
        return count;
    }

    private int offerSpace() {
        if (violation != null) {
            throw violation;
        }
        if (!writer.hasSpace(spaceWanted)) {
            return 0;
        }
        spaceWanted = NOTHING;
        reader.receiver().onSpace();
        return 1;
    }

    @Override
    public BufferAreas bufferAreas() {
        return areas;
    }

    @Override
    public DirectInput directInput() {
        return this;
    }

    @Override
    public boolean isInMemory() {
        return true;
    }

    @Override
    public Found poll(IntPredicate wanted) {
        if (ended) {
            return Found.OTHER;
        }
        wake();
        return reader.pollOne(wanted);
    }

    @Override
    public void endPolling() {
        writer.onAnswer();
        context.loop().arm(this);
    }

    @Override
    protected boolean arm() {
        // A caller that polls for itself arms after every frame, and a report costs it a fence.
        if ((reader.isReportDue() || !context.loop().lease().isHeldByCaller()) && reader.report()) {
            ringDoorbell();
        }
        armed = reader.sleep() && (spaceWanted == NOTHING || sleepUntilSpace());
        if (!armed) {
            reader.wake();
        }
        return armed;
    }

    private boolean sleepUntilSpace() {
        try {
            return violation == null && writer.sleep(spaceWanted);
        } catch (ProtocolViolation found) {
            violation = found;
            return false;
        }
    }

    /** The frames come first, and any answer to them is flushed before the system calls that silence the doorbell. */
    private void onDoorbell() {
        poll();
        context.loop().defer(answerDoorbell);
    }

    private void answerDoorbell() {
        if (ended) {
            return;
        }
        wake();
        int found;
        try {
            if (doorbellFailure != null) {
                throw doorbellFailure;
            }
            found = sockets.drain(shared.socket());
        } catch (OsException failure) {
            drainReceived();
            broken(new FarwireException(
                    FarwireException.Code.LOCAL_ERROR,
                    "This end could not use the socket of its shared memory: " + failure.getMessage(),
                    failure));
            return;
        }
        if (found == UnixSockets.END) {
            drainReceived();
            broken(new FarwireException(
                    FarwireException.Code.PEER_LOST,
                    "The peer let go of the shared memory. Its process may have ended."));
        } else if (found == UnixSockets.DESCRIPTOR_PASSED) {
            broken(new ProtocolViolation("a descriptor that was not asked for").toFailure());
        }
    }

    @Override
    public void drainReceived() {
        if (ended || delivering) {
            return;
        }
        // No more than a lap can have arrived. The rest would be from a peer that is still writing.
        long end = reader.position() + shared.capacity();
        try {
            int count;
            do {
                count = deliver();
            } while (count > 0 && reader.position() < end);
        } catch (ProtocolViolation found) {
            broken(found.toFailure());
        }
    }

    @Override
    public boolean onBeat() {
        if (ended) {
            return true;
        }
        // A reader that never sleeps would not tell the peer how much of its ring is free.
        if (reader.report()) {
            ringDoorbell();
        }
        load.onBeat();
        try {
            trimmer.onBeat();
        } catch (ProtocolViolation found) {
            violation = found;
            spaceWanted = Wire.HEADER_BYTES;
            wake();
        }
        return !trimmer.isWorthTrimming();
    }

    private void onTrimmed() {
        load.shrink();
        if (!ended && spaceWanted != NOTHING) {
            wake();
        }
    }

    @Override
    public void publishStatus(long status) {
        if (!ended) {
            Ring.release(incoming, Ring.READER_STATUS, status);
        }
    }

    @Override
    public long finalPeerStatus() {
        return finalPeerStatus;
    }

    private void broken(FarwireException cause) {
        if (!ended) {
            end();
            reader.receiver().onBroken(cause);
        }
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            try {
                flush();
            } finally {
                end();
                shared.close();
            }
        }
    }

    private void end() {
        ended = true;
        areas.end(outgoing);
        load.shrink();
        finalPeerStatus = Ring.acquire(outgoing, Ring.READER_STATUS);
        writer.cursor.limit = 0;
        watch.close();
        context.loop().stopPolling(this);
    }
}
