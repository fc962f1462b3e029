package io.farwire.internal.lane.bulk;

import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.wire.Fields;

/** The sender's half of the slot path: it asks for the peer's arenas as its traffic calls for them, and chooses between them. */
public final class SendSlotPool {
    /** So many bytes must be held back by the small arena, within one beat, before the large one is worth the peer's memory. */
    private static final long SHORTFALL_TO_GROW = 4 << 20;

    /** About a minute. */
    private static final int IDLE_BEATS = 30;

    private final ConnectionScheduler scheduler;
    private final int largeMessage;
    private final SendArena small;
    private final SendArena large;
    private long shortfall;

    public SendSlotPool(ControlFrameWriter control, ConnectionScheduler scheduler, int largeMessage) {
        this.scheduler = scheduler;
        this.largeMessage = largeMessage;
        small = new SendArena(Slots.SMALL_ARENA, control);
        large = new SendArena(Slots.LARGE_ARENA, control);
    }

    /** The larger of the arenas that have been granted. The first message to need one asks for it, and goes without. */
    SendArena arena() {
        small.ask();
        return large.largest() > 0 ? large : small;
    }

    /** Whether a slot is the best way for a message of this size, even on a card that could offer it for a rendezvous. */
    boolean suits(long length) {
        return length <= largeMessage && length <= arena().largest();
    }

    /** So many bytes went more slowly than they would have through a larger arena. */
    void onShortfall(long bytes) {
        shortfall += bytes;
        if (shortfall >= SHORTFALL_TO_GROW) {
            large.ask();
        }
    }

    public void onBeat() {
        shortfall = 0;
        small.forgetRefusal();
        if (small.beat() >= IDLE_BEATS) {
            small.releaseIfEmpty();
        }
        if (large.beat() >= IDLE_BEATS) {
            large.forgetRefusal();
            large.releaseIfEmpty();
        }
    }

    /** One is given back only after many beats. */
    public boolean hasArena() {
        return small.largest() > 0 || large.largest() > 0;
    }

    public void onArena(int number, Fields frame) {
        arena(number).onAnswer(frame);
        scheduler.pumpSoon();
    }

    public void onFreed(Fields frame) {
        while (frame.remaining() > 0) {
            long slot = frame.next();
            arenaOf(slot).free(slot);
        }
        scheduler.pumpSoon();
    }

    SendArena arenaOf(long slot) {
        return arena(Slots.arena(slot));
    }

    private SendArena arena(long number) {
        Protocol.check(number <= Slots.LARGE_ARENA, "a frame about an arena that does not exist");
        return number == Slots.SMALL_ARENA ? small : large;
    }
}
