package io.farwire.internal.lane.bulk;

import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;

/** The sender's half of the slot path: it allocates in an arena that the peer has granted. */
public final class SendSlotPool {
    static final int MAX_SLOTS = 1 << 16;
    public static final int NO_SLOT = -1;

    private static final int CACHE_LINE = 64;

    private enum State {
        UNASKED,
        ASKED,
        REFUSED,
        GRANTED
    }

    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;
    private final int largeMessage;
    private State state = State.UNASKED;
    private SlotBitmap slots = new SlotBitmap(0);
    private ExtentAllocator space = new ExtentAllocator(0, 0);
    private int[] offsets = {};
    private int[] lengths = {};
    private long largest;
    private long range;

    public SendSlotPool(ControlFrameWriter control, ConnectionScheduler scheduler, int largeMessage) {
        this.control = control;
        this.scheduler = scheduler;
        this.largeMessage = largeMessage;
    }

    /** Whether a message of this size belongs in a slot. The first that would asks for the arena, and goes without. */
    boolean suits(long length) {
        if (state == State.UNASKED && length <= largeMessage) {
            state = State.ASKED;
            control.begin(Frames.ARENA_WANTED).send();
        }
        return length <= largest;
    }

    public void onArena(Fields frame) {
        Protocol.check(state == State.ASKED, "an arena that was not asked for");
        int bytes = (int) frame.next(0, 1 << 30, "an arena size");
        if (bytes == 0) {
            state = State.REFUSED;
            return;
        }
        int count = (int) frame.next(1, MAX_SLOTS, "a slot count");
        largest = Math.min(frame.next(0, bytes, "a largest slot"), largeMessage);
        range = frame.next();
        slots = new SlotBitmap(count);
        space = new ExtentAllocator(bytes, count);
        offsets = new int[count];
        lengths = new int[count];
        state = State.GRANTED;
    }

    /** The peer may have memory to lock by now. */
    public void forgetRefusal() {
        if (state == State.REFUSED) {
            state = State.UNASKED;
        }
    }

    /** Returns a slot with space for the message, or {@link #NO_SLOT}. */
    int allocate(int length) {
        int slot = slots.take();
        if (slot == SlotBitmap.NONE_FREE) {
            return NO_SLOT;
        }
        lengths[slot] = length;
        offsets[slot] = space.allocate(length, length >= MemoryPool.PAGE_BYTES ? MemoryPool.PAGE_BYTES : CACHE_LINE);
        if (offsets[slot] == ExtentAllocator.NO_HOLE) {
            slots.free(slot);
            return NO_SLOT;
        }
        return slot;
    }

    /** The arena's id. */
    long range() {
        return range;
    }

    int offset(int slot) {
        return offsets[slot];
    }

    public void onFreed(Fields frame) {
        while (frame.remaining() > 0) {
            long slot = frame.next();
            Protocol.check(slots.free(slot), "back a slot that was not in use");
            space.free(offsets[(int) slot], lengths[(int) slot]);
        }
        scheduler.pumpSoon();
    }
}
