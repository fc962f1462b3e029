package io.farwire.internal.lane.bulk;

import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import org.jspecify.annotations.Nullable;

/** An arena of the peer's, as its sender sees it: whether it has been granted, and which parts of it are free. */
final class SendArena {
    private static final int CACHE_LINE = 64;

    private enum State {
        UNASKED,
        ASKED,
        REFUSED,
        GRANTED
    }

    private final int number;
    private final ControlFrameWriter control;

    private State state = State.UNASKED;
    private SlotBitmap slots = new SlotBitmap(0);
    private ExtentAllocator space = new ExtentAllocator(0, 0);
    private int[] offsets = {};
    private int[] lengths = {};

    /** Who is told when each slot comes back, if anyone is. */
    private @Nullable Runnable[] watchers = {};

    private int largest;
    private long range;
    private int quietBeats;

    SendArena(int number, ControlFrameWriter control) {
        this.number = number;
        this.control = control;
    }

    void ask() {
        if (state == State.UNASKED) {
            state = State.ASKED;
            control.begin(Frames.tag(Frames.ARENA_WANTED, 0, number)).send();
        }
    }

    void onAnswer(Fields frame) {
        Protocol.check(state == State.ASKED, "an arena that was not asked for");
        quietBeats = 0;
        int bytes = (int) frame.next(0, Slots.MOST_ARENA_BYTES, "an arena size");
        if (bytes == 0) {
            state = State.REFUSED;
            return;
        }
        int count = (int) frame.next(1, Slots.MOST_IN_ARENA, "a slot count");
        largest = (int) frame.next(0, bytes, "a largest slot");
        range = frame.next();
        slots = new SlotBitmap(count);
        space = new ExtentAllocator(bytes, count);
        offsets = new int[count];
        lengths = new int[count];
        watchers = new Runnable[count];
        state = State.GRANTED;
    }

    boolean isAwaited() {
        return state == State.ASKED;
    }

    /** Counts a beat, and returns how many have passed since it was answered or last used. */
    int beat() {
        return ++quietBeats;
    }

    /** The peer may have memory to lock by now. */
    void forgetRefusal() {
        if (state == State.REFUSED) {
            state = State.UNASKED;
        }
    }

    void releaseIfEmpty() {
        if (state == State.GRANTED && slots.isEmpty()) {
            state = State.UNASKED;
            largest = 0;
            control.begin(Frames.RELEASE).word(range).send();
        }
    }

    /** The longest message in one slot, which is zero unless it is granted. */
    int largest() {
        return largest;
    }

    long range() {
        return range;
    }

    /** Returns a slot with space for so many bytes, or {@link Slots#NONE}. */
    int allocate(int length, @Nullable Runnable onFreed) {
        int index = slots.take();
        if (index == SlotBitmap.NONE_FREE) {
            return Slots.NONE;
        }
        lengths[index] = length;
        offsets[index] = space.allocate(length, length >= MemoryPool.PAGE_BYTES ? MemoryPool.PAGE_BYTES : CACHE_LINE);
        if (offsets[index] == ExtentAllocator.NO_HOLE) {
            slots.free(index);
            return Slots.NONE;
        }
        watchers[index] = onFreed;
        quietBeats = 0;
        return Slots.number(number, index);
    }

    int offset(int slot) {
        return offsets[Slots.index(slot)];
    }

    void free(long slot) {
        int index = Slots.index(slot);
        Protocol.check(slots.free(index), "back a slot that was not in use");
        space.free(offsets[index], lengths[index]);
        Runnable watcher = watchers[index];
        if (watcher != null) {
            watcher.run();
        }
    }
}
