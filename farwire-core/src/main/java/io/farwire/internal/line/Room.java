package io.farwire.internal.line;

import io.farwire.SendResult;
import java.util.concurrent.Phaser;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;

/** Remembers who was answered {@link SendResult#FULL}, and wakes the threads among them that block. */
public final class Room {
    /** What can run short. */
    public static final int QUEUE = 1;

    public static final int REQUESTS = 2;
    public static final int OPERATIONS = 4;

    private final Line line;
    private final AtomicInteger wanted = new AtomicInteger();
    private final Phaser openings = new Phaser(1);

    Room(Line line) {
        this.line = line;
    }

    /** Asks to be told when there is room again. Any thread. */
    public SendResult full(int shortage) {
        if (!isWanted(shortage)) {
            wanted.accumulateAndGet(shortage, (all, one) -> all | one);
            // The room may have appeared just now, when nobody yet wanted it.
            line.wake();
        }
        return SendResult.FULL;
    }

    public boolean isWanted(int shortage) {
        return (wanted.get() & shortage) != 0;
    }

    /** Returns whether anybody waited for one of the things that are now {@code available}, and wakes them. */
    public boolean announce(int available) {
        if (!isWanted(available)) {
            return false;
        }
        wanted.accumulateAndGet(available, (all, some) -> all & ~some);
        wakeAll();
        return true;
    }

    /** Makes blocked threads try again, as when the answer would now be {@code CLOSED}. */
    public void wakeAll() {
        openings.arrive();
    }

    /** Read it before an offer, and pass it to {@link #await} if the answer is {@code FULL}. */
    public int epoch() {
        return openings.getPhase();
    }

    public void await(int epoch, long timeoutNanos) throws InterruptedException, TimeoutException {
        openings.awaitAdvanceInterruptibly(epoch, timeoutNanos, TimeUnit.NANOSECONDS);
    }
}
