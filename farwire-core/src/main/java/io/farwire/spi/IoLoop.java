package io.farwire.spi;

import java.io.IOException;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * An event loop: tasks from other threads, sources that are polled while they are busy, descriptors and timers. One
 * thread at a time owns it, and only that may call the methods that do not say otherwise.
 */
public interface IoLoop extends AutoCloseable {
    /** A timeout that never passes, and that can be added to a time without overflow. */
    long FOREVER_NANOS = Long.MAX_VALUE / 4;

    /** The event that a descriptor is readable. The events have the bits of {@code poll}. */
    int IN = 1;

    /** The event that a descriptor is writable. */
    int OUT = 4;

    /** An error or a hang-up, which is reported whether or not it is wanted. */
    int ERROR_OR_HANGUP = 8 | 16;

    /** A reusable task. Raises coalesce, and allocate nothing. Any thread may use it. */
    interface Signal {
        /** The action will start after this call, unless the loop has closed. */
        void raise();

        /** As {@link #raise}, but it does not wake the loop. Returns false if the loop is asleep. */
        boolean raiseQuietly();
    }

    /** A reusable timer. */
    interface Alarm {
        /** Sets it, replacing any earlier setting. */
        void start(long delayNanos);

        /** Whether it is set. */
        boolean isRunning();

        /** Does nothing unless it is set. */
        void cancel();
    }

    /** A descriptor's registration. Its events are level-triggered. */
    interface Interest {
        /** Changes the events to report. */
        void want(int events);

        /** Takes the descriptor out of the kernel's set, so that it may be closed before {@link #close()}. Any thread. */
        default void detach() {}

        /** Its callback never runs afterwards, not even later in the same poll. */
        void close();
    }

    /**
     * An adapter's own input, which it can poll without the kernel's help. A source is either hot, and polled in every
     * iteration, or armed, and costs nothing until it is {@linkplain #newPolling made hot} again.
     */
    interface Source {
        /** Does a bounded amount of work, and returns how much. */
        int poll();

        /** Asks to be signalled for the next input, then looks once more. Returns false, and stays hot, if that found work. */
        boolean arm();
    }

    /** Switches a source. */
    interface Polling {
        /** Makes it hot. */
        void start();

        /** Stops polling it, without arming it. */
        void stop();
    }

    /** The action runs on the loop. Any thread. */
    Signal newSignal(Runnable action);

    /** The action runs on the loop. Any thread. */
    Alarm newAlarm(Runnable action);

    /** Reports a descriptor's events until the result is closed. */
    Interest register(int descriptor, int events, IntConsumer onReady) throws IOException;

    /** The source starts armed. Any thread. */
    Polling newPolling(Source source);

    /** Queues a task, whose number the caller bounds. Returns false if the loop has closed. Any thread. */
    boolean submit(Runnable task);

    /** One iteration, without waiting. Returns how much work there was. */
    int poll();

    /** Iterates until there is work or the time is up. */
    int poll(long timeoutNanos);

    /** One iteration that starts with the kernel, as after a sleep. Returns how much work there was. */
    int pollDescriptors();

    /** Runs every task that is queued now, and nothing else. */
    void runTasks();

    /** Starts what was sent on its way, unless an iteration is under way and will. */
    void flush();

    /** Ends the current or the next {@link #poll(long)}. Any thread. */
    void wakeup();

    /**
     * Prepares for a sleep that happens elsewhere: whatever comes next makes {@link #descriptor()} readable.
     *
     * @return how long the sleep may last, which is zero if there is work already
     */
    long prepareToPark();

    /** Readable while a poll would find something, so that another loop can watch this one. Any thread. */
    int descriptor();

    /** Makes {@link #descriptor()} readable, and so ends a sleep, but adds no work. Any thread. */
    void signalDescriptor();

    /** Whether the caller is the owner. Any thread. */
    boolean inLoop();

    /** Whether the caller is inside one of this loop's callbacks. Any thread. */
    boolean inCallback();

    /** The thread that drives the loop, or last did. Any thread. */
    @Nullable
    Thread owner();

    /** Makes the caller the owner. The thread before it must have left the loop for good. */
    void takeOver();

    /** Makes the caller the owner until {@link #giveBack()}, for threads that take turns under a lock of their own. */
    void borrow();

    /** Leaves the loop without an owner. */
    void giveBack();

    /** Runs every task that was accepted, then frees what the loop owns. */
    @Override
    void close();
}
