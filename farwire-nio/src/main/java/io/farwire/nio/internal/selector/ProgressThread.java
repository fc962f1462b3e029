package io.farwire.nio.internal.selector;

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
import io.farwire.nio.internal.runtime.Daemons;
import io.farwire.nio.internal.runtime.DescriptorBudget;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The provider's main thread, which stands in for the kernel. It answers the upgrade listeners, sets connections up, and drives
 * each one's loop for as long as the program does not.
 */
public final class ProgressThread {
    /** A loop that the program has left alone for this long is taken over. */
    static final long TAKEOVER_NANOS = 2_000_000;

    /** Each check takes a core from the program, so those of a loop that stays in use grow this far apart. */
    private static final long LONGEST_TAKEOVER_NANOS = 16_000_000;

    /** A loop has an epoll set and an eventfd, and its link has two more. One more is for a socket not yet accepted. */
    private static final int DESCRIPTORS_PER_LOOP = 5;

    public final EventLoop loop;
    public final FarwireNode node;
    public final Bootstrap localBootstrap;

    private final SharedFdOwnership sharedDescriptors = new SharedFdOwnership();
    private final DescriptorBudget budget;

    private ProgressThread(Config config, EventLoop loop, DescriptorBudget budget) {
        this.loop = loop;
        this.budget = budget;
        node = new FarwireNode(config, new RealPlatform(config));
        localBootstrap = new UnixBootstrap(node.context());
    }

    public static ProgressThread start(Config config, DescriptorBudget budget) throws IOException {
        Poller poller;
        try {
            poller = Pollers.open(true);
        } catch (UncheckedIOException failure) {
            throw failure.getCause();
        }
        try {
            EventLoop loop = new EventLoop(poller, System::nanoTime, WaitPolicy.SLEEP, Duration.ZERO);
            ProgressThread progressThread = new ProgressThread(config, loop, budget);
            Daemons.repeat("farwire-nio", () -> loop.poll(Deadlines.FOREVER_NANOS));
            return progressThread;
        } catch (RuntimeException | Error failure) {
            poller.close();
            throw new IOException("The provider's thread could not start: " + failure, failure);
        }
    }

    /** Runs a task on this thread, and waits for it. The progress thread itself never waits for the program. */
    public void runAndWait(Runnable task) {
        CompletableFuture.runAsync(task, loop::submit).join();
    }

    /**
     * A loop for one connection, which is kept until it has been retired. Any thread.
     *
     * @throws IOException if the process cannot spare the descriptors
     */
    public SharedLoop newLoop(Registrations registrations) throws IOException {
        DescriptorBudget.Lease lease = budget.require(DESCRIPTORS_PER_LOOP);
        boolean made = false;
        try {
            HostedLoop hosted = new HostedLoop(node);
            hosted.events().shareDescriptors(sharedDescriptors);
            LoopWatch watch = new LoopWatch(hosted, registrations, lease);
            watch.wake.raise();
            made = true;
            return watch.shared;
        } catch (UncheckedIOException failure) {
            throw failure.getCause();
        } finally {
            if (!made) {
                lease.close();
            }
        }
    }

    /** Looks after one loop: by its descriptor and its next timer while nobody else does, and otherwise by the clock. */
    private final class LoopWatch {
        final CoalescingTask wake = new CoalescingTask(loop, this::onWake);
        final SharedLoop shared;
        private final Timer nextCheck = new Timer(loop, this::check);
        private Poller.@Nullable Watch watch;
        private long timeoutNanos = TAKEOVER_NANOS;
        private boolean freed;

        LoopWatch(HostedLoop hosted, Registrations registrations, DescriptorBudget.Lease lease) {
            shared = new SharedLoop(hosted, registrations, lease, wake::raise);
        }

        private void onWake() {
            timeoutNanos = TAKEOVER_NANOS;
            check();
        }

        private void check() {
            if (freed) {
                return;
            }
            try {
                takeOverOrWait();
            } catch (RuntimeException | Error failure) {
                // Nothing else would bring the progress thread back to this loop.
                nextCheck.start(LONGEST_TAKEOVER_NANOS);
                throw failure;
            }
        }

        private void takeOverOrWait() {
            long nanos = shared.takeOverIfIdle();
            if (nanos == SharedLoop.FINISHED) {
                freed = true;
                stopWatching();
                nextCheck.cancel();
                shared.free();
            } else if (nanos == SharedLoop.IN_USE) {
                stopWatching();
                nextCheck.start(timeoutNanos);
                timeoutNanos = Math.min(timeoutNanos + timeoutNanos / 4, LONGEST_TAKEOVER_NANOS);
            } else {
                timeoutNanos = TAKEOVER_NANOS;
                nextCheck.start(startWatching() ? nanos : TAKEOVER_NANOS);
            }
        }

        private boolean startWatching() {
            try {
                watch = watch != null ? watch : loop.poller().watch(shared.descriptor(), this::check);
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
