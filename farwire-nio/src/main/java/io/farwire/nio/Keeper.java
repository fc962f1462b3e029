package io.farwire.nio;

import io.farwire.WaitPolicy;
import io.farwire.internal.config.Config;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.loop.Deadlines;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.loop.Poller;
import io.farwire.internal.loop.Rota;
import io.farwire.internal.loop.Signal;
import io.farwire.internal.loop.Timer;
import io.farwire.internal.node.FarwireNode;
import io.farwire.internal.node.HostedLoop;
import io.farwire.internal.node.RealPlatform;
import io.farwire.internal.os.Pollers;
import io.farwire.internal.tcp.LocalMeeting;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The provider's one thread, which stands in for the kernel. It answers the side doors, sets connections up, and drives
 * each one's loop for as long as the program does not.
 */
final class Keeper {
    /** A loop that the program has left alone for this long is taken over. */
    static final long NEGLECT_NANOS = 2_000_000;

    /** Each visit takes a core from the program, so those to a loop that stays in use grow this far apart. */
    private static final long LONGEST_NEGLECT_NANOS = 16_000_000;

    final EventLoop loop;
    final FarwireNode node;
    final Meeting localMeeting;

    private final Rota rota = new Rota();

    private Keeper(Config config) {
        loop = new EventLoop(Pollers.open(true), System::nanoTime, WaitPolicy.SLEEP, Duration.ZERO);
        node = new FarwireNode(config, new RealPlatform(config));
        localMeeting = new LocalMeeting(node.context());
    }

    static Keeper start(Config config) throws IOException {
        try {
            Keeper keeper = new Keeper(config);
            Thread.ofPlatform()
                    .name("farwire-nio")
                    .daemon()
                    .inheritInheritableThreadLocals(false)
                    .start(keeper::run);
            return keeper;
        } catch (UncheckedIOException failure) {
            throw failure.getCause();
        }
    }

    private void run() {
        while (!loop.isClosed()) {
            loop.poll(Deadlines.FOREVER_NANOS);
            Thread.interrupted();
        }
    }

    /** Runs a task on this thread, and waits for it. The keeper itself never waits for the program. */
    void runAndWait(Runnable task) {
        CompletableFuture.runAsync(task, loop::submit).join();
    }

    /** A loop for one connection, which is kept until it has been retired. Any thread. */
    SharedLoop newLoop(Watchers watchers) throws IOException {
        try {
            HostedLoop hosted = new HostedLoop(node);
            hosted.events().join(rota);
            Ward ward = new Ward(hosted, watchers);
            ward.call.raise();
            return ward.shared;
        } catch (UncheckedIOException failure) {
            throw failure.getCause();
        }
    }

    /** Looks after one loop: by its descriptor and its next timer while nobody else does, and otherwise by the clock. */
    private final class Ward {
        final Signal call = new Signal(loop, this::answer);
        final SharedLoop shared;
        private final Timer nextVisit = new Timer(loop, this::visit);
        private Poller.@Nullable Watch watch;
        private long patienceNanos = NEGLECT_NANOS;
        private boolean freed;

        Ward(HostedLoop hosted, Watchers watchers) {
            shared = new SharedLoop(hosted, watchers, call::raise);
        }

        private void answer() {
            patienceNanos = NEGLECT_NANOS;
            visit();
        }

        private void visit() {
            if (freed) {
                return;
            }
            long nanos = shared.tend();
            if (nanos == SharedLoop.FINISHED) {
                freed = true;
                stopWatching();
                nextVisit.cancel();
                shared.free();
            } else if (nanos == SharedLoop.IN_USE) {
                stopWatching();
                nextVisit.start(patienceNanos);
                patienceNanos = Math.min(patienceNanos + patienceNanos / 4, LONGEST_NEGLECT_NANOS);
            } else {
                patienceNanos = NEGLECT_NANOS;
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
