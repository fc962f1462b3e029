package io.farwire.internal.status;

import io.farwire.Connection;
import io.farwire.Metric;
import io.farwire.PathStats;
import io.farwire.Stats;
import io.farwire.internal.connection.ConnectionGauges;
import io.farwire.internal.connection.ManagedConnection;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.Period;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;

/** Flight Recorder's periodic events, which give what {@code farwire status} does. */
final class StatusEvents {
    @Category("Farwire")
    @StackTrace(false)
    @Period("10 s")
    abstract static class Sample extends Event {
        @Label("Node")
        @Description("Tells the nodes of one process apart")
        int node;
    }

    abstract static class Traffic extends Sample {
        @Label("Sent")
        @DataAmount
        long sent;

        @Label("Received")
        @DataAmount
        long received;

        @Label("Send Queue")
        @DataAmount
        long sendQueue;

        @Label("Receive Queue")
        @DataAmount
        long receiveQueue;

        @Label("Retained")
        @DataAmount
        long retained;

        @Label("Locked Memory")
        @DataAmount
        long locked;

        @Label("Unanswered Requests")
        long unansweredRequests;

        @Label("Round Trip")
        @Timespan
        long roundTrip;

        @Label("Loop Lag")
        @Timespan
        long loopLag;

        final void measure(ToLongFunction<Metric> value) {
            sent = value.applyAsLong(Metric.BYTES_SUBMITTED);
            received = value.applyAsLong(Metric.BYTES_RECEIVED);
            sendQueue = value.applyAsLong(Metric.SEND_QUEUE_BYTES);
            receiveQueue = value.applyAsLong(Metric.RECEIVE_QUEUE_BYTES);
            retained = value.applyAsLong(Metric.RETAINED_BYTES);
            locked = value.applyAsLong(Metric.REGISTERED_BYTES);
            unansweredRequests = value.applyAsLong(Metric.UNANSWERED_REQUESTS);
            roundTrip = value.applyAsLong(Metric.ROUND_TRIP_NANOS);
            loopLag = value.applyAsLong(Metric.LOOP_LAG_NANOS);
        }
    }

    @Name("io.farwire.NodeStatus")
    @Label("Node Status")
    static final class NodeStatus extends Traffic {
        @Label("Listeners")
        String listeners = "";

        @Label("Connections")
        long connections;

        @Label("Memory Budget in Use")
        @DataAmount
        long budgetUsed;

        @Label("Memory Budget")
        @DataAmount
        long budgetLimit;

        @Label("Locked Memory Limit")
        @DataAmount
        long lockLimit;

        @Label("Registrations Refused")
        long registrationsRefused;
    }

    @Name("io.farwire.ConnectionStatus")
    @Label("Connection Status")
    static final class ConnectionStatus extends Traffic {
        @Label("Peer")
        String peer = "";

        @Label("Transport")
        String transport = "";

        @Label("Paths")
        String paths = "";

        @Label("Encrypted")
        boolean encrypted;

        @Label("Waiting For")
        String waitingFor = "";
    }

    @Name("io.farwire.RequestLatency")
    @Label("Request Latency")
    @Description("One bucket of the histogram of all of a node's requests so far")
    static final class RequestLatency extends Sample {
        @Label("At Most")
        @Timespan
        long atMost;

        @Label("Requests")
        long requests;
    }

    @Name("io.farwire.PortCounter")
    @Label("Port Counter")
    static final class PortCounter extends Sample {
        @Label("Counter")
        String counter = "";

        @Label("Value")
        long value;
    }

    private final Inventory node;

    StatusEvents(Inventory node) {
        this.node = node;
    }

    /** What commits each type of event. */
    Map<Class<? extends Event>, Runnable> hooks() {
        return Map.of(
                NodeStatus.class, this::sampleNode,
                ConnectionStatus.class, () -> node.connections().keySet().forEach(this::sample),
                RequestLatency.class,
                        () -> node.stats().requestLatency().buckets().forEach(this::sampleBucket),
                PortCounter.class, () -> node.stats().portCounters().forEach(this::sampleCounter));
    }

    private void sampleNode() {
        Stats stats = node.stats();
        NodeStatus event = new NodeStatus();
        event.measure(stats::get);
        event.listeners = join(node.listeners().stream().map(Inventory.Listening::address));
        event.connections = stats.get(Metric.CONNECTIONS);
        event.budgetUsed = stats.get(Metric.BUDGET_USED_BYTES);
        event.budgetLimit = stats.get(Metric.BUDGET_LIMIT_BYTES);
        event.lockLimit = stats.get(Metric.REGISTERED_LIMIT_BYTES);
        event.registrationsRefused = stats.get(Metric.REGISTRATIONS_REFUSED);
        commit(event);
    }

    private void sample(ManagedConnection managed) {
        Connection connection = managed.connection();
        ConnectionGauges gauges = managed.gauges();
        ConnectionStatus event = new ConnectionStatus();
        event.measure(gauges::get);
        event.peer = connection.remoteAddress().toString();
        event.transport = connection.transport().toString();
        event.paths = join(connection.paths().stream().filter(PathStats::isUp));
        event.encrypted = connection.security().isEncrypted();
        event.waitingFor = join(gauges.waits().stream());
        commit(event);
    }

    private void sampleBucket(long atMostNanos, long requests) {
        RequestLatency event = new RequestLatency();
        event.atMost = atMostNanos;
        event.requests = requests;
        commit(event);
    }

    private void sampleCounter(String name, long value) {
        PortCounter event = new PortCounter();
        event.counter = name;
        event.value = value;
        commit(event);
    }

    private static String join(Stream<?> items) {
        return items.map(Object::toString).collect(Collectors.joining(", "));
    }

    private void commit(Sample event) {
        event.node = System.identityHashCode(node);
        event.commit();
    }
}
