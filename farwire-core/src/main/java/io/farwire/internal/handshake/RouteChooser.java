package io.farwire.internal.handshake;

import io.farwire.internal.transport.Route;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What a client remembers from one search for a path to the next: which ports are in use, and which have let it down. */
final class RouteChooser {
    /** More than two hosts have ports. */
    private static final int MOST_REMEMBERED = 64;

    private final Map<Integer, Route> inUse = new LinkedHashMap<>();
    private final Map<Integer, Integer> localStrikes = new HashMap<>();
    private final Map<Integer, Integer> remoteStrikes = new HashMap<>();

    /** By name, the routes that have come up. One that needed a smaller MTU is tried with that the next time. */
    private final Map<String, Route> proved = new HashMap<>();

    private List<InetAddress> peerAddresses = List.of();
    private int lastNumber;

    /** The number of a new attempt, which becomes the id of its path. */
    int nextNumber() {
        return ++lastNumber;
    }

    /** Those that would add a port, or a member of a bond. Free ports come first, then those with the fewest failures. */
    List<Route> rank(List<Route> routes) {
        peerAddresses = routes.stream()
                .<InetAddress>mapMulti((route, found) ->
                        Optional.ofNullable(route.remoteAddress()).ifPresent(found))
                .distinct()
                .toList();
        return routes.stream()
                .map(this::asProved)
                .filter(route -> Math.min(localUses(route), remoteUses(route)) < route.members())
                .sorted(Comparator.comparingLong((Route route) -> localUses(route) + remoteUses(route))
                        .thenComparingInt(route -> localStrikes.getOrDefault(route.localPort(), 0)
                                + remoteStrikes.getOrDefault(route.remotePort(), 0)))
                .toList();
    }

    private Route asProved(Route offered) {
        Route earlier = proved.getOrDefault(offered.name(), offered);
        return earlier.mtuBytes() < offered.mtuBytes() ? earlier : offered;
    }

    private long localUses(Route route) {
        return inUse.values().stream()
                .filter(used -> used.localPort() == route.localPort())
                .count();
    }

    private long remoteUses(Route route) {
        return inUse.values().stream()
                .filter(used -> used.remotePort() == route.remotePort())
                .count();
    }

    /** Counts against a route's ports, until a path over them comes up. */
    void strike(Route route) {
        if (localStrikes.size() + remoteStrikes.size() > MOST_REMEMBERED) {
            localStrikes.clear();
            remoteStrikes.clear();
        }
        localStrikes.merge(route.localPort(), 1, Integer::sum);
        remoteStrikes.merge(route.remotePort(), 1, Integer::sum);
    }

    void onPathUp(int path, Route route) {
        inUse.put(path, route);
        if (proved.size() < MOST_REMEMBERED) {
            proved.put(route.name(), route);
        }
        localStrikes.remove(route.localPort());
        remoteStrikes.remove(route.remotePort());
    }

    void onPathEnded(int path) {
        Optional.ofNullable(inUse.remove(path)).ifPresent(this::strike);
    }

    int pathsInUse() {
        return inUse.size();
    }

    /** The IP addresses of the peer's cards, as it last offered them. */
    List<InetAddress> peerAddresses() {
        return peerAddresses;
    }
}
