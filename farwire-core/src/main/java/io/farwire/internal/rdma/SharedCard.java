package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.internal.card.Capabilities;
import io.farwire.internal.card.Card;
import io.farwire.internal.card.CardEvent;
import io.farwire.internal.card.CardException;
import io.farwire.internal.card.Port;
import io.farwire.internal.config.Keys;
import io.farwire.internal.log.Log;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A card as a node uses it: its common domain, if it has one, and its asynchronous events. Each event goes to only one
 * reader, so whichever thread reads it passes it on to the loops concerned. Any thread may use it.
 */
final class SharedCard {
    final Holds holds = new Holds();
    final Card card;
    /** Null where each connection needs a domain of its own. */
    final @Nullable Protection common;

    private final Plant plant;
    private final Map<Integer, Port> ports = new ConcurrentHashMap<>();
    private final Map<Integer, RdmaLink> linksByQueuePair = new LinkedHashMap<>();
    private volatile boolean gone;

    SharedCard(Plant plant, Card card) {
        this.plant = plant;
        this.card = card;
        Capabilities can = card.capabilities();
        boolean windowsIsolate = can.windows() && !can.readSinkNeedsRemoteWrite();
        boolean oneDomain = windowsIsolate || plant.config.get(Keys.RDMA_SHARED_DOMAIN);
        common = oneDomain ? new Protection(plant, card, plant.budget()) : null;
        if (common != null) {
            holds.atEnd(common.holds::release);
        }
        if (plant.config.get(Keys.RDMA_ON_DEMAND_PAGING) && !can.implicitPaging()) {
            Log.warn(
                    "rdma.on-demand-paging is set, but %s has no implicit on-demand paging, so unregistered memory is copied."
                            .formatted(card.name()));
        }
    }

    /** A port as it was first seen, for what never changes about it. That first call is slow. */
    Port describe(int port) throws FarwireException {
        Port known = ports.computeIfAbsent(
                port,
                _ -> plant.fabric.ports().stream()
                        .filter(found -> found.device().equals(card.name()) && found.number() == port)
                        .findFirst()
                        .orElse(null));
        if (known == null) {
            throw Failures.deviceGone(card.name());
        }
        return known;
    }

    Set<Integer> portsInUse() {
        return ports.keySet();
    }

    boolean isGone() {
        return gone || card.isRemoved();
    }

    /** Events that are already waiting belong to an earlier queue pair with this number, so they are read first. */
    void enrol(int queuePair, RdmaLink link) {
        drainEvents();
        synchronized (this) {
            linksByQueuePair.put(queuePair, link);
        }
        if (isGone()) {
            link.failFromAnyThread(Failures.deviceGone(card.name()));
        }
    }

    synchronized void dismiss(int queuePair, RdmaLink link) {
        linksByQueuePair.remove(queuePair, link);
    }

    void drainEvents() {
        if (!readEvents()) {
            lose();
        }
    }

    /** Returns whether the card is still there. */
    private synchronized boolean readEvents() {
        try {
            for (CardEvent event; !isGone() && (event = card.pollEvent()) != null; ) {
                switch (event.kind()) {
                    case DEVICE_GONE -> gone = true;
                    case QUEUE_PAIR_FAILED -> failOne(event.subject());
                    case COMPLETION_QUEUE_FAILED -> failAll(broken("a completion queue overran"));
                    // Links outlive a port's flap if their retries do, and each new one reads the addresses afresh.
                    case FIRST_DATA, PORT_DOWN, PORT_UP, ADDRESS_CHANGED, OTHER -> {}
                }
            }
            return !isGone();
        } catch (CardException | OutOfMemoryError unreadable) {
            // After a shortage the descriptor is still readable, so the loop comes back for the event.
            return Failures.isShortage(unreadable);
        }
    }

    /** The device has gone. */
    void lose() {
        synchronized (this) {
            gone = true;
            failAll(Failures.deviceGone(card.name()));
        }
        plant.retire(this);
    }

    private void failOne(int queuePair) {
        RdmaLink link = linksByQueuePair.get(queuePair);
        if (link != null) {
            link.failFromAnyThread(
                    broken(
                            "the card stopped the queue pair, as it does when a peer uses a bad key or, on iWARP, drops the link in the middle of a send"));
        }
    }

    private void failAll(FarwireException cause) {
        linksByQueuePair.values().forEach(link -> link.failFromAnyThread(cause));
        linksByQueuePair.clear();
    }

    private FarwireException broken(String why) {
        return new FarwireException(
                FarwireException.Code.LINK_FAILED, "The RDMA link on %s failed: %s.".formatted(card.name(), why));
    }
}
