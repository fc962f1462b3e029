package io.farwire.internal.lane.bulk;

import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.wire.Frames;
import org.jspecify.annotations.Nullable;

/** Memory that the peer writes messages into, and which of its slots are in use. */
public final class ReceiveArena extends ExposedRange {
    /** @param largest the longest message in one slot */
    record Shape(int bytes, int slots, int largest) {}

    private final int number;
    private final Shape shape;
    private final ControlFrameWriter control;
    private final ExposedRanges ranges;
    private final MemoryPool pool;
    private final ConnectionScheduler scheduler;

    private @Nullable Memory block;
    private SlotBitmap slots = new SlotBitmap(0);
    private int[] freed = {};
    private int freedCount;
    private long freedBytes;
    private int heldCount;
    private long heldBytes;
    private boolean triedThisBeat;

    ReceiveArena(
            int number,
            Shape shape,
            ControlFrameWriter control,
            ExposedRanges ranges,
            MemoryPool pool,
            ConnectionScheduler scheduler) {
        this.pool = pool;
        this.number = number;
        this.shape = shape;
        this.control = control;
        this.ranges = ranges;
        this.scheduler = scheduler;
    }

    int bytes() {
        return shape.bytes;
    }

    /** Zeroing it is work that a peer must not be able to ask for at will. */
    boolean mayBeTried() {
        return !triedThisBeat;
    }

    void onBeat() {
        triedThisBeat = false;
    }

    boolean hasMemory() {
        return block != null;
    }

    /** The block is a slab, and all of it is opened, since some cards can open nothing smaller. It is zeroed, as the peer could name bytes that it never wrote. */
    void grant() {
        triedThisBeat = true;
        if (!pool.budget().tryReserveArena(shape.bytes)) {
            refuse();
            return;
        }
        Memory taken;
        try {
            taken = pool.takeSlab(shape.bytes);
        } catch (RuntimeException | Error failure) {
            pool.budget().releaseArena(shape.bytes);
            throw failure;
        }
        block = taken;
        cover(taken, taken.offset(), taken.capacity(), RemoteWindow.WRITE);
        ranges.open(this);
    }

    void refuse() {
        answer().word(0).send();
    }

    private ControlFrameWriter answer() {
        return control.begin(Frames.tag(Frames.ARENA, 0, number));
    }

    @Override
    public RemoteWindow.Purpose purpose() {
        return RemoteWindow.Purpose.ARENA;
    }

    @Override
    protected void opened() {
        slots = new SlotBitmap(shape.slots);
        freed = new int[shape.slots];
        answer().word(shape.bytes)
                .word(shape.slots)
                .word(shape.largest)
                .word(ranges.publish(this))
                .send();
    }

    @Override
    protected void refused() {
        ranges.forget(this);
        withdrawn();
        refuse();
    }

    /** Also for when the link has closed. Messages that are still held keep the memory. */
    @Override
    protected void withdrawn() {
        if (block != null) {
            slots = new SlotBitmap(0);
            block.release();
            pool.budget().releaseArena(shape.bytes);
            block = null;
        }
    }

    @Override
    protected boolean mayBeReleased() {
        return slots.isEmpty() && freedCount == 0;
    }

    /** Checks the peer's claim to have filled a slot, and returns where in the slab its bytes begin. */
    public long occupy(long slot, long offset, long length) {
        Protocol.check(
                isPublished && slots.take(Slots.index(slot)), "a message in a slot that is in use or does not exist");
        Protocol.check(length <= shape.largest, "more than a slot holds");
        Protocol.check(offset >= 0 && offset <= shape.bytes - length, "a message outside the arena");
        return offset() + offset;
    }

    /** Lets the application keep a message in place, unless that would leave the sender less than half. */
    public boolean tryHold(long length) {
        if (2 * (heldBytes + length) > shape.bytes || 2 * (heldCount + 1) > shape.slots) {
            return false;
        }
        heldBytes += length;
        heldCount++;
        return true;
    }

    /** Any thread. */
    public void letGo(int slot, long length) {
        scheduler.onLoop(() -> {
            heldBytes -= length;
            heldCount--;
            if (scheduler.isOpen()) {
                free(slot, length);
            }
        });
    }

    public void free(int slot, long length) {
        slots.free(Slots.index(slot));
        freed[freedCount++] = slot;
        freedBytes += length;
        if (4 * freedCount >= shape.slots || 4 * freedBytes >= shape.bytes) {
            returnFreed();
        }
    }

    boolean hasFreed() {
        return freedCount > 0;
    }

    public void returnFreed() {
        while (freedCount > 0) {
            ControlFrameWriter frame = control.begin(Frames.FREED);
            for (int words = 0; words < ControlFrameWriter.MAX_WORDS && freedCount > 0; words++) {
                frame.word(freed[--freedCount]);
            }
            frame.send();
        }
        freedBytes = 0;
    }
}
