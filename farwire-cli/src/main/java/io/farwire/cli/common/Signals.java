package io.farwire.cli.common;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.ExitCode;

/** Turns SIGTERM and SIGINT into a request to stop, so that a server cleans up and chooses its own exit status. */
public final class Signals {
    private static final long GRACE_SECONDS = 30;

    /** A server's whole life. */
    @FunctionalInterface
    public interface Body {
        /** Serves until {@code stop} completes, and returns the exit status. */
        int run(CompletableFuture<Void> stop) throws IOException, InterruptedException;
    }

    private Signals() {}

    /** Runs {@code body}. After a signal, the JVM ends as soon as it has returned. */
    public static int runStoppably(Body body) throws IOException, InterruptedException {
        var stop = new CompletableFuture<Void>();
        var status = new CompletableFuture<Integer>();
        Thread hook = Thread.ofPlatform().name("farwire-stop").unstarted(() -> {
            var bounded = status.completeOnTimeout(ExitCode.SOFTWARE, GRACE_SECONDS, TimeUnit.SECONDS);
            stop.complete(null);
            Runtime.getRuntime().halt(bounded.join());
        });
        Runtime.getRuntime().addShutdownHook(hook);
        try {
            status.complete(body.run(stop));
            return status.join();
        } finally {
            status.complete(ExitCode.SOFTWARE);
            // If it is too late, the hook ends the JVM.
            var _ = tryRemove(hook);
        }
    }

    /** Waits so long for a signal, and returns whether the JVM has begun to end. */
    public static boolean arriveWithin(Duration span) throws InterruptedException {
        Thread.sleep(span);
        return !tryRemove(Thread.ofPlatform().unstarted(() -> {}));
    }

    /** Returns false once the JVM has begun to end, whether or not this is one of its hooks. */
    private static boolean tryRemove(Thread hook) {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
            return true;
        } catch (IllegalStateException alreadyRunning) {
            return false;
        }
    }
}
