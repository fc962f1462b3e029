package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.internal.card.Card;
import io.farwire.internal.card.CardException;
import io.farwire.internal.card.Fabric;
import io.farwire.internal.config.Config;
import io.farwire.internal.config.Keys;
import io.farwire.internal.link.NodeContext;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.memory.Pool;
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
final class Plant {
    /** The fabric closes when this ends, which a worker that is still in a call can put off. */
    final Holds holds = new Holds();

    final Fabric fabric;
    final Config config;
    final Pool pool;
    final Executor workers;
    final RandomGenerator random;

    private final List<SharedCard> cards = new ArrayList<>();
    private volatile LongSupplier clock = () -> 0;
    private volatile @Nullable Budget budget;
    private @Nullable Switchboard switchboard;
    private boolean closed;

    Plant(NodeContext node, Fabric fabric) {
        this.fabric = fabric;
        config = node.config();
        pool = node.pool();
        workers = node.workers();
        random = node.random();
        holds.atEnd(fabric::close);
    }

    /** A node's loops share one clock, which is the only one that this transport reads. */
    void keepTimeBy(EventLoop loop) {
        clock = loop::nanoTime;
    }

    long nanoTime() {
        return clock.getAsLong();
    }

    Budget budget() {
        Budget known = budget;
        return known != null ? known : openBudget();
    }

    private synchronized Budget openBudget() {
        Budget known = budget;
        if (known == null) {
            long limit = config.get(Keys.RDMA_MAX_LOCKED).orElseGet(fabric::lockedMemoryLimit);
            known = new Budget(limit, pool, this::nanoTime);
            budget = known;
        }
        return known;
    }

    long lockedBytes() {
        Budget known = budget;
        return known == null ? 0 : known.used();
    }

    /** The connection manager. The first call loads libraries, so it is not for a loop. */
    Switchboard switchboard() throws FarwireException {
        Optional<String> obstacle;
        try {
            obstacle = fabric.whyUnavailable();
        } catch (CardException shortage) {
            throw Failures.of(shortage);
        }
        if (obstacle.isPresent()) {
            throw new FarwireException(FarwireException.Code.TRANSPORT_UNAVAILABLE, obstacle.get());
        }
        synchronized (this) {
            requireOpen();
            if (switchboard == null) {
                try {
                    switchboard = new Switchboard(fabric.openChannel(), holds);
                } catch (RuntimeException | OutOfMemoryError failure) {
                    if (Failures.isShortage(failure)) {
                        throw Failures.of(failure);
                    }
                    throw new FarwireException(
                            FarwireException.Code.TRANSPORT_UNAVAILABLE, String.valueOf(failure.getMessage()), failure);
                }
            }
            return switchboard;
        }
    }

    /** The node's state for a card, which the caller holds until {@code user} ends. Only for a worker. */
    SharedCard share(Card card, Holds user) throws FarwireException {
        // A card with no links has no loop watching it, and may have gone unnoticed with memory still charged.
        openCards().forEach(SharedCard::drainEvents);
        synchronized (this) {
            requireOpen();
            if (card.isRemoved()) {
                throw Failures.deviceGone(card.name());
            }
            SharedCard shared = cards.stream()
                    .filter(known -> known.card.equals(card))
                    .findFirst()
                    .orElse(null);
            if (shared == null) {
                shared = new SharedCard(this, card);
                cards.add(shared);
            }
            user.keep(shared.holds);
            return shared;
        }
    }

    /** Lets go of a card. What was made from it is freed once its links have closed. */
    void retire(SharedCard card) {
        synchronized (this) {
            if (!cards.remove(card)) {
                return;
            }
        }
        card.holds.release();
    }

    private synchronized List<SharedCard> openCards() {
        return List.copyOf(cards);
    }

    private void requireOpen() throws FarwireException {
        if (closed) {
            throw new FarwireException(FarwireException.Code.CLOSED, "The node is closed.");
        }
    }

    Map<String, Long> portCounters() {
        Map<String, Long> all = new TreeMap<>();
        for (SharedCard card : openCards()) {
            card.portsInUse().forEach(port -> all.putAll(portCounters(card.card.name(), port)));
        }
        return all;
    }

    Map<String, Long> portCounters(String device, int port) {
        Map<String, Long> named = new TreeMap<>();
        fabric.counters(device, port).forEach((name, value) -> named.put(device + "/" + port + "/" + name, value));
        return named;
    }

    void close() {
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
