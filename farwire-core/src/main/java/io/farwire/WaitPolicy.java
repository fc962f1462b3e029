package io.farwire;

/** What a loop does when it has no work. */
public enum WaitPolicy {
    /** Polls without rest: the lowest latency, for a whole core. */
    SPIN,
    /** Spins briefly after traffic, then sleeps. */
    ADAPTIVE,
    /** Sleeps on file descriptors at once. */
    SLEEP
}
