package io.farwire.nio.internal.upgrade;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The addresses where no upgrade listener was found lately, so that the next connects do not wait for one. Any thread. */
public final class NegativeCache {
    /** A refusal costs a round trip, so a server that has just moved to Farwire is soon found. */
    static final Duration AFTER_REFUSAL = Duration.ofSeconds(10);

    /** On this host it costs little, but each attempt binds a port, and a stream of connects could use them up. */
    static final Duration AFTER_LOCAL_REFUSAL = Duration.ofSeconds(1);

    /** Silence costs a whole {@code upgrade-timeout}. */
    static final Duration AFTER_SILENCE = Duration.ofMinutes(5);

    public static final int MAX_ADDRESSES = 4096;

    private record Absence(String reason, long until) {}

    private final LinkedHashMap<InetSocketAddress, Absence> negativeCache = new LinkedHashMap<>();
    private final LongSupplier clock;

    public NegativeCache(LongSupplier clock) {
        this.clock = clock;
    }

    public synchronized void note(InetSocketAddress address, String reason, Duration span) {
        negativeCache.putLast(address, new Absence(reason, clock.getAsLong() + span.toNanos()));
        if (negativeCache.size() > MAX_ADDRESSES) {
            negativeCache.pollFirstEntry();
        }
    }

    public synchronized void forget(InetSocketAddress address) {
        negativeCache.remove(address);
    }

    /** Why there is no point in trying, or null. */
    public synchronized @Nullable String reason(InetSocketAddress address) {
        Absence negativeEntry = negativeCache.get(address);
        return negativeEntry != null && negativeEntry.until - clock.getAsLong() > 0 ? negativeEntry.reason : null;
    }
}
