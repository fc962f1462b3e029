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
 * A thread that waits on behalf of blocking calls which have no descriptors to wait with, and watches the loops that too
 * many selectors wait for. It also looks regularly at how many descriptors the process has left.
 */
public final class SharedPoller {
    private static final long CHECK_NANOS = 100_000_000;

    public final DescriptorBudget budget;

    final ChannelPoller poller;

    private final SocketSettings config;
    private final Map<PollRegistration, ParkedWaiter> waiters = new ConcurrentHashMap<>();

    private long nextCheck = System.nanoTime();

    private SharedPoller(ChannelPoller poller, SocketSettings config) {
        this.config = config;
        this.poller = poller;
        budget = new DescriptorBudget(poller.descriptor());
    }

    public static SharedPoller start(SocketSettings config) throws IOException {
        // It is first needed when descriptors have run out, and loading a class from a folder takes one.
        var _ = ParkedWaiter.class;
        ChannelPoller poller = new ChannelPoller(config.with("wait", "sleep"));
        try {
            SharedPoller shared = new SharedPoller(poller, config);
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
        ParkedWaiter waiter = new ParkedWaiter(registrations);
        waiters.put(waiter.registration, waiter);
        waiter.registration.onOffer(waiter::wake);
        // The poller starts to watch the channel's loop.
        waiter.registration.markPendingAndWake();
        return waiter;
    }

    private final class ParkedWaiter implements Waiter {
        final PollRegistration registration;
        private final Registrations registrations;
        private final SpinPolicy spin = new SpinPolicy(config);
        private volatile @Nullable Thread thread;
        private volatile boolean woken;

        ParkedWaiter(Registrations registrations) {
            this.registrations = registrations;
            registration = poller.watch(registrations, null);
        }

        @Override
        public void await(int events, long nanos) {
            if (!spinFor(events, nanos)) {
                park(events, nanos);
            }
            woken = false;
        }

        private void park(int events, long nanos) {
            thread = Thread.currentThread();
            registration.want(events);
            // Whoever drives a loop offers its channels' events, so the poller need not wake to learn what is wanted.
            PollTarget target = registrations.target();
            boolean offered = target.awaitedLoop() != null && !registration.isAbandoned();
            if (!offered) {
                registration.markPendingAndWake();
            }
            if (!woken && !(offered && (target.events() & events) != 0)) {
                LockSupport.parkNanos(this, nanos);
            }
            if (offered) {
                registration.want(0);
            }
            thread = null;
        }

        /** Drives the channel's loop for a while, which spares a quick answer the hand-over. Returns whether the wait is over. */
        private boolean spinFor(int events, long nanos) {
            PollTarget target = registrations.target();
            PooledLoop awaited = target.awaitedLoop();
            if (awaited == null || registration.isAbandoned()) {
                return false;
            }
            long allowance = Math.min(spin.allowance(), nanos);
            if (allowance == 0) {
                return false;
            }
            for (long start = System.nanoTime(); System.nanoTime() - start < allowance; Thread.onSpinWait()) {
                var _ = awaited.loop().drive();
                if ((target.events() & events) != 0
                        || target.awaitedLoop() == null
                        || woken
                        || Thread.currentThread().isInterrupted()) {
                    spin.succeeded();
                    return true;
                }
            }
            spin.failed();
            return allowance == nanos;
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
