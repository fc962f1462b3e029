package io.farwire.nio;

import io.farwire.Settings;
import io.farwire.nio.internal.runtime.Options;
import io.farwire.nio.internal.runtime.ProviderLog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * What the provider's races share. Their fixtures hold descriptors, so each race has one for all its samples, and its
 * two actors keep in step. They are in the provider's package because its classes are private to that.
 */
public final class Rounds {
    public static final Options OPTIONS =
            Options.of(Settings.builder().set("wait", "sleep").build(), "127.0.0.1", ProviderLog.WARN);

    /** A wait that lasts this long has missed its wake-up. */
    private static final long OVERSLEPT_NANOS = TimeUnit.SECONDS.toNanos(10);

    private static final int SPINS_BEFORE_YIELD = 1000;

    /** So that a broken protocol fails once, rather than sleeping through every sample. */
    private static volatile boolean anyOverslept;

    private final AtomicInteger arrived = new AtomicInteger();

    public interface Maker<T> {
        T make() throws IOException;
    }

    public interface Wait {
        /** Returns whether what it waits for has happened. */
        boolean await(long nanos) throws IOException;
    }

    public static <T> T make(Maker<T> maker) {
        try {
            return maker.make();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Returns once both actors have called it as often. */
    @SuppressWarnings("ThreadPriorityCheck") // The other actor may need this core.
    public void meet() {
        int both = (arrived.incrementAndGet() + 1) & ~1;
        for (int spins = 0; arrived.get() < both; spins++) {
            if (spins < SPINS_BEFORE_YIELD) {
                Thread.onSpinWait();
            } else {
                Thread.yield();
            }
        }
    }

    /** Repeats the wait until it succeeds, and returns whether that took until the deadline. */
    public static boolean oversleeps(Wait wait) {
        long deadline = System.nanoTime() + OVERSLEPT_NANOS;
        for (boolean done = false; !done && !anyOverslept; ) {
            done = make(() -> wait.await(deadline - System.nanoTime()));
            if (deadline - System.nanoTime() <= 0) {
                anyOverslept = true;
            }
        }
        return anyOverslept;
    }
}
