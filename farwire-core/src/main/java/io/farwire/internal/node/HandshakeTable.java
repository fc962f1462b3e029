package io.farwire.internal.node;

import io.farwire.internal.transport.Bootstrap;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The unfinished handshakes of one listener, and their bound. A peer is an unauthenticated peer until it has proved the key and
 * passed the acceptor, and only unauthenticated peers are evicted. Any thread may use it.
 */
public final class HandshakeTable {
    /** Only the oldest are looked at, so that making space costs the same however high the limit is. */
    private static final int UNAUTHENTICATED_PEERS_COMPARED = 256;

    /** One handshake. */
    public static final class Entry {
        private final Optional<InetAddress> host;
        private final Runnable onEvicted;
        private boolean accepted;

        /** @param onEvicted runs at most once, under the table's lock, and must neither block nor throw */
        public Entry(@Nullable InetAddress host, Runnable onEvicted) {
            this.host = Optional.ofNullable(host);
            this.onEvicted = onEvicted;
        }
    }

    private final int limit;
    /** Oldest first. */
    private final SequencedSet<Entry> unauthenticatedPeers = new LinkedHashSet<>();

    private int accepted;

    public HandshakeTable(int limit) {
        this.limit = limit;
    }

    /** The table of an endpoint that is not yet open. */
    static HandshakeTable of(Bootstrap.ServerEndpoint endpoint, int maxHandshakes) {
        HandshakeTable table = new HandshakeTable(Math.min(maxHandshakes, endpoint.maxHandshakes()));
        endpoint.whenOutOfDescriptors(table::evictOlderHalf);
        return table;
    }

    /** Adds an unauthenticated peer, evicting another at the limit. Returns false if accepted peers have every place. */
    public synchronized boolean add(Entry entry) {
        if (accepted >= limit) {
            return false;
        }
        if (accepted + unauthenticatedPeers.size() >= limit) {
            evict(oldestOfBusiestHost());
        }
        return unauthenticatedPeers.add(entry);
    }

    /**
     * How far an unauthenticated peer has come does not count, since anyone can come that far. So a flood pushes out its own
     * sockets, and a client on the flood's own host has until the rest of the places have changed hands.
     */
    private Entry oldestOfBusiestHost() {
        return unauthenticatedPeers.stream()
                .limit(UNAUTHENTICATED_PEERS_COMPARED)
                .collect(Collectors.groupingBy(entry -> entry.host, LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .max(Comparator.comparingInt(List::size))
                .orElseThrow()
                .getFirst();
    }

    public synchronized boolean isUnauthenticated(Entry entry) {
        return unauthenticatedPeers.contains(entry);
    }

    /** Keeps an unauthenticated peer's place until it is removed. Returns false if it has been evicted. */
    public synchronized boolean accept(Entry entry) {
        if (!unauthenticatedPeers.remove(entry)) {
            return false;
        }
        entry.accepted = true;
        accepted++;
        return true;
    }

    /** Does nothing if the entry is not in the table. */
    public synchronized void remove(Entry entry) {
        unauthenticatedPeers.remove(entry);
        if (entry.accepted) {
            entry.accepted = false;
            accepted--;
        }
    }

    /** For when descriptors have run out short of the limit. Returns whether there was any unauthenticated peer to evict. */
    public synchronized boolean evictOlderHalf() {
        int count = Math.ceilDiv(unauthenticatedPeers.size(), 2);
        for (int i = 0; i < count; i++) {
            evict(unauthenticatedPeers.getFirst());
        }
        return count > 0;
    }

    public synchronized void evictUnauthenticatedPeers() {
        while (!unauthenticatedPeers.isEmpty()) {
            evict(unauthenticatedPeers.getFirst());
        }
    }

    private void evict(Entry entry) {
        unauthenticatedPeers.remove(entry);
        entry.onEvicted.run();
    }
}
