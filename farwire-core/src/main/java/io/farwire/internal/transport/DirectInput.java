package io.farwire.internal.transport;

import java.util.function.IntPredicate;

/** Lets a thread that waits for one frame poll the link itself, while it has the loop's lease. */
public interface DirectInput {
    /** What a poll found. */
    enum Found {
        NOTHING,
        DELIVERED,
        /** Something that only the loop's own thread may deal with. It is still there. */
        OTHER
    }

    /** Whether a flush and a poll need no system call. If not, only a request is worth polling for, and the loop batches all else. */
    boolean isInMemory();

    /** Delivers the next frame, if its tag is wanted. */
    Found poll(IntPredicate wanted);

    /** Has the next frame wake the loop again. */
    void endPolling();
}
