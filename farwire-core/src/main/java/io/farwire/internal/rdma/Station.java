package io.farwire.internal.rdma;

import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.loop.Poller;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the RDMA links of one loop share. */
final class Station implements AutoCloseable {
    private static final int LAST_POLLS = 250;
    private static final long LAST_POLL_NANOS = 1_000_000;

    private final EventLoop loop;
    private final Map<SharedCard, CardQueues> queues = new LinkedHashMap<>();
    private final Map<Switchboard, Poller.Watch> switchboards = new LinkedHashMap<>();
    private final Set<RdmaLink> lingering = new LinkedHashSet<>();
    private final Set<Holds> kept = new LinkedHashSet<>();

    private Station(EventLoop loop) {
        this.loop = loop;
    }

    static Station of(EventLoop loop) {
        return loop.local(Station.class, () -> new Station(loop));
    }

    /** A completion queue with room for {@code entries}, which are reserved until {@code user} ends. */
    SharedQueue reserve(SharedCard card, int entries, Holds user) {
        return queues.computeIfAbsent(card, _ -> new CardQueues(loop, card, () -> queues.remove(card)))
                .reserve(entries, user);
    }

    void watch(Switchboard switchboard) {
        switchboards.computeIfAbsent(
                switchboard, _ -> loop.watchShared(switchboard.descriptor(), switchboard::drainEvents));
    }

    /** Takes over a hold, until {@link #letGo} or the loop's end. */
    void keep(Holds hold) {
        kept.add(hold);
    }

    void letGo(Holds hold) {
        if (kept.remove(hold)) {
            hold.release();
        }
    }

    /** The links that have been closed, and are still sending their last packets. */
    Set<RdmaLink> lingering() {
        return lingering;
    }

    /** A process often ends right after its last connection, whose final frames get a moment to leave. */
    @Override
    public void close() {
        switchboards.values().forEach(Poller.Watch::close);
        for (int polls = 0; polls < LAST_POLLS && !lingering.isEmpty(); polls++) {
            List.copyOf(lingering).forEach(RdmaLink::lingerWithoutLoop);
            if (!lingering.isEmpty()) {
                loop.poller().poll(LAST_POLL_NANOS);
            }
        }
        List.copyOf(lingering).forEach(RdmaLink::destroy);
        List.copyOf(kept).forEach(this::letGo);
        new ArrayList<>(queues.values()).forEach(CardQueues::close);
    }
}
