package io.farwire.nio;

import io.farwire.WaitPolicy;
import io.farwire.internal.node.FarwireNode;
import io.farwire.internal.node.HostedLoop;
import io.farwire.internal.node.RealPlatform;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Poller;
import io.farwire.internal.runtime.loop.SharedFdOwnership;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.runtime.os.Pollers;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.tcp.UnixBootstrap;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The provider's main thread, which stands in for the kernel. It answers the upgrade listeners, sets connections up, and drives
 * each one's loop for as long as the program does not.
 */
final class ProgressThread {
    /** A loop that the program has left alone for this long is taken over. */
    static final long NEGLECT_NANOS = 2_000_000;

    /** Each visit takes a core from the program, so those to a loop that stays in use grow this far apart. */
    private static final long LONGEST_NEGLECT_NANOS = 16_000_000;

    /** A loop has an epoll set and an eventfd, and its link has two more. One more is for a socket not yet accepted. */
    private static final int DESCRIPTORS_PER_LOOP = 5;

    final EventLoop loop;
    final FarwireNode node;
    final Bootstrap localBootstrap;

    private final SharedFdOwnership rota = new SharedFdOwnership();
    private final DescriptorBudget budget;

    private ProgressThread(Config config, EventLoop loop, DescriptorBudget budget) {
        this.loop = loop;
        this.budget = budget;
        node = new FarwireNode(config, new RealPlatform(config));
        localBootstrap = new UnixBootstrap(node.context());
    }

    static ProgressThread start(Config config, DescriptorBudget budget) throws IOException {
        Poller poller;
        try {
            poller = Pollers.open(true);
        } catch (UncheckedIOException failure) {
            throw failure.getCause();
        }
        try {
            EventLoop loop = new EventLoop(poller, System::nanoTime, WaitPolicy.SLEEP, Duration.ZERO);
            ProgressThread keeper = new ProgressThread(config, loop, budget);
            Daemons.repeat("farwire-nio", () -> loop.poll(Deadlines.FOREVER_NANOS));
            return keeper;
        } catch (RuntimeException | Error failure) {
            poller.close();
            throw new IOException("The provider's thread could not start: " + failure, failure);
        }
    }

    /** Runs a task on this thread, and waits for it. The progress thread itself never waits for the program. */
    void runAndWait(Runnable task) {
        CompletableFuture.runAsync(task, loop::submit).join();
    }

    /**
     * A loop for one connection, which is kept until it has been retired. Any thread.
     *
     * @throws IOException if the process cannot spare the descriptors
     */
    SharedLoop newLoop(Registrations watchers) throws IOException {
        DescriptorBudget.Lease lease = budget.require(DESCRIPTORS_PER_LOOP);
        boolean made = false;
        try {
            HostedLoop hosted = new HostedLoop(node);
            hosted.events().shareDescriptors(rota);
            Ward ward = new Ward(hosted, watchers, lease);
            ward.call.raise();
            made = true;
            return ward.shared;
        } catch (UncheckedIOException failure) {
            throw failure.getCause();
        } finally {
            if (!made) {
                lease.close();
            }
        }
    }

    /** Looks after one loop: by its descriptor and its next timer while nobody else does, and otherwise by the clock. */
    private final class Ward {
        final CoalescingTask call = new CoalescingTask(loop, this::answer);
        final SharedLoop shared;
        private final Timer nextVisit = new Timer(loop, this::visit);
        private Poller.@Nullable Watch watch;
        private long timeoutNanos = NEGLECT_NANOS;
        private boolean freed;

        Ward(HostedLoop hosted, Registrations watchers, DescriptorBudget.Lease lease) {
            shared = new SharedLoop(hosted, watchers, lease, call::raise);
        }

        private void answer() {
            timeoutNanos = NEGLECT_NANOS;
            visit();
        }

        private void visit() {
            if (freed) {
                return;
            }
            try {
                tend();
            } catch (RuntimeException | Error failure) {
                // Nothing else would bring the progress thread back to this loop.
                nextVisit.start(LONGEST_NEGLECT_NANOS);
                throw failure;
            }
        }

        private void tend() {
            long nanos = shared.tend();
            if (nanos == SharedLoop.FINISHED) {
                freed = true;
                stopWatching();
                nextVisit.cancel();
                shared.free();
            } else if (nanos == SharedLoop.IN_USE) {
                stopWatching();
                nextVisit.start(timeoutNanos);
                timeoutNanos = Math.min(timeoutNanos + timeoutNanos / 4, LONGEST_NEGLECT_NANOS);
            } else {
                timeoutNanos = NEGLECT_NANOS;
                nextVisit.start(startWatching() ? nanos : NEGLECT_NANOS);
            }
        }

        private boolean startWatching() {
            try {
                watch = watch != null ? watch : loop.poller().watch(shared.descriptor(), this::visit);
                return true;
            } catch (UncheckedIOException _) {
                return false;
            }
        }

        private void stopWatching() {
            if (watch != null) {
                watch.close();
                watch = null;
            }
        }
    }
}
