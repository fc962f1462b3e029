package io.farwire.contract;

import static io.farwire.Access.READ;
import static io.farwire.Access.WRITE;
import static io.farwire.SendResult.ACCEPTED;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.failureOf;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.MIB;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.testkit.Await.DEADLINE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Grant;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import io.farwire.Transport;
import io.farwire.internal.node.FarwireNode;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.LongTest;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The promises that only make sense with a card. */
@RdmaTest
class DeviceLimitsTest extends Contract {
    private static final List<TestTransport> BOTH = List.of(TestTransport.RDMA, TestTransport.RDMACM);

    DeviceLimitsTest() {
        testTransport = TestTransport.RDMA;
    }

    @Test
    void oneListenerServesRdmaSharedMemoryAndTcpPeersAtOnce() throws Exception {
        configure();
        String address = closing(serverNode.listen(testTransport.host() + ":0", _ -> Peer.echo()))
                .address()
                .toString();
        List<Connection> clients = List.of(
                checked(clientNode.connect(address), Transport.SHM),
                checked(clientNode.connect("rdma://" + address), Transport.RDMA),
                checked(clientNode.connect("tcp://" + address), Transport.TCP));

        assertEchoes(clients, EACH_PATH);
    }

    @Test
    void ipv6Works() throws Exception {
        configure();
        for (TestTransport each : BOTH) {
            String anyPort = each.address("[" + Lab.ipv6().getHostAddress() + "]", 0);
            Listener listener = closing(serverNode.listen(anyPort, _ -> Peer.echo()));

            Connection client = connect(listener, new Peer());

            assertThat(client.remoteAddress().getAddress()).isEqualTo(Lab.ipv6());
            assertEchoes(List.of(client), EACH_PATH);
        }
    }

    @Test
    @OnlyOn(value = Driver.SIW, guest = true)
    void portsThatTcpHasArePassedOver() throws Exception {
        int first = 30_000;
        int ports = 256;
        testTransport = TestTransport.RDMACM;
        configure();
        closing(Lab.confinePorts(first, first + ports - 1));
        for (int port = first; port < first + ports; port += 4) {
            closing(new Socket()).bind(new InetSocketAddress(Lab.ipv4(), port));
        }

        // Each end meets a taken port one time in four.
        for (int round = 0; round < 20; round++) {
            try (Listener listener =
                            serverNode.listen(testTransport.address(testTransport.host(), 0), _ -> Peer.echo());
                    Connection client = connect(listener, new Peer())) {
                assertThat(listener.address().port()).isBetween(first, first + ports - 1);
                assertThat(client.transport()).isEqualTo(Transport.RDMA);
            }
        }
    }

    @Test
    @OnlyOn({Driver.RXE, Driver.SIW})
    void onDemandPagingThatTheCardLacksMeansCopyingAndOneWarning() throws Exception {
        serverNode = node();
        clientNode = node("rdma.on-demand-paging=true");
        Pair pair = pair();
        int lent = 0;

        while (metric(pair.client(), Metric.SLOT_MESSAGES) == 0 && lent < 100) {
            assertThat(pair.client().tryLend(new MemorySegment[] {payload(++lent, MEDIUM)}, new CompletionFuture()))
                    .isEqualTo(ACCEPTED);
            expect(pair.server(), lent, MEDIUM);
            settle(pair.client());
        }

        assertThat(metric(pair.client(), Metric.SLOT_MESSAGES)).isPositive();
        assertThat(metric(pair.client(), Metric.BYTES_COPIED)).isEqualTo((long) lent * MEDIUM);
        assertThat(warnings.take()).singleElement().asString().contains("on-demand paging", "copied");
    }

    @Test
    void aReadCompletesWhileTheOwnersProcessIsStopped() throws Exception {
        clientNode = node();
        Child owner = closing(Child.java(Owner.class));
        List<RemoteRegion> remotes = new ArrayList<>();
        for (TestTransport each : BOTH) {
            remotes.add(await(
                    checked(clientNode.connect(Owner.address(owner, each))).lookup(Owner.REGION)));
        }

        owner.signal(Child.Signal.STOP);
        Await.until("every thread of the owner to stop", () -> isStopped(owner));

        for (RemoteRegion remote : remotes) {
            Buffer into = closing(clientNode.buffer(Owner.REGION_BYTES));
            await(remote.read(0, into));
            assertPayload(into.segment(), 1, Owner.REGION_BYTES);
        }
        assertThat(isStopped(owner)).isTrue();
    }

    @Test
    @OnlyOn(guest = true)
    @LongTest
    void theDefaultSizesServe32ConnectionsForAnUnprivilegedUserWith8MibToLock() throws Exception {
        clientNode = node();
        Child owner = startOwnerWith8MibToLock();
        List<Connection> clients = new ArrayList<>();

        // Each uses every path before the next connects, so optional memory has its chance to crowd them out.
        while (clients.size() < 32) {
            clients.add(checked(clientNode.connect(Owner.address(owner, BOTH.get(clients.size() % 2)))));
            assertEchoes(List.of(clients.getLast()), List.of(MEDIUM, MEDIUM, 40 * KIB));
        }

        assertEchoes(clients, List.of(100));
        assertEchoes(List.of(clients.getFirst(), clients.getLast()), EACH_PATH);
        assertThat(Files.readString(Path.of("/proc/" + owner.pid() + "/status")))
                .containsPattern("Uid:\\s+65534")
                .containsPattern("CapEff:\\s+0+4\n");
    }

    @Test
    @OnlyOn(guest = true)
    @LongTest
    void thatUserCanHoldTwoHundredQuietConnections() throws Exception {
        holdConnections(startOwnerWith8MibToLock(), 200);
    }

    @Test
    @LongTest
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    void oneNodeHoldsTwoThousandConnections() throws Exception {
        holdConnections(closing(Child.java(Owner.class)), 2000);
    }

    private void holdConnections(Child owner, int count) throws Exception {
        clientNode = node();
        Map<String, Long> notReady = notReadyCounters();
        List<Connection> clients = new ArrayList<>();
        long start = System.nanoTime();
        while (clients.size() < count) {
            List<CompletableFuture<Connection>> batch = IntStream.range(0, 20)
                    .mapToObj(each -> clientNode.connectAsync(Owner.address(owner, BOTH.get(each % 2)), new Peer()))
                    .toList();
            batch.forEach(connecting -> clients.add(checked(await(connecting))));
        }
        System.out.printf("%d connections came up in %d s.%n", count, (System.nanoTime() - start) / 1_000_000_000);
        // Heartbeats borrow a ring now and then.
        Await.until(
                "the links to have a page each",
                () -> ((FarwireNode) clientNode).pool().budget().total() <= count * 5L * KIB);

        // The second size goes in pieces.
        assertEchoes(clients, List.of(100, 3 * KIB));

        assertThat(clients).allMatch(client -> client.transport() == Transport.RDMA);
        assertThat(clientNode.stats().get(Metric.PATHS_FAILED)).isZero();
        assertThat(notReadyCounters()).isEqualTo(notReady);
    }

    /** Soft-iWARP has none. There a packet that finds no buffer ends its connection. */
    private static Map<String, Long> notReadyCounters() {
        if (Lab.driver() == Driver.SIW) {
            return Map.of();
        }
        Map<String, Long> counters = new TreeMap<>(Lab.counters());
        counters.keySet().removeIf(name -> !name.contains("rnr"));
        assertThat(counters).isNotEmpty();
        return counters;
    }

    private Child startOwnerWith8MibToLock() {
        // The one capability lets it read a class path under root's home. It does not lift the limit.
        List<String> command = new ArrayList<>(List.of(
                "prlimit",
                "--memlock=" + 8 * MIB,
                "setpriv",
                "--reuid=65534",
                "--regid=65534",
                "--clear-groups",
                "--inh-caps=+dac_read_search",
                "--ambient-caps=+dac_read_search"));
        command.addAll(Child.javaCommand(List.of(), Owner.class));
        return closing(Child.start(command));
    }

    @Test
    void closingANodeGivesBackEveryDeviceDescriptorAndMapping() {
        // In a process of its own, since librdmacm serves all the nodes of one.
        try (Child user = Child.java(DeviceUser.class)) {
            assertThat(user.awaitExit(DEADLINE.multipliedBy(3))).as("%s", user).isZero();
        }
    }

    @Test
    void anotherConnectionsRemoteKeyReadsAndWritesNothing() throws Exception {
        // With no other path to go on over, a refusal by the card ends the connection.
        testTransport = TestTransport.RDMACM;
        configure();
        Region secret = closing(serverNode.allocateRegion(KIB));
        secret.segment().copyFrom(payload(1, KIB));
        Pair rightful = pair();
        RemoteRegion granted = await(rightful.client()
                .redeem(rightful.server().grant(secret, 0, KIB, READ, WRITE).token()));
        Buffer zeroes = closing(clientNode.buffer(KIB));

        assertThat(failureOf(withTheKeyOf(rightful.client()).read(0, zeroes)).code())
                .isIn(Code.LINK_FAILED, Code.PEER_LOST, Code.PEER_ABORTED);
        assertThat(zeroes.segment().toArray(JAVA_LONG)).containsOnly(0);
        assertThat(failureOf(withTheKeyOf(rightful.client()).write(0, zeroes)).code())
                .isIn(Code.LINK_FAILED, Code.PEER_LOST, Code.PEER_ABORTED);

        assertPayload(secret.segment(), 1, KIB);
        await(granted.read(0, zeroes));
        assertPayload(zeroes.segment(), 1, KIB);
    }

    @Test
    @OnlyOn(guest = true)
    void noRouteAndUnreachableAreToldApart() {
        clientNode = node();
        // An address of this guest's own that it has no route to, so that no packet is sent anywhere.
        String host = "198.51.100.1";
        ip("address add " + host + "/32 dev lo");
        closing(() -> ip("address del " + host + "/32 dev lo"));
        ip("route del local " + host + " table local");

        BOTH.forEach(each -> assertFails(() -> clientNode.connect(each.address(host, 7000)), Code.NO_ROUTE));

        ip("route add unreachable " + host);
        closing(() -> ip("route del unreachable " + host));
        BOTH.forEach(each -> assertFails(() -> clientNode.connect(each.address(host, 7000)), Code.UNREACHABLE));
    }

    private static void ip(String arguments) {
        Lab.requireGuest();
        Child.run(("ip " + arguments).split(" "));
    }

    /** A handle on a new connection, given another's address and key. No public call can do that. */
    private RemoteRegion withTheKeyOf(Connection other) throws Exception {
        Pair pair = pair();
        Grant grant = pair.server().grant(closing(serverNode.allocateRegion(KIB)), 0, KIB, READ, WRITE);
        RemoteRegion handle = await(pair.client().redeem(grant.token()));
        Object own = keysOf(pair.client());
        Object stolen = keysOf(other);
        for (String column : List.of("addresses", "keys")) {
            System.arraycopy(field(stolen, column), 0, field(own, column), 0, 1);
        }
        return handle;
    }

    private static Object keysOf(Connection connection) throws ReflectiveOperationException {
        return field(((List<?>) field(connection, "links", "delivery", "live", "cards")).getFirst(), "keys");
    }

    private static Object field(Object root, String... names) throws ReflectiveOperationException {
        Object value = root;
        for (String name : names) {
            Field field = value.getClass().getDeclaredField(name);
            field.setAccessible(true);
            value = field.get(value);
        }
        return value;
    }

    private static boolean isStopped(Child child) throws IOException {
        try (Stream<Path> threads = Files.list(Path.of("/proc/" + child.pid() + "/task"))) {
            for (Path thread : threads.toList()) {
                if (!Files.readString(thread.resolve("status")).contains("T (stopped)")) {
                    return false;
                }
            }
        }
        return true;
    }

    private void assertEchoes(List<Connection> clients, List<Integer> sizes) {
        for (int size : sizes) {
            List<CompletableFuture<Message>> replies = clients.stream()
                    .map(client -> client.requestAsync(payload(2, size), DEADLINE))
                    .toList();
            replies.forEach(reply -> assertPayload(closing(await(reply)).segment(), 2, size));
        }
    }
}
