package io.farwire.internal.transport.rdma.link;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.config.MemlockSettings;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.DeviceEvent;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.memory.MemlockQuota;
import io.farwire.internal.transport.rdma.memory.NodeMemlockQuota;
import io.farwire.internal.transport.rdma.memory.RegistrationCache;
import io.farwire.internal.transport.rdma.probe.Capabilities;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A card as a node uses it: its common domain, if it has one, and its asynchronous events. Each event goes to only one
 * reader, so whichever thread reads it passes it on to the loops concerned. Any thread may use it.
 */
final class OpenDevice {
    private static final int COMPLETION_BYTES = 64;
    private static final int SPARE_ENTRIES = 2;

    /** Under a low lock limit, a queue that needed a larger part of it would seldom find that free. */
    private static final int PARTS_FOR_A_QUEUE = 128;

    private final RefCountedScope scope = new RefCountedScope();
    private final RdmaDevice card;
    private final Capabilities capabilities;
    private final Executor workers;
    /** Null on a card without windows, where only a domain of its own keeps a connection's keys from the others. */
    private final @Nullable RegistrationCache common;

    private final Fabric fabric;
    private final NodeMemlockQuota nodeQuota;
    private final Function<MemlockQuota, RegistrationCache> domains;
    private final Runnable onLost;
    private final Map<Integer, Port> ports = new ConcurrentHashMap<>();
    private final Map<Integer, RdmaLink> linksByQueuePair = new LinkedHashMap<>();
    private volatile boolean gone;

    OpenDevice(
            RdmaDevice card,
            Capabilities can,
            Executor workers,
            Fabric fabric,
            RefCountedScope transport,
            MemlockSettings settings,
            NodeMemlockQuota nodeQuota,
            Function<MemlockQuota, RegistrationCache> domains,
            Runnable onLost) {
        this.card = card;
        this.fabric = fabric;
        this.nodeQuota = nodeQuota;
        this.domains = domains;
        this.onLost = onLost;
        capabilities = can;
        this.workers = workers;
        common = can.windows() ? domains.apply(nodeQuota) : null;
        scope.keep(transport);
        if (common != null) {
            scope.onRelease(common::release);
        }
        if (settings.onDemandPaging() && !can.implicitPaging()) {
            Log.warn(
                    "rdma.on-demand-paging is set, but %s has no implicit on-demand paging, so unregistered memory is copied."
                            .formatted(card.name()));
        }
    }

    String name() {
        return card.name();
    }

    Capabilities capabilities() {
        return capabilities;
    }

    /** For something of this card's, which a worker is to close. */
    RefCountedScope newScope() {
        return new RefCountedScope(workers);
    }

    Executor workers() {
        return workers;
    }

    int eventDescriptor() {
        return card.eventDescriptor();
    }

    /** The entries of a completion queue that has at least so many, wastes none of what the card rounds it up to, and suits the lock limit. */
    int completionQueueSize(int least, long wanted) {
        long affordable = nodeQuota.limit() / PARTS_FOR_A_QUEUE / COMPLETION_BYTES - SPARE_ENTRIES;
        long rounded = 2 * Long.highestOneBit(Math.max(least, Math.min(wanted, affordable)) + 1) - SPARE_ENTRIES;
        return (int) Math.min(rounded, capabilities.info().maxCompletionEntries());
    }

    /** It and its charge last as long as {@code owner}. Cards round a queue up to a power of two, with a spare entry or two. */
    CompletionQueue newCompletionQueue(int entries, RefCountedScope owner) throws FarwireException {
        long bytes = nodeQuota.pages().roundUp(2L * Integer.highestOneBit(entries + 1) * COMPLETION_BYTES);
        nodeQuota.trimmingIfShort(() -> {
            nodeQuota.charge(bytes, MemlockQuota.Need.ESSENTIAL);
            return bytes;
        });
        try {
            Runnable refund = () -> nodeQuota.refund(bytes, MemlockQuota.Need.ESSENTIAL);
            CompletionQueue queue = owner.own(card.newCompletionQueue(entries), CompletionQueue::close);
            owner.onRelease(refund);
            return queue;
        } catch (RuntimeException | Error failure) {
            nodeQuota.refund(bytes, MemlockQuota.Need.ESSENTIAL);
            throw failure;
        }
    }

    @Nullable
    RegistrationCache sharedDomain() {
        return common;
    }

    RegistrationCache newDomain(MemlockQuota payer) {
        return domains.apply(payer);
    }

    void keepFor(RefCountedScope user) {
        user.keep(scope);
    }

    void release() {
        scope.release();
    }

    Map<String, Long> portCounters(int port) {
        Map<String, Long> named = new TreeMap<>();
        fabric.counters(name(), port).forEach((name, value) -> named.put(name() + "/" + port + "/" + name, value));
        return named;
    }

    /** A port as it was first seen, for what never changes about it. That first call is slow. */
    Port describe(int port) throws FarwireException {
        Port known = ports.get(port);
        if (known == null) {
            known = find(fabric, card, port);
            ports.put(port, known);
        }
        return known;
    }

    static Port find(Fabric fabric, RdmaDevice card, int port) throws FarwireException {
        return fabric.ports().stream()
                .filter(found -> found.device().equals(card.name()) && found.number() == port)
                .findFirst()
                .orElseThrow(() -> RdmaFailures.deviceGone(card.name()));
    }

    Set<Integer> portsInUse() {
        return ports.keySet();
    }

    boolean isGone() {
        return gone || card.isRemoved();
    }

    /** Events that are already waiting belong to an earlier queue pair with this number, so they are read first. */
    void attach(int queuePair, RdmaLink link) {
        drainEvents();
        synchronized (this) {
            linksByQueuePair.put(queuePair, link);
        }
        if (isGone()) {
            link.failFromAnyThread(RdmaFailures.deviceGone(card.name()));
        }
    }

    synchronized void detach(int queuePair, RdmaLink link) {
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
            for (DeviceEvent event; !isGone() && (event = card.pollEvent()) != null; ) {
                switch (event.kind()) {
                    case DEVICE_GONE -> gone = true;
                    case QUEUE_PAIR_FAILED -> failOne(event.subject());
                    case COMPLETION_QUEUE_FAILED -> failAll(broken("a completion queue overran"));
                    // Links outlive a port's flap if their retries do, and each new one reads the addresses afresh.
                    case FIRST_DATA, PORT_DOWN, PORT_UP, ADDRESS_CHANGED, OTHER -> {}
                }
            }
            return !isGone();
        } catch (DeviceException | OutOfMemoryError unreadable) {
            // After a shortage the descriptor is still readable, so the loop comes back for the event.
            return RdmaFailures.isShortage(unreadable);
        }
    }

    /** The device has gone. */
    void lose() {
        synchronized (this) {
            gone = true;
            failAll(RdmaFailures.deviceGone(card.name()));
        }
        onLost.run();
    }

    private void failOne(int queuePair) {
        RdmaLink link = linksByQueuePair.get(queuePair);
        if (link != null) {
            link.failFromAnyThread(
                    capabilities.info().blamesSendForReset()
                            ? RdmaFailures.peerLeft()
                            : broken(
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
