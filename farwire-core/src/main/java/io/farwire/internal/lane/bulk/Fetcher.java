package io.farwire.internal.lane.bulk;

import io.farwire.Completion;
import io.farwire.internal.runtime.memory.GatherList;

/** Reads the payloads that the peer offers for a rendezvous. */
public interface Fetcher {
    /** The most that one connection has on offer, and so the most that its peer reads at once. */
    int MAX_FETCHES = 32;

    /** Reads a range that the peer has exposed. It takes a reference of its own to the target's memory. */
    void fetch(GatherList target, long rangeId, Completion done);
}
