package io.farwire.internal.connection;

import io.farwire.Fallback;
import io.farwire.Metric;
import io.farwire.PathStats;
import io.farwire.Stats;
import io.farwire.Transport;
import io.farwire.WaitReason;
import io.farwire.internal.connection.mux.IncomingLane;
import io.farwire.internal.connection.mux.IncomingLanes;
import io.farwire.internal.connection.mux.OutgoingLane;
import io.farwire.internal.connection.mux.OutgoingLanes;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.RetainedBytes;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.runtime.stats.LatencyCounts;
import io.farwire.internal.runtime.stats.Snapshot;
import io.farwire.internal.transport.Link;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A connection's figures, and what it is waiting for. Any thread may ask, and the loop is not involved, so there is an answer even when
 * that is stuck. It reads the loop's state as it finds it: each figure was true a moment ago, but not all at the same moment.
 */
public final class ConnectionGauges {
    private static final long SLOW_CALLBACK_NANOS = 1_000_000;

    private final EventLoop loop;
    private final ConnectionScheduler scheduler;
    private final ConnectionLinks links;
    private final OutgoingLanes outgoing;
    private final IncomingLanes incoming;
    private final RetainedBytes retainedReplies;
    private final Heartbeat heartbeat;
    private final Counters counters;
    private final LatencyCounts latency;

    ConnectionGauges(
            EventLoop loop,
            ConnectionScheduler scheduler,
            ConnectionLinks links,
            OutgoingLanes outgoing,
            IncomingLanes incoming,
            RetainedBytes retainedReplies,
            Heartbeat heartbeat,
            Counters counters,
            LatencyCounts latency) {
        this.loop = loop;
        this.scheduler = scheduler;
        this.links = links;
        this.outgoing = outgoing;
        this.incoming = incoming;
        this.retainedReplies = retainedReplies;
        this.heartbeat = heartbeat;
        this.counters = counters;
        this.latency = latency;
    }

    public long get(Metric metric) {
        if (loop.inLoop()) {
            scheduler.endRun();
        }
        return switch (metric) {
            case CONNECTIONS -> scheduler.isOpen() ? 1 : 0;
            case RETAINED_BYTES -> incoming.retainedBytes() + retainedReplies.bytes();
            case SEND_QUEUE_BYTES -> sum(sendLanes(), SendLane::queuedBytes);
            case RECEIVE_QUEUE_BYTES -> sum(receiveLanes(), ReceiveLane::backlogBytes);
            case UNANSWERED_REQUESTS -> sum(outgoing.list().stream(), OutgoingLane::unansweredRequests);
            case LOOP_LAG_NANOS -> loop.lagNanos();
            default -> counters.get(metric);
        };
    }

    private <T> long sum(Stream<T> lanes, ToLongFunction<T> level) {
        return scheduler.isOpen() ? lanes.mapToLong(level).sum() : 0;
    }

    public LatencyCounts requestLatency() {
        return latency;
    }

    /** Empty if nothing holds it up. */
    public Set<WaitReason> waits() {
        if (!scheduler.isOpen()) {
            return Set.of();
        }
        if (loop.stalls.stalledPeriods() > 0) {
            // Whatever else it waited for may have come since.
            return Set.of(WaitReason.BLOCKED_HANDLER);
        }
        Set<WaitReason> waits = EnumSet.noneOf(WaitReason.class);
        if (incoming.list().stream().anyMatch(IncomingLane::awaitsApplication) || isInSlowCallback()) {
            waits.add(WaitReason.OWN_APPLICATION);
        }
        if (sendLanes().anyMatch(SendLane::awaitsBudget) || receiveLanes().anyMatch(ReceiveLane::awaitsBudget)) {
            waits.add(WaitReason.MEMORY_BUDGET);
        }
        awaitedOutside().ifPresent(waits::add);
        return waits;
    }

    /** A callback that asks is not counted against itself. */
    private boolean isInSlowCallback() {
        return !loop.inLoop()
                && receiveLanes().anyMatch(ReceiveLane::isDelivering)
                && loop.nanosSinceClock() >= SLOW_CALLBACK_NANOS;
    }

    /** The nearest obstacle on the way to the peer's application. It hides those behind it. */
    private Optional<WaitReason> awaitedOutside() {
        Transport transport = links.link().transport();
        if (transport == Transport.RDMA && links.paths().stream().noneMatch(PathStats::isUp)) {
            return Optional.of(WaitReason.NETWORK);
        }
        if (heartbeat.isOverdue()) {
            return Optional.of(transport == Transport.SHM ? WaitReason.PEER_APPLICATION : WaitReason.NETWORK);
        }
        if (sendLanes().anyMatch(SendLane::awaitsLink)) {
            return Optional.of(transport == Transport.TCP ? WaitReason.NETWORK : WaitReason.CREDIT);
        }
        return sendLanes().anyMatch(SendLane::awaitsPeer) || get(Metric.UNANSWERED_REQUESTS) > 0
                ? Optional.of(WaitReason.PEER_APPLICATION)
                : Optional.empty();
    }

    private Stream<SendLane> sendLanes() {
        return Stream.concat(
                outgoing.list().stream().map(OutgoingLane::messages),
                incoming.list().stream().map(IncomingLane::replies));
    }

    private Stream<ReceiveLane> receiveLanes() {
        return Stream.concat(
                incoming.list().stream().map(IncomingLane::messages),
                outgoing.list().stream().map(OutgoingLane::replies));
    }

    Stats snapshot(List<Fallback> fallbacks) {
        Link link = links.link();
        return new Snapshot(
                Arrays.stream(Metric.values()).collect(Collectors.toMap(metric -> metric, this::get)),
                Snapshot.count(fallbacks.stream().map(Fallback::reason)),
                link.portCounters(),
                scheduler.isOpen() ? Map.of(link.transport(), 1L) : Map.of(),
                Snapshot.count(waits().stream()),
                Map.of(),
                latency.snapshot());
    }
}
