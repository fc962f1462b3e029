package io.farwire.internal.transport.rdma.route;

import static io.farwire.Fallback.Reason.DISABLED;
import static io.farwire.Fallback.Reason.NO_COMMON_NETWORK;
import static io.farwire.Fallback.Reason.NO_DEVICE;
import static io.farwire.Fallback.Reason.PORT_DOWN;
import static io.farwire.internal.transport.rdma.route.Host.at;
import static io.farwire.internal.transport.rdma.route.Reachability.COMMON_NETWORK;
import static io.farwire.internal.transport.rdma.route.Reachability.INFINIBAND_SUBNET;
import static io.farwire.internal.transport.rdma.route.Reachability.LINK_LOCAL;
import static io.farwire.internal.transport.rdma.route.Reachability.TCP_ADDRESSES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.farwire.Fallback;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.QueuePairRoute;
import io.farwire.sim.Profile;
import java.net.InetAddress;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class CandidatesTest {
    /** TCP addresses on a network that has no card. */
    private static final String CLIENT = "192.0.2.1";

    private static final String SERVER = "192.0.2.2";

    static Stream<Arguments> pairs() {
        return Stream.of(
                argumentSet(
                        "one card",
                        at("10.0.0.1").roce("a", "fe80::1/64", "10.0.0.1/24"),
                        at("10.0.0.2").roce("b", "fe80::2/64", "10.0.0.2/24"),
                        "a:3 b:3",
                        TCP_ADDRESSES),
                argumentSet(
                        "IPv6",
                        at("fd00::1").roce("a", "10.0.0.1/24", "fd00::1/64"),
                        at("fd00::2").roce("b", "10.0.0.2/24", "fd00::2/64"),
                        "a:3 b:3",
                        TCP_ADDRESSES),
                argumentSet(
                        "routed TCP addresses beat a common network",
                        at("10.1.0.1").roce("a0", "10.0.0.1/24").roce("a1", "10.1.0.1/24"),
                        at("10.2.0.2").roce("b0", "10.0.0.2/24").roce("b1", "10.2.0.2/24"),
                        "a1:1 b1:1",
                        TCP_ADDRESSES),
                argumentSet(
                        "two cards on one network",
                        at("10.0.0.3").roce("a0", "10.0.0.1/24").roce("a1", "10.0.0.3/24"),
                        at("10.0.0.2").roce("b0", "10.0.0.2/24").roce("b1", "10.0.0.4/24"),
                        "a1:1 b0:1",
                        TCP_ADDRESSES),
                argumentSet(
                        "a bond with a VLAN",
                        at("10.7.0.1").roce("mlx5_bond_0", "fe80::1/64", "10.0.0.1/24", "10.7.0.1/24"),
                        at("10.7.0.2").roce("b", "10.7.0.2/24"),
                        "mlx5_bond_0:5 b:1",
                        TCP_ADDRESSES),
                argumentSet(
                        "a bond over two devices, one of them down",
                        at("10.0.0.1").down("a0").roce("a1", "10.0.0.1/24"),
                        at("10.0.0.2").roce("b", "10.0.0.2/24"),
                        "a1:1 b:1",
                        TCP_ADDRESSES),
                argumentSet(
                        "pods with a second interface, among others' devices",
                        at(CLIENT).roce("vf0").roce("vf1", "fe80::1/64", "10.5.0.1/16"),
                        at(SERVER).roce("vf2", "10.4.0.2/16").roce("vf3", "fe80::2/64", "10.5.9.2/16"),
                        "vf1:3 vf3:3",
                        COMMON_NETWORK),
                argumentSet(
                        "only the listener's TCP address has a card",
                        at(CLIENT).roce("a0", "10.0.0.1/24").roce("a1", "10.1.0.1/24"),
                        at("10.1.0.2").roce("b0", "10.0.0.2/24").roce("b1", "10.1.0.2/24"),
                        "a1:1 b1:1",
                        COMMON_NETWORK),
                argumentSet(
                        "a routed fabric, named by one end",
                        at(CLIENT).roce("a", "fe80::1/64", "10.1.0.1/31").set("rdma.networks", "10.0.0.0/8"),
                        at(SERVER).roce("b", "fe80::2/64", "10.2.0.1/31"),
                        "a:3 b:3",
                        COMMON_NETWORK),
                argumentSet(
                        "configured networks, best first",
                        at(CLIENT).roce("a0", "10.0.0.1/24").roce("a1", "fd00::1/64"),
                        at(SERVER)
                                .roce("b0", "10.0.0.2/24")
                                .roce("b1", "fd00::2/64")
                                .set("rdma.networks", "fd00::/8, 10.0.0.0/8"),
                        "a1:1 b1:1",
                        COMMON_NETWORK),
                argumentSet(
                        "a configured interface overrules the TCP address",
                        at("10.0.0.1")
                                .roce("a0", "10.0.0.1/24")
                                .roce("a1", "10.1.0.1/24")
                                .set("rdma.interfaces", "a1-if"),
                        at("10.0.0.2").roce("b0", "10.0.0.2/24").roce("b1", "10.1.0.2/24"),
                        "a1:1 b1:1",
                        COMMON_NETWORK),
                argumentSet(
                        "link-local as the last resort",
                        at(CLIENT).roce("a", "fe80::1/64", "10.1.0.1/24"),
                        at(SERVER).roce("b", "fe80::2/64"),
                        "a:1 b:1",
                        LINK_LOCAL),
                argumentSet(
                        "RoCE v1 at one end",
                        at("10.0.0.1").roceV1("a", "10.0.0.1/24"),
                        at("10.0.0.2").roce("b", "10.0.0.2/24"),
                        "a:0 b:0",
                        TCP_ADDRESSES),
                argumentSet(
                        "an old library takes the later of two equal GIDs",
                        at("10.0.0.1").roceWithOldLibrary("a", "fe80::1/64", "10.0.0.1/24"),
                        at("10.0.0.2").roce("b", "10.0.0.2/24"),
                        "a:3 b:1",
                        TCP_ADDRESSES),
                argumentSet(
                        "an old library with a configured index",
                        at("10.0.0.1").roceWithOldLibrary("a", "10.0.0.1/24").set("rdma.gid-index", "0"),
                        at("10.0.0.2").roceWithOldLibrary("b", "10.0.0.2/24").set("rdma.gid-index", "0"),
                        "a:0 b:0",
                        TCP_ADDRESSES),
                argumentSet(
                        "InfiniBand with no IP address",
                        at(CLIENT).infiniband("a0", 0, "fe80::a0").infiniband("a1", 7, "fe80::a1"),
                        at(SERVER).infiniband("b", 9, "fe80::b"),
                        "a1:0 b:0",
                        INFINIBAND_SUBNET),
                argumentSet(
                        "InfiniBand before link-local RoCE",
                        at(CLIENT).roce("a0", "fe80::1/64").infiniband("a1", 7, "fe80::a1"),
                        at(SERVER).roce("b0", "fe80::2/64").infiniband("b1", 9, "fe80::b1"),
                        "a1:0 b1:0",
                        INFINIBAND_SUBNET),
                argumentSet(
                        "InfiniBand beneath the TCP address",
                        at("10.1.0.1")
                                .infiniband("a0", 6, "fe80::a0", "10.0.0.1/24")
                                .infiniband("a1", 7, "fe80::a1", "10.1.0.1/24"),
                        at("10.1.0.2")
                                .infiniband("b0", 8, "fe80::b0", "10.0.0.2/24")
                                .infiniband("b1", 9, "fe80::b1", "10.1.0.2/24"),
                        "a1:0 b1:0",
                        TCP_ADDRESSES),
                argumentSet(
                        "two InfiniBand fabrics, told apart by their IP networks",
                        at(CLIENT)
                                .infiniband("a0", 6, "fe80::a0", "10.0.0.1/24")
                                .infiniband("a1", 7, "fe80::a1", "10.1.0.1/24"),
                        at(SERVER).infiniband("b", 9, "fe80::b", "10.1.0.2/24"),
                        "a1:0 b:0",
                        COMMON_NETWORK),
                argumentSet(
                        "iWARP",
                        at("10.0.0.1").iwarp("a", "fe80::1/64", "10.0.0.1/24"),
                        at("10.9.0.2").iwarp("b", "10.9.0.2/24"),
                        "a:0 b:0",
                        TCP_ADDRESSES),
                argumentSet(
                        "one host, met over loopback",
                        at("127.0.0.1").roce("a0", "10.0.0.1/24").roce("a1", "10.0.0.2/24"),
                        at("127.0.0.1").roce("a0", "10.0.0.1/24").roce("a1", "10.0.0.2/24"),
                        "a0:1 a0:1",
                        COMMON_NETWORK));
    }

    @ParameterizedTest
    @MethodSource("pairs")
    void bothEndsAgreeOnTheBestPair(Host client, Host server, String expected, Reachability basis) throws NoRoute {
        AddressPair atServer = choose(client, server);
        AddressPair atClient =
                client.candidates().pairs(note(server.candidates().offer())).getFirst();

        assertThat(brief(atClient) + " " + brief(atServer)).isEqualTo(expected);
        assertThat(atClient.remote()).isEqualTo(atServer.local().address());
        assertThat(atServer.remote()).isEqualTo(atClient.local().address());
        assertThat(atClient.basis()).isEqualTo(atServer.basis()).isEqualTo(basis);
    }

    static Stream<Arguments> failures() {
        Host roce = at("10.0.0.2").roce("b", "10.0.0.2/24");
        return Stream.of(
                argumentSet("no device", at(CLIENT), roce, NO_DEVICE, "rdma link"),
                argumentSet("no device at the listener", roce, at(SERVER), NO_DEVICE, "rdma link"),
                argumentSet("a port that is down", at(CLIENT).down("a"), roce, PORT_DOWN, "a port 1 is down"),
                argumentSet("no LID", at(CLIENT).infiniband("a", 0, "fe80::a"), roce, PORT_DOWN, "opensm"),
                argumentSet("a container without the interface", at(CLIENT).roce("a"), roce, PORT_DOWN, "container"),
                argumentSet(
                        "a device on loopback",
                        at(CLIENT).roce("a", "127.0.0.1/8"),
                        roce,
                        PORT_DOWN,
                        "no usable address"),
                argumentSet(
                        "the chosen device is down",
                        at(CLIENT).roce("a0", "10.0.0.1/24").down("a1").set("rdma.device", "a1"),
                        roce,
                        PORT_DOWN,
                        "a1 port 1"),
                argumentSet(
                        "a misspelt device",
                        at(CLIENT).roce("mlx5_0", "10.0.0.1/24").set("rdma.device", "mlx5"),
                        roce,
                        DISABLED,
                        "mlx5_0 port 1 is ruled out by rdma.device = mlx5."),
                argumentSet(
                        "a missing port",
                        at(CLIENT).roce("a", "10.0.0.1/24").set("rdma.port", "2"),
                        roce,
                        DISABLED,
                        "rdma.port = 2"),
                argumentSet(
                        "a hole in the GID table",
                        at(CLIENT).roce("a", "10.0.0.1/24").set("rdma.gid-index", "3"),
                        roce,
                        DISABLED,
                        "it has GID 1, RoCE v2 10.0.0.1/24"),
                argumentSet(
                        "different networks",
                        at(CLIENT).roce("a", "10.1.0.1/24"),
                        roce,
                        NO_COMMON_NETWORK,
                        "rdma.networks"),
                argumentSet(
                        "RoCE v1 across a router",
                        at("10.1.0.1").roceV1("a", "10.1.0.1/24"),
                        roce,
                        NO_COMMON_NETWORK,
                        "RoCE v1 10.1.0.1/24"),
                argumentSet(
                        "iWARP against RoCE",
                        at("10.0.0.1").iwarp("a", "10.0.0.1/24"),
                        roce,
                        NO_COMMON_NETWORK,
                        "same kind"),
                argumentSet(
                        "different InfiniBand subnets",
                        at(CLIENT).infiniband("a", 1, "fe80:0:0:1::a"),
                        at(SERVER).infiniband("b", 1, "fe80:0:0:2::b"),
                        NO_COMMON_NETWORK,
                        "one subnet"));
    }

    @ParameterizedTest
    @MethodSource("failures")
    void aFailureHasItsReasonAndItsFix(Host client, Host server, Fallback.Reason reason, String advice) {
        assertThatExceptionOfType(NoRoute.class)
                .isThrownBy(() -> choose(client, server))
                .withMessageContaining(advice)
                .extracting(NoRoute::reason)
                .isEqualTo(reason);
    }

    @Test
    void aMachineWithNoDeviceGivesTheFabricsOwnReason() {
        HostPorts bare =
                new HostPorts(Optional.of("Install rdma-core."), List.of(), List.of(), Fabric.Topology.UNKNOWN);

        assertThatExceptionOfType(NoRoute.class)
                .isThrownBy(Candidates.of(
                        bare, Config.defaults().route(), InetAddress.ofLiteral(CLIENT), OptionalInt.empty())::offer)
                .withMessage("Install rdma-core.");
    }

    @Test
    void everyPortPassedOverHasItsOwnReason() {
        Host host = at(CLIENT)
                .down("a")
                .roce("b", "10.0.0.1/24")
                .roce("c", "10.1.0.1/24")
                .set("rdma.interfaces", "c-if");

        assertThat(host.candidates().passedOver())
                .extracting(each -> each.port().device(), RejectedPort::reason)
                .containsExactly(tuple("a", PORT_DOWN), tuple("b", DISABLED));
    }

    @Test
    void aPortWithManyAddressesDoesNotCrowdOthersOutOfTheOffer() throws NoRoute {
        String[] many =
                IntStream.range(0, 200).mapToObj(i -> "10.0." + i + ".1/24").toArray(String[]::new);
        Host server = at(SERVER).roce("a", many).roce("z", "10.9.0.1/24");

        assertThat(server.candidates().offer().length).isLessThanOrEqualTo(Candidates.MAX_OFFER_BYTES);
        assertThat(brief(choose(at(CLIENT).roce("b", "10.9.0.2/24"), server))).isEqualTo("z:1");
        assertThat(server.candidates().usable()).allMatch(each -> each.gid().index() <= 255);
    }

    @Test
    void theRouteTakesTheSmallerMtuAndTheSettings() throws NoRoute {
        Host server = at(SERVER)
                .roce("b", "10.0.0.2/24")
                .set("rdma.traffic-class", "104")
                .set("rdma.service-level", "3");
        AddressPair path = choose(at(CLIENT).roce("a", "10.0.0.1/24").set("rdma.mtu", "1k"), server);

        assertThat(path.route(
                        server.config().route(),
                        new RetryPolicy(16, 6, false),
                        Fabric.Priority.NONE,
                        0,
                        17,
                        100,
                        200,
                        4,
                        8))
                .isEqualTo(new QueuePairRoute(
                        true,
                        1,
                        InetAddress.ofLiteral("10.0.0.1"),
                        0,
                        0,
                        17,
                        1024,
                        100,
                        200,
                        4,
                        8,
                        64,
                        104,
                        3,
                        16,
                        6,
                        0));
    }

    @ParameterizedTest
    @CsvSource({"true", "false"})
    void infinibandGoesByLidWithAGlobalHeaderOnlyIfAnEndNeedsOne(boolean required) throws NoRoute {
        List<Gid> gids = List.of(new Gid(0, Gid.Type.UNKNOWN, InetAddress.ofLiteral("fe80::a"), ""));
        Port port = new Port(
                "a",
                1,
                Port.State.ACTIVE,
                Port.LinkLayer.INFINIBAND,
                false,
                0xbfff,
                2048,
                1,
                required,
                gids,
                List.of(Port.DEFAULT_PARTITION));

        QueuePairRoute route = choose(at(CLIENT).with(port), at(SERVER).infiniband("b", 9, "fe80::b"))
                .route(
                        Config.defaults().route(),
                        new RetryPolicy(16, 6, false),
                        Fabric.Priority.NONE,
                        0,
                        1,
                        1,
                        1,
                        1,
                        1);

        assertThat(route.remoteLid()).isEqualTo(0xbfff);
        assertThat(route.global()).isEqualTo(required);
    }

    @ParameterizedTest
    @CsvSource({
        "CONNECTX, 60s, auto, auto, 21, 7, true",
        "CONNECTX, 61s, auto, auto, 22, 7, true",
        "CONNECTX, 1s, auto, auto, 16, 7, false",
        "CONNECTX, 0, auto, auto, 31, 7, true",
        "CONNECTX, 60s, auto, 3, 23, 3, true",
        "CONNECTX, 60s, auto, 0, 16, 0, false",
        "CONNECTX, 60s, 8us, auto, 1, 7, false",
        "CONNECTX, 60s, 67ms, 6, 14, 6, false",
        "CONNECTX, 60s, 270ms, 6, 16, 6, false",
        "CONNECTX, 60s, 1s, 5, 18, 5, false",
        "SOFT_ROCE, 60s, auto, auto, 16, 7, false",
        "SOFT_ROCE, 0, auto, auto, 16, 7, false",
        "SOFT_ROCE, 60s, auto, 6, 22, 6, true"
    })
    void theCardsRetriesFollowIdleTimeoutUnlessTheyAreSet(
            Profile card, String idle, String time, String count, int exponent, int retries, boolean probes) {
        Config config = at(CLIENT)
                .set("idle-timeout", idle)
                .set("rdma.ack-timeout", time)
                .set("rdma.retries", count)
                .config();
        assertThat(RetryPolicy.of(config.route(), card.model().info()))
                .isEqualTo(new RetryPolicy(exponent, retries, probes));
    }

    @ParameterizedTest
    @CsvSource({
        "0, 0, offer of 0",
        "0, 200, offer of 200",
        "1, 9, kind",
        "8, 3, MTU",
        "9, 33, prefix",
        "22, 224, GID",
        "41, 9, GID other"
    })
    void aBadFieldIsAViolation(int offset, int value, String what) throws NoRoute {
        byte[] offer = at(CLIENT).roce("a", "10.0.0.1/24").candidates().offer();
        offer[offset] = (byte) value;

        assertThatExceptionOfType(ProtocolViolation.class)
                .isThrownBy(() -> at(SERVER).candidates().pairs(note(offer)))
                .withMessageContaining(what);
    }

    @Test
    void anotherContainersAddressIsNotUsed() throws NoRoute {
        Host pod = at(CLIENT).roce("a", "10.0.0.9/24", "10.0.0.1/24").withoutInterfaceAddress("10.0.0.9");

        assertThat(choose(pod, at(SERVER).roce("b", "10.0.0.2/24")).remote().gid())
                .isEqualTo(InetAddress.ofLiteral("10.0.0.1"));
    }

    @Test
    void aCardWithoutReliableConnectionsIsNotToldToStartASubnetManager() {
        Port efa = new Port(
                "efa_0", 1, Port.State.ACTIVE, Port.LinkLayer.OTHER, false, 0, 4096, 8928, false, List.of(), List.of());

        assertThat(at(CLIENT).with(efa).candidates().passedOver())
                .singleElement()
                .extracting(RejectedPort::detail)
                .asString()
                .contains("no reliable connections")
                .doesNotContain("opensm");
    }

    @Test
    void damagedNotesFailOnlyInTheDeclaredWays() throws NoRoute {
        Candidates both = at(CLIENT)
                .roce("a", "10.0.0.1/24")
                .infiniband("b", 1, "fe80::b")
                .candidates();
        byte[] offer = both.offer();
        byte[] answer = both.pairs(note(offer)).getFirst().answer();
        Random random = new Random(11);
        int refused = 0;
        for (int round = 0; round < 4000; round++) {
            byte[] sound = round % 2 == 0 ? offer : answer;
            byte[] damaged = Arrays.copyOf(sound, round % 7 == 0 ? random.nextInt(1, sound.length) : sound.length);
            damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
            try {
                AddressPair path = round % 2 == 0 ? both.pairs(note(damaged)).getFirst() : both.accept(note(damaged));
                assertThat(path.mtuBytes()).isIn(256, 512, 1024, 2048, 4096);
                assertThat(path.remote().kind().talksTo(path.local().address().kind()))
                        .isTrue();
            } catch (ProtocolViolation | BufferUnderflowException | NoRoute declared) {
                refused++;
            }
        }
        assertThat(refused).isBetween(500, 3500);
    }

    /** The client's first choice, as the listener sees it. */
    private static AddressPair choose(Host client, Host server) throws NoRoute {
        AddressPair chosen =
                client.candidates().pairs(note(server.candidates().offer())).getFirst();
        return server.candidates().accept(note(chosen.answer()));
    }

    private static ByteBuffer note(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static String brief(AddressPair path) {
        return path.local().port().device() + ":" + path.local().gid().index();
    }
}
