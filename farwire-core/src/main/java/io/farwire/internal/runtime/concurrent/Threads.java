package io.farwire.internal.runtime.concurrent;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import java.io.UncheckedIOException;
import java.time.Duration;

/** Makes a node's threads. They outlive whoever happens to start them, so they inherit nothing that could keep it. */
public final class Threads {
    private Threads() {}

    /** A thread that is only compared with others. It keeps no class loader alive. */
    public static Thread unstarted() {
        Thread thread = daemon("farwire-unstarted", () -> {});
        thread.setContextClassLoader(null);
        return thread;
    }

    public static Thread daemon(String name, Runnable work) {
        return detached(new Thread(rootGroup(), work, name, 0, false), true);
    }

    /** The thread of a node's loop of this number. It keeps the JVM alive, and has a {@linkplain Shards shard} of its own. */
    public static Thread loop(int number, Runnable work) {
        return detached(new Shards.LoopThread(rootGroup(), work, number), false);
    }

    @SuppressWarnings("ThreadPriorityCheck") // It only undoes the starter's choice.
    private static Thread detached(Thread thread, boolean daemon) {
        thread.setDaemon(daemon);
        thread.setPriority(Thread.NORM_PRIORITY);
        thread.setContextClassLoader(Threads.class.getClassLoader());
        return thread;
    }

    private static ThreadGroup rootGroup() {
        ThreadGroup group = Thread.currentThread().getThreadGroup();
        while (group.getParent() != null) {
            group = group.getParent();
        }
        return group;
    }

    /** The JVM reports the host's limit on threads as an {@link OutOfMemoryError}. */
    public static UncheckedIOException couldNotStart(OutOfMemoryError cause) {
        String message = "Could not start a thread for an event loop: " + cause.getMessage()
                + ". Check 'ulimit -u', the container's pids limit, and memory.";
        return new UncheckedIOException(message, new FarwireException(Code.LOCAL_ERROR, message, cause));
    }

    /** Waits for a thread that has been told to end, unless it is the caller. An interrupt is kept for the caller. */
    public static void join(Thread thread, Duration timeout) {
        try {
            if (thread.isAlive() && !thread.equals(Thread.currentThread())) {
                thread.join(timeout);
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }
}
