package io.farwire.internal.lane.flow;

import io.farwire.SendResult;
import java.util.concurrent.atomic.AtomicInteger;

/** Remembers who was answered {@link SendResult#FULL}, so that {@code onWritable} can follow. */
public final class Writability {
    /** What can run short. */
    public static final int QUEUE = 1;

    public static final int REQUESTS = 2;
    public static final int OPERATIONS = 4;
    public static final int MEMORY = 8;

    private final Runnable wakeOwner;
    private final AtomicInteger wanted = new AtomicInteger();

    /** @param wakeOwner has {@link #announce} called soon, from any thread */
    public Writability(Runnable wakeOwner) {
        this.wakeOwner = wakeOwner;
    }

    /** Asks to be told when there is space again. Any thread. */
    public SendResult full(int shortage) {
        if (!isWanted(shortage)) {
            wanted.accumulateAndGet(shortage, (all, one) -> all | one);
            // The space may have appeared just now, when nobody yet wanted it.
            wakeOwner.run();
        }
        return SendResult.FULL;
    }

    public boolean isWanted(int shortage) {
        return (wanted.get() & shortage) != 0;
    }

    /** Returns whether anybody waited for one of the things that are now {@code available}. */
    public boolean announce(int available) {
        if (!isWanted(available)) {
            return false;
        }
        wanted.accumulateAndGet(available, (all, some) -> all & ~some);
        return true;
    }
}
