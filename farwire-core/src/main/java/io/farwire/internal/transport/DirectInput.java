package io.farwire.internal.transport;

import java.util.function.IntPredicate;

/** Lets a thread that waits for one frame poll the link itself, while it has the loop's lease. A flush of such a link is cheap. */
public interface DirectInput {
    /** What a poll found. */
    enum Found {
        NOTHING,
        DELIVERED,
        /** Something that only the loop's own thread may deal with. It is still there. */
        OTHER
    }

    /** Delivers the next frame, if its tag is wanted. */
    Found poll(IntPredicate wanted);

    /** Has the next frame wake the loop again. */
    void endPolling();
}
