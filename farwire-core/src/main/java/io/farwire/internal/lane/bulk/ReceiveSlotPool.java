package io.farwire.internal.lane.bulk;

import io.farwire.FarwireException;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.runtime.config.LaneSettings;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.wire.Frames;
import org.jspecify.annotations.Nullable;

/** The receiver's half of the slot path: memory that the peer writes into, and the slots to be given back. */
public final class ReceiveSlotPool extends ExposedRange {
    private final ControlFrameWriter control;
    private final ExposedRanges ranges;
    private final MemoryPool pool;
    private final ConnectionScheduler scheduler;
    private final int bytes;
    private final int slotCount;
    private final int largest;
    private @Nullable Memory block;
    private SlotBitmap slots = new SlotBitmap(0);
    private int[] freed = {};
    private int freedCount;
    private long freedBytes;
    private int heldCount;
    private long heldBytes;

    public ReceiveSlotPool(
            ControlFrameWriter control,
            ExposedRanges ranges,
            MemoryPool pool,
            ConnectionScheduler scheduler,
            LaneSettings settings) {
        this.control = control;
        this.ranges = ranges;
        this.pool = pool;
        this.scheduler = scheduler;
        this.bytes = settings.slotArena();
        this.slotCount = settings.slots();
        this.largest = Math.min(bytes / 4, settings.largeMessage());
    }

    public void onWanted() {
        Protocol.check(block == null, "a request for a second arena");

        if (!ranges.hasCard() || bytes == 0) {
            control.begin(Frames.ARENA).word(0).send();
            return;
        }
        // Zeroed, as the peer could name a range that it never wrote, and have the application echo it.
        Memory taken = pool.takeZeroed(bytes);
        block = taken;
        cover(taken, taken.offset(), bytes, RemoteWindow.WRITE);
        ranges.open(this);
    }

    @Override
    protected void opened() {
        slots = new SlotBitmap(slotCount);
        freed = new int[slotCount];
        control.begin(Frames.ARENA)
                .word(bytes)
                .word(slotCount)
                .word(largest)
                .word(ranges.publish(this))
                .send();
    }

    @Override
    public void refused(FarwireException failure) {
        ranges.forget(this);
        withdrawn();
        control.begin(Frames.ARENA).word(0).send();
    }

    /** Also for when the link has closed. Messages that are still held keep the memory. */
    @Override
    public void withdrawn() {
        if (block != null) {
            block.release();
            block = null;
        }
    }

    @Override
    protected boolean mayBeReleased() {
        return false;
    }

    /** Checks the peer's claim to have filled a slot. */
    public void occupy(long slot, long offset, long length) {
        Protocol.check(slots.take(slot), "a message in a slot that is in use or does not exist");
        Protocol.check(offset >= 0 && offset <= bytes - length, "a message outside the arena");
    }

    /** Lets the application keep a message in place, unless that would leave the sender less than half. */
    public boolean tryHold(long length) {
        if (2 * (heldBytes + length) > bytes || 2 * (heldCount + 1) > slotCount) {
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
        slots.free(slot);
        freed[freedCount++] = slot;
        freedBytes += length;
        if (4 * freedCount >= slotCount || 4 * freedBytes >= bytes) {
            returnFreed();
        }
    }

    public boolean hasFreed() {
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
