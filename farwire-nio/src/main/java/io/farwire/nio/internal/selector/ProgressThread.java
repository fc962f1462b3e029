package io.farwire.nio.internal.selector;

import io.farwire.nio.internal.runtime.Daemons;
import io.farwire.nio.internal.runtime.DescriptorBudget;
import io.farwire.spi.Adapters;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.HostedNode;
import io.farwire.spi.IoLoop;
import io.farwire.spi.SocketSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The provider's main thread, which stands in for the kernel. It answers the upgrade listeners, sets connections up, and drives
 * each loop for as long as the program does not.
 */
public final class ProgressThread {
    /** A loop that the program has left alone for this long is taken over. */
    static final long TAKEOVER_NANOS = 2_000_000;

    /** Each check takes a core from the program, so those of a loop that stays in use grow this far apart. */
    private static final long LONGEST_TAKEOVER_NANOS = 16_000_000;

    public final IoLoop loop;
    public final HostedNode node;

    private final LoopPool pool;

    private ProgressThread(SocketSettings config, IoLoop loop, SharedPoller poller) {
        this.loop = loop;
        node = Adapters.openNode(config, null);
        pool = new LoopPool(node.loops(), this::newLoop, poller);
    }

    public static ProgressThread start(SocketSettings config, SharedPoller poller) throws IOException {
        IoLoop loop = Adapters.openLoop();
        try {
            ProgressThread progressThread = new ProgressThread(config, loop, poller);
            Daemons.repeat("farwire-nio", () -> loop.poll(IoLoop.FOREVER_NANOS));
            return progressThread;
        } catch (RuntimeException | Error failure) {
            loop.close();
            throw new IOException("The provider's thread could not start: " + failure, failure);
        }
    }

    /** Runs a task on this thread, and waits for it. The progress thread itself never waits for the program. */
    public void runAndWait(Runnable task) {
        CompletableFuture.runAsync(task, loop::submit).join();
    }

    /**
     * A place on a loop, for one connection, which is kept until it is closed. Any thread.
     *
     * @throws IOException if the process cannot spare the descriptors
     */
    public LoopMember joinLoop(Registrations registrations) throws IOException {
        return pool.join(registrations);
    }

    private SharedLoop newLoop(DescriptorBudget.Lease lease) throws IOException {
        try {
            return new Takeover(node.newLoop(true), lease).shared;
        } catch (UncheckedIOException failure) {
            throw failure.getCause();
        }
    }

    /** Looks after one loop: by its descriptor and its next timer while nobody else does, and otherwise by the clock. */
    private final class Takeover {
        final SharedLoop shared;
        private final IoLoop.Signal wake = loop.newSignal(this::onWake);
        private final IoLoop.Alarm nextCheck = loop.newAlarm(this::check);
        private IoLoop.@Nullable Interest watch;
        private long timeoutNanos = TAKEOVER_NANOS;
        private boolean freed;

        Takeover(HostedLoop hosted, DescriptorBudget.Lease lease) {
            shared = new SharedLoop(hosted, new Registrations(), lease, wake::raise);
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
                if (watch != null) {
                    watch.close();
                }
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
                watch = watch != null ? watch : loop.register(shared.descriptor(), IoLoop.IN, _ -> check());
                watch.want(IoLoop.IN);
                return true;
            } catch (IOException _) {
                return false;
            }
        }

        /** It stays registered, since the kernel walks all of a loop's descriptors each time that its epoll set is added to another. */
        private void stopWatching() {
            if (watch != null) {
                watch.want(0);
            }
        }
    }
}
