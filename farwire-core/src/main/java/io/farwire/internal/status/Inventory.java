package io.farwire.internal.status;

import io.farwire.Stats;
import io.farwire.internal.connection.ManagedConnection;
import io.farwire.internal.runtime.concurrent.StallWatch;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.stats.History;
import io.farwire.internal.transport.Bootstrap;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Everything that a node has open. Any thread may use it. */
public final class Inventory {
    record Listening(String address, Optional<String> failure) {}

    /** A socket that an adapter has left on the kernel's TCP. */
    record PlainSocket(InetSocketAddress local, InetSocketAddress remote, String reason) {}

    private final Supplier<Stats> stats;
    private final Supplier<Map<ManagedConnection, Long>> connections;
    private final Supplier<List<EventLoop>> loops;
    private final History history;

    private final Map<Bootstrap.ServerEndpoint, String> listeners = new ConcurrentHashMap<>();

    /** Weak, so that a socket need not say when it closes. */
    private final Map<SocketChannel, PlainSocket> plainSockets = new WeakHashMap<>();

    /** The connections are those that are open, each with its number. */
    public Inventory(
            Supplier<Stats> stats,
            Supplier<Map<ManagedConnection, Long>> connections,
            Supplier<List<EventLoop>> loops,
            History history) {
        this.stats = stats;
        this.connections = connections;
        this.loops = loops;
        this.history = history;
    }

    public void addListener(Bootstrap.ServerEndpoint endpoint, String address) {
        listeners.put(endpoint, address);
    }

    public void removeListener(Bootstrap.ServerEndpoint endpoint) {
        listeners.remove(endpoint);
    }

    /** Never throws, since the socket is good whether or not it is shown. */
    public void addPlainSocket(SocketChannel socket, String reason) {
        try {
            if (socket.getLocalAddress() instanceof InetSocketAddress local
                    && socket.getRemoteAddress() instanceof InetSocketAddress remote) {
                synchronized (plainSockets) {
                    plainSockets.put(socket, new PlainSocket(local, remote, reason));
                }
                history.leftOnTcp(remote, reason);
            }
        } catch (IOException | OutOfMemoryError _) {
            // It has been closed already, or the heap is full.
        }
    }

    Stats stats() {
        return stats.get();
    }

    List<Listening> listeners() {
        return listeners.entrySet().stream()
                .sorted(Map.Entry.comparingByValue())
                .map(listener ->
                        new Listening(listener.getValue(), listener.getKey().failure()))
                .toList();
    }

    Map<ManagedConnection, Long> connections() {
        return connections.get();
    }

    List<PlainSocket> plainSockets() {
        synchronized (plainSockets) {
            plainSockets.keySet().removeIf(socket -> !socket.isOpen());
            return List.copyOf(plainSockets.values());
        }
    }

    List<EventLoop> loops() {
        return loops.get();
    }

    /** How long, at least, a callback has held the loop. */
    Duration blockedFor(EventLoop loop) {
        return StallWatch.PERIOD.multipliedBy(loop.stalls.stalledPeriods());
    }

    List<History.Entry> recent() {
        return history.entries();
    }
}
