package io.farwire.nio;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The addresses where no upgrade listener was found lately, so that the next connects do not wait for one. Any thread. */
final class NegativeCache {
    /** A refusal costs a round trip, so a server that has just moved to Farwire is soon found. */
    static final Duration AFTER_REFUSAL = Duration.ofSeconds(10);

    /** On this host it costs little, but a knock binds a port, and a stream of connects could use them up. */
    static final Duration AFTER_LOCAL_REFUSAL = Duration.ofSeconds(1);

    /** Silence costs a whole {@code upgrade-timeout}. */
    static final Duration AFTER_SILENCE = Duration.ofMinutes(5);

    static final int MAX_ADDRESSES = 4096;

    private record Absence(String reason, long until) {}

    private final LinkedHashMap<InetSocketAddress, Absence> absences = new LinkedHashMap<>();
    private final LongSupplier clock;

    NegativeCache(LongSupplier clock) {
        this.clock = clock;
    }

    synchronized void note(InetSocketAddress address, String reason, Duration span) {
        absences.putLast(address, new Absence(reason, clock.getAsLong() + span.toNanos()));
        if (absences.size() > MAX_ADDRESSES) {
            absences.pollFirstEntry();
        }
    }

    synchronized void forget(InetSocketAddress address) {
        absences.remove(address);
    }

    /** Why there is no point in knocking, or null. */
    synchronized @Nullable String reason(InetSocketAddress address) {
        Absence absence = absences.get(address);
        return absence != null && absence.until - clock.getAsLong() > 0 ? absence.reason : null;
    }
}
