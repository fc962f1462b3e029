package io.farwire.nio.internal.selector;

import io.farwire.spi.Adapters;
import io.farwire.spi.IoLoop;
import io.farwire.spi.SocketSettings;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * One thread's wait for channels of every kind, beneath a selector or a blocking call. It runs a loop of the core's, in
 * which the kernel's channels are descriptors. Each loop that has upgraded ones is a source: hot while this thread drives
 * it, and otherwise armed, with its descriptor watched.
 */
public final class ChannelPoller {
    private static final long KERNEL_POLL_NANOS = 10_000;

    final LoopWatches loops = new LoopWatches(this);

    private final IoLoop loop;
    private final SpinPolicy spin;
    private final AtomicBoolean woken = new AtomicBoolean();
    private final List<PollRegistration> found = new ArrayList<>();
    private int hotSources;

    public ChannelPoller(SocketSettings config) throws IOException {
        spin = new SpinPolicy(config);
        loop = Adapters.openLoop();
    }

    /** Any thread. */
    public int descriptor() {
        return loop.descriptor();
    }

    /** Any thread. */
    public PollRegistration watch(Registrations registrations, @Nullable SelectionKey key) {
        PollRegistration registration = new PollRegistration(this, loop, registrations, key);
        registrations.add(registration);
        registration.markStale();
        return registration;
    }

    /** Ends the current or the next wait. Any thread. */
    public void wakeup() {
        if (!woken.getAndSet(true)) {
            loop.wakeup();
        }
    }

    /**
     * Waits until something is ready, there is a wake-up, the thread is interrupted or the time is up.
     *
     * @return the registrations with {@link PollRegistration#found} events, valid until the next wait
     */
    public List<PollRegistration> await(long timeoutNanos) throws IOException {
        for (int i = 0; i < found.size(); i++) {
            found.get(i).found = 0;
        }
        found.clear();
        loop.borrow();
        try {
            poll(System.nanoTime() + Math.min(timeoutNanos, IoLoop.FOREVER_NANOS));
        } finally {
            loop.giveBack();
        }
        if (woken.get()) {
            woken.set(false);
        }
        return found;
    }

    private void poll(long deadline) throws IOException {
        // Changes of interest reach the kernel before it is asked.
        loop.runTasks();
        if (hotSources > 0 || isOver(deadline)) {
            loop.pollDescriptors();
        }
        if (hotSources > 0 && !isOver(deadline)) {
            spin(deadline);
        }
        while (!isOver(deadline)) {
            sleep(deadline - System.nanoTime());
        }
    }

    private boolean isOver(long deadline) {
        return !found.isEmpty()
                || woken.get()
                || deadline - System.nanoTime() <= 0
                || Thread.currentThread().isInterrupted();
    }

    private void spin(long deadline) {
        long allowance = spin.allowance();
        if (allowance == 0) {
            return;
        }
        long start = System.nanoTime();
        for (long spent = 0, kernelPolls = 0;
                !isOver(deadline) && spent < allowance;
                spent = System.nanoTime() - start) {
            Thread.onSpinWait();
            if (spent / KERNEL_POLL_NANOS > kernelPolls) {
                kernelPolls = spent / KERNEL_POLL_NANOS;
                loop.pollDescriptors();
            } else {
                loop.poll();
            }
        }
        if (isOver(deadline)) {
            spin.succeeded();
        } else {
            spin.failed();
        }
    }

    private void sleep(long nanos) throws IOException {
        if (!Thread.currentThread().isVirtual()) {
            loop.poll(nanos);
            return;
        }
        if (nanos > 0 && loop.prepareToPark() > 0) {
            Parking.untilReadable(loop.descriptor(), nanos);
        }
        loop.pollDescriptors();
    }

    void report(PollRegistration registration, int events) {
        if (registration.found == 0 && events != 0) {
            found.add(registration);
        }
        registration.found |= events;
    }

    void countHot(int change) {
        hotSources += change;
    }

    /** Its registrations must have been cancelled. */
    void close() {
        loop.borrow();
        loops.close();
        loop.close();
    }
}
