package io.farwire.internal.transport.rdma.link;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.rdma.connect.CmEventDispatcher;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.memory.NodeMemlockQuota;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What all the RDMA links of a node share, each part opened when first needed. Any thread may use it. */
public final class OpenDevices {
    /** The fabric closes when this ends, which a worker that is still in a call can put off. */
    public final RefCountedScope holds = new RefCountedScope();

    public final Fabric fabric;
    public final Config config;
    final MemoryPool pool;
    public final Executor workers;
    public final RandomGenerator random;

    private final List<OpenDevice> cards = new ArrayList<>();
    private volatile LongSupplier clock = () -> 0;
    private volatile @Nullable NodeMemlockQuota budget;
    private @Nullable CmEventDispatcher dispatcher;
    private boolean closed;

    public OpenDevices(NodeContext node, Fabric fabric) {
        this.fabric = fabric;
        config = node.config();
        pool = node.pool();
        workers = node.workers();
        random = node.random();
        holds.onRelease(fabric::close);
    }

    /** A node's loops share one clock, which is the only one that this transport reads. */
    void keepTimeBy(EventLoop loop) {
        clock = loop::nanoTime;
    }

    public long nanoTime() {
        return clock.getAsLong();
    }

    public NodeMemlockQuota budget() {
        NodeMemlockQuota known = budget;
        return known != null ? known : openBudget();
    }

    private synchronized NodeMemlockQuota openBudget() {
        NodeMemlockQuota known = budget;
        if (known == null) {
            long limit = config.get(AllSettings.RDMA_MAX_LOCKED).orElseGet(fabric::lockedMemoryLimit);
            known = new NodeMemlockQuota(limit, pool, this::nanoTime);
            budget = known;
        }
        return known;
    }

    public long lockedBytes() {
        NodeMemlockQuota known = budget;
        return known == null ? 0 : known.used();
    }

    /** The connection manager. The first call loads libraries, so it is not for a loop. */
    public CmEventDispatcher dispatcher() throws FarwireException {
        Optional<String> obstacle;
        try {
            obstacle = fabric.whyUnavailable();
        } catch (DeviceException shortage) {
            throw RdmaFailures.of(shortage);
        }
        if (obstacle.isPresent()) {
            throw new FarwireException(FarwireException.Code.TRANSPORT_UNAVAILABLE, obstacle.get());
        }
        synchronized (this) {
            requireOpen();
            if (dispatcher == null) {
                try {
                    dispatcher = new CmEventDispatcher(fabric.openChannel(), holds);
                } catch (RuntimeException | OutOfMemoryError failure) {
                    if (RdmaFailures.isShortage(failure)) {
                        throw RdmaFailures.of(failure);
                    }
                    throw new FarwireException(
                            FarwireException.Code.TRANSPORT_UNAVAILABLE, String.valueOf(failure.getMessage()), failure);
                }
            }
            return dispatcher;
        }
    }

    /** The node's state for a card, which the caller holds until {@code user} ends. Only for a worker. */
    OpenDevice share(RdmaDevice card, RefCountedScope user) throws FarwireException {
        // A card with no links has no loop watching it, and may have gone unnoticed with memory still charged.
        openCards().forEach(OpenDevice::drainEvents);
        synchronized (this) {
            requireOpen();
            if (card.isRemoved()) {
                throw RdmaFailures.deviceGone(card.name());
            }
            OpenDevice shared = cards.stream()
                    .filter(known -> known.card.equals(card))
                    .findFirst()
                    .orElse(null);
            if (shared == null) {
                shared = new OpenDevice(this, card);
                cards.add(shared);
            }
            user.keep(shared.holds);
            return shared;
        }
    }

    /** Lets go of a card. What was made from it is freed once its links have closed. */
    void retire(OpenDevice card) {
        synchronized (this) {
            if (!cards.remove(card)) {
                return;
            }
        }
        card.holds.release();
    }

    private synchronized List<OpenDevice> openCards() {
        return List.copyOf(cards);
    }

    private void requireOpen() throws FarwireException {
        if (closed) {
            throw new FarwireException(FarwireException.Code.CLOSED, "The node is closed.");
        }
    }

    public Map<String, Long> portCounters() {
        Map<String, Long> all = new TreeMap<>();
        for (OpenDevice card : openCards()) {
            card.portsInUse().forEach(port -> all.putAll(portCounters(card.card.name(), port)));
        }
        return all;
    }

    Map<String, Long> portCounters(String device, int port) {
        Map<String, Long> named = new TreeMap<>();
        fabric.counters(device, port).forEach((name, value) -> named.put(device + "/" + port + "/" + name, value));
        return named;
    }

    public void close() {
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
        }
        openCards().forEach(this::retire);
        holds.release();
    }
}
