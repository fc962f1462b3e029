package io.farwire.internal.node;

import io.farwire.internal.config.Config;
import io.farwire.internal.config.Keys;
import io.farwire.internal.link.Meeting;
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
 * The unfinished handshakes of one listener, and their bound. A peer is a stranger until it has proved the key and
 * passed the acceptor, and only strangers are evicted. Any thread may use it.
 */
public final class HandshakeTable {
    /** Only the oldest are looked at, so that making room costs the same however high the limit is. */
    private static final int STRANGERS_COMPARED = 256;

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
    private final SequencedSet<Entry> strangers = new LinkedHashSet<>();

    private int accepted;

    public HandshakeTable(int limit) {
        this.limit = limit;
    }

    /** The table of a door that is not yet open. */
    static HandshakeTable of(Meeting.Door door, Config config) {
        HandshakeTable table = new HandshakeTable(Math.min(config.get(Keys.MAX_HANDSHAKES), door.maxHandshakes()));
        door.whenOutOfDescriptors(table::evictOlderHalf);
        return table;
    }

    /** Adds a stranger, evicting another at the limit. Returns false if accepted peers have every place. */
    public synchronized boolean add(Entry entry) {
        if (accepted >= limit) {
            return false;
        }
        if (accepted + strangers.size() >= limit) {
            evict(oldestOfBusiestHost());
        }
        return strangers.add(entry);
    }

    /**
     * How far a stranger has come does not count, since anyone can come that far. So a flood pushes out its own
     * sockets, and a client on the flood's own host has until the rest of the places have changed hands.
     */
    private Entry oldestOfBusiestHost() {
        return strangers.stream()
                .limit(STRANGERS_COMPARED)
                .collect(Collectors.groupingBy(entry -> entry.host, LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .max(Comparator.comparingInt(List::size))
                .orElseThrow()
                .getFirst();
    }

    public synchronized boolean isStranger(Entry entry) {
        return strangers.contains(entry);
    }

    /** Keeps a stranger's place until it is removed. Returns false if it has been evicted. */
    public synchronized boolean accept(Entry entry) {
        if (!strangers.remove(entry)) {
            return false;
        }
        entry.accepted = true;
        accepted++;
        return true;
    }

    /** Does nothing if the entry is not in the table. */
    public synchronized void remove(Entry entry) {
        strangers.remove(entry);
        if (entry.accepted) {
            entry.accepted = false;
            accepted--;
        }
    }

    /** For when descriptors have run out short of the limit. Returns whether there was any stranger to evict. */
    public synchronized boolean evictOlderHalf() {
        int count = Math.ceilDiv(strangers.size(), 2);
        for (int i = 0; i < count; i++) {
            evict(strangers.getFirst());
        }
        return count > 0;
    }

    public synchronized void evictStrangers() {
        while (!strangers.isEmpty()) {
            evict(strangers.getFirst());
        }
    }

    private void evict(Entry entry) {
        strangers.remove(entry);
        entry.onEvicted.run();
    }
}
