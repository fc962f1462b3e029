package io.farwire.verbs.libc;

import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/**
 * A step without which a native object would leak or a peer be left waiting, and which is therefore repeated while it finds the heap full.
 * Make it before it is needed, usually in a static field: a lambda takes heap too.
 *
 * @param step must be safe to repeat after it has run out of heap
 */
public record HeapRetry<T>(Consumer<T> step) {
    private static final long PAUSE_NANOS = 10_000_000;
    private static final int MOST_TRIES = 200;

    public HeapRetry {
        // Linking a call takes heap, so the first must not be the one that follows a failure.
        LockSupport.parkNanos(0);
    }

    /** Runs the step. It gives up, and throws the {@link OutOfMemoryError}, after some seconds. */
    public void run(T subject) {
        for (int tries = 1; ; tries++) {
            try {
                step.accept(subject);
                return;
            } catch (OutOfMemoryError full) {
                if (tries == MOST_TRIES) {
                    throw full;
                }
                LockSupport.parkNanos(PAUSE_NANOS);
            }
        }
    }
}
