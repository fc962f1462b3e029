package io.farwire.internal.runtime.concurrent;

/**
 * Spreads threads over the copies of a structure that they would otherwise contend for. Half the shards are kept for a
 * node's own loops, which get one each. Other threads share the rest by their ids, so a shard must still be thread-safe.
 */
public final class Shards {
    /** The most that {@link #COUNT} is on any machine. */
    public static final int MOST = 64;

    /** The longs between two shards' values, so that they share neither a cache line nor a prefetched pair of them. */
    public static final int PADDING_LONGS = 16;

    /** A power of two, and at least one for each core, up to the bound. */
    private static final int HALF =
            Math.clamp(Integer.highestOneBit(2 * Runtime.getRuntime().availableProcessors() - 1), 4, MOST / 2);

    public static final int COUNT = 2 * HALF;

    /** The thread of a node's own loop. */
    static final class LoopThread extends Thread {
        private final int shard;

        LoopThread(ThreadGroup group, Runnable work, int number) {
            super(group, work, "farwire-loop-" + number, 0, false);
            shard = number % HALF;
        }
    }

    private Shards() {}

    /** The calling thread's shard, which never changes. */
    public static int current() {
        Thread thread = Thread.currentThread();
        return thread instanceof LoopThread loop ? loop.shard : HALF + ((int) thread.threadId() & (HALF - 1));
    }
}
