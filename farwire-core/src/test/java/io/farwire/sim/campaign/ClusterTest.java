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
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Many simulated nodes at once. The rates are those of {@link LinkTiming}, and of no hardware. */
class ClusterTest {

    private static final int KIB = 1024;
    private static final MemorySegment PAYLOAD = MemorySegment.ofArray(new byte[2 * KIB]);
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

    @Test
    void aSenderThatIsNotReadHoldsUpNoOther() throws FarwireException {
        PlainNode receiver = node(Settings.builder().set("max-memory", "16 MiB"));
        List<long[]> received = new ArrayList<>();
        String address = listen(receiver, _ -> counting(received));
        List<Connection> senders = floodingSenders(address, 20);
        receiver.node.connections().subList(0, 10).forEach(Connection::pause);

        senders.forEach(Connection::requestWritable);

        sim.runUntil(() -> received.stream().skip(10).allMatch(bytes -> bytes[0] > 2 * KIB * KIB));
        assertThat(received.subList(0, 10)).allMatch(bytes -> bytes[0] == 0);
    }

    @Test
    void aCrowdedNodeLendsABusyLaneItsWholeWindowUntilThatGoesQuiet() throws FarwireException {
        // The third connection starts with a third of a sixteenth of this.
        PlainNode receiver = node(Settings.builder().set("max-memory", "16 MiB").set("rdma.slot-arena", "0"));
        List<long[]> received = new ArrayList<>();
        String address = listen(receiver, _ -> counting(received));
        Connection sender = Stream.generate(
                        () -> connect(node(Settings.builder().set("send-queue", "1")), address, (_, _) -> {}))
                .limit(3)
                .toList()
                .getLast();
        sim.runUntil(() -> receiver.node.connections().size() == 3);
        Connection lane = receiver.node.connections().getLast();
        assertThat(bytesAheadOfAPause(sender, lane)).isBetween(300 * KIB, 350 * KIB);

        for (int round = 0; round < 1000 && received.getLast()[0] < 8 * KIB * KIB; round++) {
            sendUntilFull(sender);
        }
        assertThat(bytesAheadOfAPause(sender, lane)).isBetween(750 * KIB, 1030 * KIB);

        // A reader that has stopped is not a quiet one: its backlog is what was lent.
        lane.pause();
        for (int round = 0; round < 100; round++) {
            sendUntilFull(sender);
        }
        sim.runFor(Duration.ofSeconds(30));
        assertThat(receiver.node.pool().budget().tryLend(2 * KIB * KIB))
                .as("the loan stands")
                .isFalse();
        lane.resume();

        sim.runFor(Duration.ofSeconds(30));
        assertThat(bytesAheadOfAPause(sender, lane)).isBetween(300 * KIB, 350 * KIB);
        assertThat(receiver.node.pool().budget().tryLend(2 * KIB * KIB))
                .as("the whole loan is back")
                .isTrue();
    }

    private int bytesAheadOfAPause(Connection sender, Connection receiver) {
        receiver.pause();
        int total = 0;
        for (int sent; total < 8 * KIB * KIB && (sent = sendUntilFull(sender)) > 0; ) {
            total += sent;
        }
        receiver.resume();
        sim.runFor(Duration.ofMillis(10));
        return total;
    }

    private int sendUntilFull(Connection sender) {
        int[] sent = {0};
        sender.executor().execute(() -> {
            while (sender.trySend(PAYLOAD) == SendResult.ACCEPTED) {
                sent[0] += (int) PAYLOAD.byteSize();
            }
        });
        sim.runFor(Duration.ofMillis(2));
        return sent[0];
    }

    @Test
    void aConnectionThatHasGoneQuietKeepsOnePageWhateverItSent() throws FarwireException {
        PlainNode server = node(Settings.builder());
        PlainNode client = node(Settings.builder());
        Connection connection = connect(client, listen(server, _ -> inOrderEcho()), (_, _) -> {});

        for (int round = 0; round < 6; round++) {
            byte[] body = new byte[round % 3 == 0 ? 100 : 40 * KIB];
            body[0] = (byte) round;
            CompletableFuture<Message> reply = connection.requestAsync(body, AMPLE);
            sim.runUntil(reply::isDone);
            reply.join().close();
            if (round % 3 == 2) {
                assertThat(server.node.pool().budget().total())
                        .as("with an arena")
                        .isGreaterThan(KIB * KIB);
                sim.runFor(Duration.ofSeconds(90));
                BooleanSupplier onePageEach = () -> Stream.of(server, client)
                        .allMatch(end -> end.node.pool().budget().total() == 4 * KIB);
                // A heartbeat may be on its way.
                assertThat(sim.runUntil(onePageEach, Duration.ofMillis(10))).isTrue();
            }
        }
        assertThat(connection.stats().get(Metric.PATHS_FAILED)).isZero();
    }

    private static Handler counting(List<long[]> received) {
        long[] bytes = {0};
        received.add(bytes);
        return (_, message) -> bytes[0] += message.length();
    }

    /** Each starts at {@code requestWritable}. */
    private List<Connection> floodingSenders(String address, int count) {
        Handler sender = new Handler() {
            @Override
            public void onMessage(Connection connection, Message message) {}

            @Override
            public void onWritable(Connection connection) {
                while (connection.trySend(PAYLOAD) == SendResult.ACCEPTED) {
                    // Each round sends one.
                }
            }
        };
        return Stream.generate(() -> connect(node(Settings.builder().set("send-queue", "32 KiB")), address, sender))
                .limit(count)
                .toList();
    }

    private void incast(int count) throws FarwireException {
        long budget = 256L * KIB * KIB;
        PlainNode receiver = node(Settings.builder().set("max-memory", String.valueOf(budget)));
        List<long[]> received = new ArrayList<>();
        List<Connection> senders = floodingSenders(listen(receiver, _ -> counting(received)), count);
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
