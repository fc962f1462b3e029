package io.farwire.nio;

import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/** Makes the provider's threads. They live as long as the JVM, so they keep nothing of the thread that started them. */
final class Daemons {
    /** So that a failure which repeats does not take a whole core. */
    private static final long PAUSE_AFTER_FAILURE_NANOS = 10_000_000;

    /** One round of a thread's work. */
    interface Step {
        void run() throws IOException;
    }

    private Daemons() {}

    /** Starts a thread that repeats the step for good, whatever it throws. */
    static void repeat(String name, Step step) {
        unstarted(name, () -> run(step)).start();
    }

    static Thread unstarted(String name, Runnable action) {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread thread = Thread.ofPlatform()
                .name(name)
                .group(root)
                .daemon()
                .priority(Thread.NORM_PRIORITY)
                .inheritInheritableThreadLocals(false)
                .unstarted(action);
        thread.setContextClassLoader(Daemons.class.getClassLoader());
        return thread;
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
                Log.failed("A step of the provider's thread", failure);
            }
        } catch (Throwable _) {
            // Even loading a class or a string constant can fail while the heap is full.
        }
    }
}
