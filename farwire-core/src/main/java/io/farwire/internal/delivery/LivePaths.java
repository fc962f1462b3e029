package io.farwire.internal.delivery;

import io.farwire.internal.transport.Link;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The paths of a connection that have not failed, oldest first. */
final class LivePaths {
    /** The other parts keep these two lists, and only read them. */
    final List<Path> all = new ArrayList<>(2);

    final List<Path> cards = new ArrayList<>(1);

    /** Once the connection has closed, those that may still be reaching its memory. */
    private final List<Link> closedLinks = new ArrayList<>(0);

    private volatile @Nullable Link latestCard;

    void add(Path path) {
        all.add(path);
        if (path.isCard()) {
            cards.add(path);
            latestCard = path.link;
        }
    }

    void remove(Path path) {
        all.remove(path);
        cards.remove(path);
    }

    boolean hasCard() {
        return !cards.isEmpty();
    }

    boolean hasSocket() {
        return all.size() > cards.size();
    }

    /** A copy, from which paths may be failed. */
    List<Path> sockets() {
        return all.stream().filter(path -> !path.isCard()).toList();
    }

    @Nullable
    Path find(long id) {
        for (Path path : all) {
            if (path.id == id) {
                return path;
            }
        }
        return null;
    }

    /** The best path for the sequenced frames: a card if there is one. */
    @Nullable
    Path best(boolean allowsTcp) {
        Path card = mostResponsive(cards);
        return card == null && allowsTcp ? mostResponsive() : card;
    }

    @Nullable
    Path mostResponsive() {
        return mostResponsive(all);
    }

    private static @Nullable Path mostResponsive(List<Path> among) {
        Path best = null;
        for (int i = among.size() - 1; i >= 0; i--) {
            Path path = among.get(i);
            if (path.isConfirmed()
                    && (best == null || path.suspicion.silentChecks() <= best.suspicion.silentChecks())) {
                best = path;
            }
        }
        return best;
    }

    /** Any thread. */
    Map<String, Long> portCounters() {
        Link card = latestCard;
        return card == null ? Map.of() : card.portCounters();
    }

    void flush() {
        for (int i = 0; i < all.size(); i++) {
            all.get(i).link.flush();
        }
    }

    /** For a last word, which must not wait behind a path that is full or silent. */
    void sendOnEach(int tag, byte[] body) {
        all.forEach(path -> path.link.send(tag, body));
    }

    void drainReceived() {
        List.copyOf(all).forEach(path -> path.link.drainReceived());
    }

    /** The cards go first, since the peer takes the end of the socket for the end of everything. */
    void close(Fences failed) {
        failed.close(closedLinks);
        while (!cards.isEmpty()) {
            closedLinks.add(cards.getLast().link);
            cards.getLast().link.close();
            cards.removeLast();
        }
        while (!all.isEmpty()) {
            all.getLast().link.close();
            all.removeLast().free();
        }
    }

    /** As {@link Link#whenReleased}. */
    void whenReleased(Runnable then) {
        if (closedLinks.isEmpty()) {
            then.run();
            return;
        }
        closedLinks.getLast().whenReleased(() -> {
            closedLinks.removeLast();
            whenReleased(then);
        });
    }
}
