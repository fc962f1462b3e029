package io.farwire.benchmarks.standin;

/** Both ends of a conversation over the stand-in, on the calling thread. */
interface Workload extends AutoCloseable {
    /** Moves some messages, and returns how many, once all have arrived in their order. */
    long run();

    /** The payload bytes that Farwire has copied so far, beyond the card's own one copy. */
    long copiedBytes();

    @Override
    void close();

    static void require(boolean holds) {
        if (!holds) {
            throw new IllegalStateException("A message was refused, lost, out of order or on the wrong path.");
        }
    }
}
