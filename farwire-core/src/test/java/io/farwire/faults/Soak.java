package io.farwire.faults;

import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.failureOf;
import static io.farwire.contract.Outcomes.next;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.OperatingSystemMXBean;
import io.farwire.Acceptor;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.RemoteRegion;
import io.farwire.contract.Payloads;
import io.farwire.contract.TestTransport;
import io.farwire.internal.connection.PathControl;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Lab;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * Keeps connections busy between two long-lived nodes and a process that comes and goes, and harms one after another.
 * Each end is audited, and a connection that was not harmed must live.
 */
final class Soak implements AutoCloseable {
    private static final int PAIRS = 8;
    private static final int STEPS_PER_MISHAP = 20;
    private static final int MAX_BACKLOG = 400;

    private enum Mishap {
        CLOSE,
        CLOSE_BOTH,
        ABORT,
        PAUSE,
        THROW,
        STALL,
        FAIL_OVER,
        ABANDON_CONNECT
    }

    private record Pair(Traffic client, Traffic server, RemoteRegion region) {}

    private final Random random;
    private final List<TestTransport> carriers;

    /** Its links shrink between bursts. */
    private final Node clientNode =
            TestTransport.TCP.open("wait=sleep", "loops=2", "pool-idle=0", "rdma.idle-release=200 ms");

    private final Node serverNode = TestTransport.TCP.open("spin-time=20 us", "loops=2", "pool-idle=0");

    /** For the other process, with the default idle timeout, unless emulation can hold a cold JVM up for longer. */
    private final Node outwardNode =
            TestTransport.TCP.open("wait=sleep", "idle-timeout=" + (Lab.inGuest() ? 30 : 10) + " s", "pool-idle=0");

    private final Map<TestTransport, String> addresses = new EnumMap<>(TestTransport.class);
    private final BlockingQueue<Traffic> accepted = new LinkedBlockingQueue<>();
    private final List<Pair> pairs = new ArrayList<>();
    private final Map<String, Long> tally = new TreeMap<>();

    Soak(long seed, List<TestTransport> carriers) throws FarwireException {
        this.random = new Random(seed);
        this.carriers = carriers;
        Service.announceRegion(serverNode);
        for (TestTransport testTransport : carriers) {
            addresses.put(
                    testTransport,
                    serverNode
                            .listen(testTransport.anyPort(), this::accept)
                            .address()
                            .toString());
        }
    }

    private Handler accept(Acceptor.Applicant applicant) {
        Traffic traffic = Traffic.sending(3);
        if (applicant.greeting().length == 0) {
            accepted.add(traffic);
        }
        return traffic;
    }

    /** Runs for a while, ends the other process in the middle of its traffic, and leaves no connection open. */
    void round(Duration length, Pace pace) throws Exception {
        while (pairs.size() < PAIRS) {
            pairs.add(connect());
        }
        try (PeerProcess process = new PeerProcess(carriers)) {
            List<Traffic> outward = new ArrayList<>();
            for (TestTransport testTransport : carriers) {
                outward.add(Service.visit(outwardNode, testTransport, process.address(testTransport)));
            }
            for (long start = System.nanoTime(); System.nanoTime() - start < length.toNanos(); pace.rest()) {
                step();
                if (random.nextInt(STEPS_PER_MISHAP) == 0) {
                    harm(random.nextInt(PAIRS), pick(List.of(Mishap.values())));
                    pick(outward).assertFlows();
                }
            }
            lose(process, outward);
        }
        for (Pair pair : pairs) {
            assertOpen(pair);
            pair.client().connection().close();
            audit(pair, Set.of(Code.CLOSED));
        }
        pairs.clear();
    }

    private Pair connect() throws Exception {
        TestTransport testTransport = pick(carriers);
        Traffic client = Traffic.sending(3);
        Connection connection = clientNode.connect(addresses.get(testTransport), client);
        assertThat(connection.transport()).isEqualTo(testTransport.transport);
        count("connections", 1);
        return new Pair(client, next(accepted), await(connection.lookup(Service.REGION_ID)));
    }

    private void step() throws Exception {
        Pair pair = pick(pairs);
        assertOpen(pair);
        burst(either(pair), 40);
        int number = random.nextInt(1 << 16);
        int size = 1 + random.nextInt(1 << random.nextInt(19));
        switch (random.nextInt(4)) {
            case 0 -> request(either(pair).connection(), number, size);
            case 1 -> writeAndReadBack(pair.region(), number, size);
            default -> {}
        }
    }

    private void burst(Traffic end, int most) {
        if (end.backlog() < MAX_BACKLOG) {
            end.send(1 + random.nextInt(most));
        }
    }

    private void request(Connection connection, int number, int size) throws Exception {
        try (Message reply = connection.request(payload(number, size), Await.DEADLINE)) {
            assertPayload(reply.segment(), number, size);
        }
        count("requests", 1);
    }

    private void writeAndReadBack(RemoteRegion region, int number, int size) {
        try (Buffer from = clientNode.buffer(size);
                Buffer into = clientNode.buffer(size)) {
            from.segment().copyFrom(payload(number, size));
            await(region.write(0, from));
            await(region.read(0, into));
            assertPayload(into.segment(), number, size);
        }
        count("transfers", 2);
    }

    private void harm(int index, Mishap mishap) throws Exception {
        Pair pair = pairs.get(index);
        Traffic victim = either(pair);
        Connection connection = victim.connection();
        burst(pair.client(), 150);
        burst(pair.server(), 150);
        switch (mishap) {
            case CLOSE -> replace(index, connection::close, Set.of(Code.CLOSED));
            case CLOSE_BOTH -> {
                Connection server = pair.server().connection();
                server.executor().execute(server::close);
                replace(index, pair.client().connection()::close, Set.of(Code.CLOSED));
            }
            case ABORT -> replace(index, connection::abort, Set.of(Code.ABORTED, Code.PEER_ABORTED, Code.PEER_LOST));
            case PAUSE -> {
                connection.pause();
                Thread.sleep(random.nextInt(100));
                connection.resume();
            }
            case THROW -> victim.stumble(1 + random.nextInt(5));
            case STALL -> {
                long nanos = random.nextLong(100_000_000);
                connection.executor().execute(() -> LockSupport.parkNanos(nanos));
            }
            case FAIL_OVER -> count("paths ended", await(((PathControl) connection).endCardPath()) ? 1 : 0);
            case ABANDON_CONNECT -> {
                var connect = clientNode.connectAsync(addresses.get(pick(carriers)), Traffic.sending(3), new byte[1]);
                LockSupport.parkNanos(random.nextLong(2_000_000));
                if (!connect.cancel(false)) {
                    await(connect).abort();
                }
            }
        }
        count(mishap.name().toLowerCase(Locale.ROOT), 1);
    }

    private void replace(int index, Runnable end, Set<Code> causes) throws Exception {
        CompletableFuture<Message> pending =
                Traffic.pendingRequest(either(pairs.get(index)).connection());
        end.run();
        audit(pairs.get(index), causes);
        failureOf(pending);
        pairs.set(index, connect());
    }

    private void lose(PeerProcess process, List<Traffic> outward) {
        boolean freeze = random.nextInt(3) == 0;
        outward.forEach(Traffic::assertOpen);
        outward.forEach(traffic -> traffic.send(Traffic.ENDLESS));
        process.signal(freeze ? Child.Signal.STOP : Child.Signal.KILL);
        for (Traffic traffic : outward) {
            assertThat(traffic.awaitEnd().code())
                    .isIn(TestTransport.causesOfALostPeer(
                            traffic.connection(), freeze ? Code.PEER_SILENT : Code.PEER_LOST));
            count("messages", traffic.received());
        }
        count(freeze ? "freeze" : "kill", 1);
    }

    private void audit(Pair pair, Set<Code> causes) {
        List<FarwireException> ends =
                List.of(pair.client().awaitEnd(), pair.server().awaitEnd());
        assertThat(ends).allSatisfy(end -> assertThat(end.code()).as("%s", end).isIn(causes));
        if (causes.contains(Code.CLOSED)) {
            assertThat(pair.server().received()).isEqualTo(pair.client().sent());
            assertThat(pair.client().received()).isEqualTo(pair.server().sent());
        }
        assertConfirmedWereDelivered(pair.client().connection(), pair.server().connection());
        assertConfirmedWereDelivered(pair.server().connection(), pair.client().connection());
        count("messages", pair.client().received() + pair.server().received());
    }

    private static void assertConfirmedWereDelivered(Connection from, Connection to) {
        assertThat(to.stats().get(Metric.MESSAGES_RECEIVED))
                .isBetween(
                        from.stats().get(Metric.MESSAGES_CONFIRMED),
                        from.stats().get(Metric.MESSAGES_SUBMITTED));
    }

    private static void assertOpen(Pair pair) {
        pair.client().assertOpen();
        pair.server().assertOpen();
    }

    private Traffic either(Pair pair) {
        return random.nextBoolean() ? pair.client() : pair.server();
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private void count(String what, long more) {
        tally.merge(what, more, Long::sum);
    }

    /** The total of a metric over the three nodes. */
    long total(Metric metric) {
        return Stream.of(clientNode, serverNode, outwardNode)
                .mapToLong(node -> node.stats().get(metric))
                .sum();
    }

    @Override
    public String toString() {
        return tally + ", " + total(Metric.BYTES_RECEIVED) / Payloads.MIB + " MiB received";
    }

    @Override
    public void close() {
        outwardNode.close();
        clientNode.close();
        serverNode.close();
    }

    /** Holds the process to an eighth of a core, so that a soak can run beside other work. */
    static final class Pace {
        private final long start = System.nanoTime();
        private final long cpuAtStart = cpuNanos();

        void rest() throws InterruptedException {
            long ahead = 8 * (cpuNanos() - cpuAtStart) - (System.nanoTime() - start);
            Thread.sleep(Duration.ofNanos(Math.clamp(ahead, 0, 200_000_000)));
        }

        private static long cpuNanos() {
            return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class)
                    .getProcessCpuTime();
        }
    }
}
