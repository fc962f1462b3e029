package io.farwire.nio.internal.selector;

import io.farwire.nio.internal.runtime.Daemons;
import io.farwire.nio.internal.runtime.DescriptorBudget;
import io.farwire.spi.SocketSettings;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A thread that waits on behalf of blocking calls which have no descriptors to wait with. It also looks regularly at how
 * many descriptors the process has left.
 */
public final class SharedPoller {
    private static final long CHECK_NANOS = 100_000_000;

    public final DescriptorBudget budget;

    private final ChannelPoller poller;
    private final Map<PollRegistration, ParkedWaiter> waiters = new ConcurrentHashMap<>();

    private long nextCheck = System.nanoTime();

    private SharedPoller(ChannelPoller poller) {
        this.poller = poller;
        budget = new DescriptorBudget(poller.descriptor());
    }

    public static SharedPoller start(SocketSettings config) throws IOException {
        // It is first needed when descriptors have run out, and loading a class from a folder takes one.
        var _ = ParkedWaiter.class;
        ChannelPoller poller = new ChannelPoller(config.with("wait", "sleep"));
        try {
            SharedPoller shared = new SharedPoller(poller);
            Daemons.repeat("farwire-nio-poller", shared::poll);
            return shared;
        } catch (RuntimeException | Error failure) {
            poller.close();
            throw failure;
        }
    }

    private void poll() throws IOException {
        if (System.nanoTime() - nextCheck >= 0) {
            nextCheck = System.nanoTime() + CHECK_NANOS;
            budget.check();
        }

        List<PollRegistration> found = poller.await(nextCheck - System.nanoTime());
        for (int i = 0; i < found.size(); i++) {
            PollRegistration registration = found.get(i);
            // Readiness is level-triggered, so it would be found again until the waiter has acted on it.
            registration.want(0);
            ParkedWaiter waiter = waiters.get(registration);
            if (waiter != null) {
                waiter.wake();
            }
        }
    }

    /** Any thread. */
    public Waiter newWaiter(Registrations registrations) {
        ParkedWaiter waiter = new ParkedWaiter(poller.watch(registrations, null));
        waiters.put(waiter.registration, waiter);
        return waiter;
    }

    private final class ParkedWaiter implements Waiter {
        final PollRegistration registration;
        private volatile @Nullable Thread thread;
        private volatile boolean woken;

        ParkedWaiter(PollRegistration registration) {
            this.registration = registration;
        }

        @Override
        public void await(int events, long nanos) {
            thread = Thread.currentThread();
            registration.want(events);
            registration.markPendingAndWake();
            if (!woken) {
                LockSupport.parkNanos(this, nanos);
            }
            woken = false;
            thread = null;
        }

        @Override
        public void wake() {
            woken = true;
            LockSupport.unpark(thread);
        }

        @Override
        public void close() {
            registration.cancel();
            waiters.remove(registration);
        }
    }
}
