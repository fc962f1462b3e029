package io.farwire.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Acceptor;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.SendResult;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.sim.LinkTiming;
import io.farwire.sim.LogWatch;
import io.farwire.sim.Profile;
import io.farwire.sim.SimHost;
import io.farwire.sim.Simulation;
import io.farwire.testkit.LongTest;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Many simulated nodes at once. The rates are those of {@link LinkTiming}, and of no hardware. */
class ClusterTest {

    private static final int KIB = 1024;
    private static final Duration AMPLE = Duration.ofMinutes(10);

    private final Simulation sim = new Simulation(1);
    private final Choices draw = new Choices(sim.random());
    private final Sockets sockets = new Sockets(sim, draw);
    private final List<PlainNode> nodes = new ArrayList<>();
    private final LogWatch log = new LogWatch(_ -> {});

    private PlainNode node(Settings.Builder settings) {
        PlainNode node = new PlainNode(sim, sockets, sim.addMachine(Profile.CONNECTX, 1), settings);
        nodes.add(node);
        return node;
    }

    private static String listen(PlainNode node, Acceptor acceptor) throws FarwireException {
        return node.loop
                .listen(node.address().getHostAddress() + ":0", acceptor)
                .address()
                .toString();
    }

    private Connection connect(PlainNode from, String address, Handler handler) {
        CompletableFuture<Connection> connected = from.loop.connectAsync(address, handler);
        sim.runUntil(connected::isDone);
        assertThat(connected.join().transport()).isEqualTo(Transport.RDMA);
        return connected.join();
    }

    @AfterEach
    void leaveNothing() {
        try (log) {
            for (PlainNode node : nodes) {
                node.node.connections().forEach(Connection::abort);
                sim.runUntil(node.node.startShutdown(Duration.ofSeconds(1))::isDone);
            }
            sim.runFor(Duration.ofSeconds(2));
            sim.verify();
        }
    }

    @Test
    void sixteenNodesAllToAllLoseNothingThroughFaults() throws FarwireException {
        allToAll(16);
    }

    @Test
    @LongTest
    void norDoSixtyFour() throws FarwireException {
        allToAll(64);
    }

    private void allToAll(int count) throws FarwireException {
        List<Connection> connections = new ArrayList<>();
        List<String> addresses = new ArrayList<>();
        for (int index = 0; index < count; index++) {
            PlainNode node = node(Settings.builder());
            addresses.forEach(address -> connections.add(connect(node, address, (_, _) -> {})));
            addresses.add(listen(node, _ -> inOrderEcho()));
        }
        int rounds = 6;
        int[] answered = {0};
        for (int round = 0; round < rounds; round++) {
            byte number = (byte) round;
            for (Connection connection : connections) {
                byte[] body = new byte[draw.spread(1, 40 * KIB)];
                Arrays.fill(body, number);
                var _ = connection.requestAsync(body, AMPLE).thenAccept(reply -> {
                    try (reply) {
                        answered[0] += reply.segment().mismatch(MemorySegment.ofArray(body)) < 0 ? 1 : 0;
                    }
                });
            }
            for (int fault = 0; fault < count / 4; fault++) {
                SimHost card = draw.oneOf(nodes).card(0);
                sim.after(draw.below(100_000), draw.oneIn(2) ? card::breakQueuePair : card::cutLink);
                sim.after(Duration.ofMillis(draw.between(1, 1500)), card::heal);
            }
            sim.runFor(Duration.ofMillis(200));
        }

        sim.runUntil(() -> answered[0] == rounds * connections.size(), AMPLE);

        assertThat(answered[0]).isEqualTo(rounds * connections.size());
        assertThat(connections).noneMatch(connection -> connection.closed().isDone());
        assertThat(connections).anyMatch(connection -> connection.stats().get(Metric.PATHS_FAILED) > 0);
    }

    /** Answers only requests that come once and in order. */
    private static Handler inOrderEcho() {
        int[] next = {0};
        return Handler.forRequests((peer, request) -> {
            if (request.getByte(0) == next[0]++) {
                peer.reply(request.requestId(), request.segment());
            }
        });
    }

    @Test
    void underIncastTheSlowestOfAHundredGetsHalfTheMeanRate() throws FarwireException {
        incast(100);
    }

    @Test
    @LongTest
    void soDoesTheSlowestOfAThousand() throws FarwireException {
        incast(1000);
    }

    private void incast(int count) throws FarwireException {
        long budget = 256L * KIB * KIB;
        PlainNode receiver = node(Settings.builder().set("max-memory", String.valueOf(budget)));
        List<long[]> received = new ArrayList<>();
        String address = listen(receiver, _ -> {
            long[] bytes = {0};
            received.add(bytes);
            return (_, message) -> bytes[0] += message.length();
        });
        MemorySegment payload = MemorySegment.ofArray(new byte[2 * KIB]);
        Handler sender = new Handler() {
            @Override
            public void onMessage(Connection connection, Message message) {}

            @Override
            public void onWritable(Connection connection) {
                while (connection.trySend(payload) == SendResult.ACCEPTED) {
                    // Each round sends one.
                }
            }
        };
        List<Connection> senders = Stream.generate(
                        () -> connect(node(Settings.builder().set("send-queue", "32 KiB")), address, sender))
                .limit(count)
                .toList();
        sim.time(new LinkTiming(10_000_000_000L, Duration.ofNanos(10_000)));
        senders.forEach(Connection::requestWritable);
        sim.runUntil(() -> received.stream().allMatch(bytes -> bytes[0] > 0));
        received.forEach(bytes -> bytes[0] = 0);

        while (received.stream().mapToLong(bytes -> bytes[0]).sum() < 512L * KIB * count) {
            sim.runFor(Duration.ofMillis(1));
            assertThat(receiver.node.pool().budget().total()).isLessThanOrEqualTo(budget);
        }

        LongSummaryStatistics bytes =
                received.stream().mapToLong(each -> each[0]).summaryStatistics();
        System.out.printf(
                "Incast of %d: the slowest got %.2f of the mean, simulated%n",
                count, bytes.getMin() / bytes.getAverage());
        assertThat((double) bytes.getMin()).isGreaterThanOrEqualTo(bytes.getAverage() / 2);
    }
}
