package io.farwire.internal.lane.bulk;

import io.farwire.FarwireException;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.wire.Frames;
import org.jspecify.annotations.Nullable;

/** The receiver's half of the slot path: memory that the peer writes into, and the slots to be given back. */
public final class ReceiveSlotPool extends ExposedRange {
    private final Line line;
    private final int bytes;
    private final int slotCount;
    private @Nullable Memory block;
    private SlotBitmap slots = new SlotBitmap(0);
    private int[] freed = {};
    private int freedCount;
    private long freedBytes;
    private int heldCount;
    private long heldBytes;

    public ReceiveSlotPool(Line line) {
        this.line = line;
        this.bytes = line.config.get(AllSettings.RDMA_SLOT_ARENA);
        this.slotCount = line.config.get(AllSettings.RDMA_SLOTS);
    }

    public void onWanted() {
        Protocol.check(block == null, "a request for a second arena");
        RemoteAccess direct = line.direct;
        if (direct == null || bytes == 0) {
            line.control.begin(Frames.ARENA).word(0).send();
            return;
        }
        // Zeroed, as the peer could name a range that it never wrote, and have the application echo it.
        Memory taken = line.pool.takeZeroed(bytes);
        block = taken;
        cover(taken, taken.offset(), bytes, WRITE);
        direct.expose(this);
    }

    @Override
    protected void opened() {
        slots = new SlotBitmap(slotCount);
        freed = new int[slotCount];
        line.control
                .begin(Frames.ARENA)
                .word(bytes)
                .word(slotCount)
                .word(Math.min(bytes / 4, line.config.get(AllSettings.LARGE_MESSAGE)))
                .word(address())
                .word(Integer.toUnsignedLong(key()))
                .send();
    }

    @Override
    public void refused(FarwireException failure) {
        withdrawn();
        line.control.begin(Frames.ARENA).word(0).send();
    }

    /** Also for when the link has closed. Messages that are still held keep the memory. */
    @Override
    public void withdrawn() {
        if (block != null) {
            block.release();
            block = null;
        }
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
        line.onLoop(() -> {
            heldBytes -= length;
            heldCount--;
            if (line.cause() == null) {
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
            ControlFrameWriter frame = line.control.begin(Frames.FREED);
            for (int words = 0; words < ControlFrameWriter.MAX_WORDS && freedCount > 0; words++) {
                frame.word(freed[--freedCount]);
            }
            frame.send();
        }
        freedBytes = 0;
    }
}
