package io.farwire.internal.runtime.stats;

import io.farwire.Connection;
import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.PathStats;
import io.farwire.Stats;
import io.farwire.Transport;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What has lately happened to a node's connections. Any thread may use it. With no heap left, it drops the entry. */
public final class History {
    /** For each kind, so that a flood of closes cannot push a failover out. */
    private static final int KEPT = 16;

    public enum Kind {
        FALLBACK,
        PATH_FAILED,
        PATH_ADDED,
        CLOSE,
        REFUSAL
    }

    /**
     * One event. It holds only text, since an exception would keep the application's classes alive.
     *
     * @param subject the transport or path that it is about, or empty
     * @param cause the name of a {@link Fallback.Reason} or a {@link FarwireException.Code}, or empty
     */
    public record Entry(
            long number,
            Instant time,
            Kind kind,
            InetSocketAddress peer,
            String subject,
            String cause,
            String detail) {}

    private final Map<Kind, Deque<Entry>> entries = new EnumMap<>(Kind.class);
    private final Map<FarwireException.Code, Long> closes = new EnumMap<>(FarwireException.Code.class);
    private long count;

    /** Shared memory and RDMA each pass the other over, so only a connection on TCP has fallen back. */
    public void opened(Connection connection) {
        if (connection.transport() == Transport.TCP) {
            for (Fallback fallback : connection.fallbacks()) {
                if (fallback.reason() != Fallback.Reason.DIFFERENT_HOST) {
                    add(
                            Kind.FALLBACK,
                            connection.remoteAddress(),
                            fallback.transport(),
                            fallback.reason(),
                            fallback.detail());
                }
            }
        }
    }

    /** An adapter has left a socket on the kernel's TCP. */
    public void leftOnTcp(InetSocketAddress peer, String reason) {
        add(Kind.FALLBACK, peer, null, null, reason);
    }

    /** A path has failed, or with null has been added. */
    public void pathChanged(Connection connection, PathStats path, @Nullable FarwireException failure) {
        if (failure == null) {
            add(Kind.PATH_ADDED, connection.remoteAddress(), path, null, "");
        } else {
            add(Kind.PATH_FAILED, connection.remoteAddress(), path, failure.code(), failure.getMessage());
        }
    }

    public void refused(InetSocketAddress peer, FarwireException why) {
        add(Kind.REFUSAL, peer, null, why.code(), why.getMessage());
    }

    public synchronized void closed(Connection connection, FarwireException cause) {
        closes.put(cause.code(), closes.getOrDefault(cause.code(), 0L) + 1);
        add(Kind.CLOSE, connection.remoteAddress(), connection.transport(), cause.code(), cause.getMessage());
    }

    private synchronized void add(
            Kind kind, InetSocketAddress peer, @Nullable Object subject, @Nullable Enum<?> cause, String detail) {
        try {
            Entry entry = new Entry(
                    count++,
                    Instant.now(),
                    kind,
                    peer,
                    Objects.toString(subject, ""),
                    cause == null ? "" : cause.name(),
                    detail);
            Deque<Entry> ofKind = entries.computeIfAbsent(kind, _ -> new ArrayDeque<>(KEPT));
            if (ofKind.size() == KEPT) {
                ofKind.removeFirst();
            }
            ofKind.add(entry);
        } catch (OutOfMemoryError _) {
            // The connection matters more than its record.
        }
    }

    /** Oldest first. */
    public synchronized List<Entry> entries() {
        return entries.values().stream()
                .flatMap(Deque::stream)
                .sorted(Comparator.comparingLong(Entry::number))
                .toList();
    }

    /** As {@link Stats#closes()}. */
    public synchronized Map<FarwireException.Code, Long> closes() {
        return new EnumMap<>(closes);
    }
}
