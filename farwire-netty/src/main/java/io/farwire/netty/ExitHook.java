package io.farwire.netty;

import io.farwire.spi.Adapters;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.IoLoop;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Holds the JVM's exit until the peers have what was written, as a kernel delivers a socket's buffer after its process
 * has gone. It closes nothing, since the program's own hooks may still be using their channels.
 */
final class ExitHook {
    private final Set<HostedLoop> loops = ConcurrentHashMap.newKeySet();
    private final Thread thread = Adapters.daemon("farwire-netty-exit", this::run);
    private final long timeoutNanos;

    ExitHook(Duration closeTimeout) {
        timeoutNanos = closeTimeout.toNanos();
        try {
            Runtime.getRuntime().addShutdownHook(thread);
        } catch (IllegalStateException exiting) {
            // A group that is started during the exit has to be shut down by whoever started it.
        }
    }

    void add(HostedLoop loop) {
        loops.add(loop);
    }

    void remove(HostedLoop loop) {
        loops.remove(loop);
    }

    void cancel() {
        try {
            Runtime.getRuntime().removeShutdownHook(thread);
        } catch (IllegalStateException exiting) {
            // It is running, and finds no loop left.
        }
    }

    private void run() {
        loops.stream()
                .collect(Collectors.toMap(host -> host, HostedLoop::whenConfirmed))
                .forEach(this::await);
    }

    private void await(HostedLoop host, CompletableFuture<List<Throwable>> confirmed) {
        IoLoop loop = host.events();
        try {
            if (isInExit(loop.owner())) {
                loop.takeOver();
                while (!confirmed.isDone()) {
                    var _ = loop.poll(timeoutNanos);
                }
            }
            if (!host.awaitWhilePolled(confirmed, timeoutNanos)) {
                Adapters.warn(
                        "The JVM exits while a handler blocks an event loop, so that loop's last writes may be lost.");
            } else {
                Losses.log("The JVM exits before a peer has everything.", confirmed.resultNow().stream());
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    /** A handler that has called {@code System.exit} never returns to its loop. */
    private static boolean isInExit(@Nullable Thread owner) {
        return owner != null
                && Arrays.stream(owner.getStackTrace())
                        .anyMatch(frame -> frame.getClassName().equals(Runtime.class.getName())
                                && frame.getMethodName().equals("exit"));
    }
}
