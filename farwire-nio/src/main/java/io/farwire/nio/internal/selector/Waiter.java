package io.farwire.nio.internal.selector;

import java.io.IOException;

/** The means by which one thread at a time waits for one channel. */
public interface Waiter {
    /** Waits until the events may hold, there is a wake-up, the thread is interrupted or the time is up. */
    void await(int events, long nanos) throws IOException;

    /** Ends the current or the next wait. Any thread. */
    void wake();

    void close();
}
