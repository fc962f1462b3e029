package io.farwire.nio;

import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A thread that waits on behalf of blocking calls which have no descriptors to wait with. It also looks regularly at how
 * many descriptors the process has left.
 */
final class SharedPoller {
    private static final long CHECK_NANOS = 100_000_000;

    final DescriptorBudget budget;

    private final ChannelPoller lookout;
    private final Map<PollRegistration, ParkedWaiter> waiters = new ConcurrentHashMap<>();
    /** Each waiter comes here once, so the open channels bound it. */
    private final Queue<PollRegistration> closed = new ConcurrentLinkedQueue<>();

    private long nextCheck = System.nanoTime();

    private SharedPoller(ChannelPoller lookout) {
        this.lookout = lookout;
        budget = new DescriptorBudget(lookout.descriptor());
    }

    static SharedPoller start(Config config) throws IOException {
        ChannelPoller lookout = new ChannelPoller(config.with(AllSettings.WAIT, WaitPolicy.SLEEP));
        try {
            SharedPoller poller = new SharedPoller(lookout);
            Daemons.repeat("farwire-nio-poller", poller::poll);
            return poller;
        } catch (RuntimeException | Error failure) {
            lookout.close();
            throw failure;
        }
    }

    private void poll() throws IOException {
        if (System.nanoTime() - nextCheck >= 0) {
            nextCheck = System.nanoTime() + CHECK_NANOS;
            budget.check();
        }
        for (PollRegistration post; (post = closed.poll()) != null; ) {
            lookout.drop(post);
        }
        List<PollRegistration> found = lookout.await(nextCheck - System.nanoTime());
        for (int i = 0; i < found.size(); i++) {
            PollRegistration post = found.get(i);
            // Readiness is level-triggered, so it would be found again until the waiter has acted on it.
            post.want(0);
            ParkedWaiter waiter = waiters.get(post);
            if (waiter != null) {
                waiter.wake();
            }
        }
    }

    /** Any thread. */
    Waiter newWaiter(Registrations watchers) {
        ParkedWaiter waiter = new ParkedWaiter(lookout.watch(watchers, null));
        waiters.put(waiter.post, waiter);
        return waiter;
    }

    private final class ParkedWaiter implements Waiter {
        final PollRegistration post;
        private volatile @Nullable Thread thread;
        private volatile boolean woken;

        ParkedWaiter(PollRegistration post) {
            this.post = post;
        }

        @Override
        public void await(int events, long nanos) {
            thread = Thread.currentThread();
            post.want(events);
            post.summon();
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
            post.abandon();
            waiters.remove(post);
            closed.add(post);
        }
    }
}
