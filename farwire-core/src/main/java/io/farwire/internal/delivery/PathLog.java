package io.farwire.internal.delivery;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.PathStats;
import io.farwire.internal.runtime.config.parse.UserText;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.log.LogLimiter;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.runtime.stats.PathSnapshot;
import io.farwire.internal.runtime.stats.Recorder;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.LongSupplier;

/** Tells of each change to a connection's paths, once: in its counters, to its owner, to Flight Recorder and in the log. */
final class PathLog {
    /** The paths that have followed each other on one device. */
    private record Entry(Path latest, Optional<String> device, long earlierBytes, boolean isUp) {
        PathSnapshot snapshot() {
            return new PathSnapshot(latest.link.transport(), device, earlierBytes + latest.carriedBytes(), isUp);
        }
    }

    /** A sound peer stays below this, since it backs off. */
    private static final int MOST_LINES_PER_MINUTE = 64;

    private final LogLimiter limiter;
    private final InetSocketAddress peer;
    private final Counters counters;
    private final Delivery.Owner owner;
    private final List<Entry> entries = new CopyOnWriteArrayList<>();

    PathLog(InetSocketAddress peer, Counters counters, Delivery.Owner owner, LongSupplier clock) {
        limiter = new LogLimiter(MOST_LINES_PER_MINUTE, clock);
        this.peer = peer;
        this.counters = counters;
        this.owner = owner;
    }

    /** A socket that has only stood by is left out. Any thread. */
    List<PathStats> snapshot() {
        boolean hasCard = entries.stream().anyMatch(entry -> entry.device.isPresent());
        return entries.stream()
                .<PathStats>map(Entry::snapshot)
                .filter(path -> !hasCard || path.device().isPresent() || path.bytes() > 0)
                .toList();
    }

    /** Lists a path, and returns whether it takes the place of the earlier socket, or of a failed path on its device. */
    boolean list(Path path) {
        Optional<String> device = Optional.of(path.link.device()).filter(name -> !name.isEmpty());
        for (int i = 0; i < entries.size(); i++) {
            Entry earlier = entries.get(i);
            if (path.isCard() ? !earlier.isUp && earlier.device.equals(device) : !earlier.latest.isCard()) {
                entries.set(i, new Entry(path, device, earlier.snapshot().bytes(), true));
                return true;
            }
        }
        entries.add(new Entry(path, device, 0, true));
        return false;
    }

    void unlist(Path path) {
        entries.replaceAll(
                entry -> entry.latest.equals(path) ? new Entry(path, entry.device, entry.earlierBytes, false) : entry);
    }

    /** @param isSpare whether the connection has a card already */
    void added(Path path, boolean isSpare) {
        boolean isBack = list(path);
        PathSnapshot added = describe(path, true);
        counters.add(Metric.PATHS_ADDED, 1);
        Recorder.pathChanged(peer, added, "");
        owner.onPathEvent(added, null);
        String line = "The connection to %s has a new path: %s.".formatted(UserText.address(peer), added);
        if (isSpare && !isBack) {
            // Every busy connection does this, so it is no news.
            Log.debug(() -> line + " It is there to share the traffic.");
        } else if (limiter.tryAcquire()) {
            Log.info(line + (isBack ? " It takes the place of one that failed." : " It is the best that answers."));
        }
    }

    /** @param sequel what becomes of the traffic */
    void failed(Path path, FarwireException cause, String sequel) {
        PathSnapshot failed = describe(path, false);
        counters.add(Metric.PATHS_FAILED, 1);
        Recorder.pathChanged(peer, failed, cause.getMessage());
        owner.onPathEvent(failed, cause);
        if (limiter.tryAcquire()) {
            Log.warn("The connection to %s has lost a path, %s, and %s. %s"
                    .formatted(UserText.address(peer), failed, sequel, cause.getMessage()));
        }
    }

    private static PathSnapshot describe(Path path, boolean isUp) {
        return new PathSnapshot(
                path.link.transport(),
                Optional.of(path.link.device()).filter(name -> !name.isEmpty()),
                path.carriedBytes(),
                isUp);
    }
}
