package io.farwire.internal.lane.bulk;

import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.runtime.config.LaneSettings;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.MemoryPool;

/** The receiver's half of the slot path: it decides which arenas the peer is granted. */
public final class ReceiveSlotPool {
    /** With the default of 1 MiB, enough for 400 Gb/s at a round trip of 100 microseconds. */
    private static final long GROWTH = 8;

    private final ExposedRanges ranges;
    private final MemoryPool pool;
    private final ReceiveArena small;
    private final ReceiveArena large;

    public ReceiveSlotPool(
            ControlFrameWriter control,
            ExposedRanges ranges,
            MemoryPool pool,
            ConnectionScheduler scheduler,
            LaneSettings settings) {
        this.ranges = ranges;
        this.pool = pool;
        int bytes = settings.slotArena();
        int grown = (int) Math.min(GROWTH * bytes, Slots.MOST_ARENA_BYTES);
        int grownSlots = (int) Math.min(GROWTH * settings.slots(), Slots.MOST_IN_ARENA);
        small = new ReceiveArena(
                Slots.SMALL_ARENA,
                new ReceiveArena.Shape(bytes, settings.slots(), Math.min(bytes / 4, settings.largeMessage())),
                control,
                ranges,
                pool,
                scheduler);
        large = new ReceiveArena(
                Slots.LARGE_ARENA,
                new ReceiveArena.Shape(grown, grownSlots, grown / 4),
                control,
                ranges,
                pool,
                scheduler);
    }

    public void onWanted(int number) {
        ReceiveArena arena = arena(number);
        Protocol.check(!arena.isPublished, "a request for a second arena");
        // An arena that has been released keeps its memory until the card has let go of it.
        boolean affordable = !arena.hasMemory()
                && (number == Slots.SMALL_ARENA || pool.budget().hasPlentyFor(arena.bytes()));
        if (affordable && arena.mayBeTried() && ranges.hasCard() && arena.bytes() > 0) {
            arena.grant();
        } else {
            arena.refuse();
        }
    }

    public ReceiveArena arenaOf(long slot) {
        return arena(Slots.arena(slot));
    }

    private ReceiveArena arena(long number) {
        Protocol.check(number <= Slots.LARGE_ARENA, "a frame about an arena that does not exist");
        return number == Slots.SMALL_ARENA ? small : large;
    }

    public boolean hasFreed() {
        return small.hasFreed() || large.hasFreed();
    }

    public void returnFreed() {
        small.returnFreed();
        large.returnFreed();
    }

    /** Also returns the slots that were not worth a frame of their own. */
    public void onBeat() {
        returnFreed();
        small.onBeat();
        large.onBeat();
    }

    /** The link has closed. */
    public void end() {
        small.withdrawn();
        large.withdrawn();
    }
}
