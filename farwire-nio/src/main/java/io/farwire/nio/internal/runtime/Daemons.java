package io.farwire.nio.internal.runtime;

import io.farwire.spi.Adapters;
import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/** Runs the provider's threads, which live as long as the JVM. */
public final class Daemons {
    /** So that a failure which repeats does not take a whole core. */
    private static final long PAUSE_AFTER_FAILURE_NANOS = 10_000_000;

    /** One round of a thread's work. */
    public interface Step {
        void run() throws IOException;
    }

    private Daemons() {}

    /** Starts a thread that repeats the step for good, whatever it throws. */
    public static void repeat(String name, Step step) {
        Adapters.daemon(name, () -> run(step)).start();
    }

    private static void run(Step step) {
        boolean failing = false;
        while (true) {
            try {
                Thread.interrupted();
                step.run();
                failing = false;
            } catch (Throwable failure) {
                recover(failure, failing);
                failing = true;
            }
        }
    }

    private static void recover(Throwable failure, boolean reported) {
        try {
            LockSupport.parkNanos(PAUSE_AFTER_FAILURE_NANOS);
            if (!reported) {
                ProviderLog.failed("A step of the provider's thread", failure);
            }
        } catch (Throwable _) {
            // Even loading a class or a string constant can fail while the heap is full.
        }
    }
}
