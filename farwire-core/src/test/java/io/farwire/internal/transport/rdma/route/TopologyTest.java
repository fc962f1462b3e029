package io.farwire.internal.transport.rdma.route;

import static io.farwire.internal.transport.rdma.route.Host.at;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.farwire.internal.transport.rdma.device.verbs.FakeSysfs;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How NUMA nodes, bonds and routers bear on the choice of cards. */
class TopologyTest {
    private static final String ROUTES =
            "Iface\tDestination\tGateway\tFlags\tRefCnt\tUse\tMetric\tMask\tMTU\tWindow\tIRTT\n";

    @TempDir
    Path root;

    private static List<AddressPair> pairs(Host client, Host server) throws NoRoute {
        return client.candidates()
                .pairs(ByteBuffer.wrap(server.candidates().offer()).order(ByteOrder.LITTLE_ENDIAN));
    }

    private static Host withTwoCards(int host) {
        return at("10.1.0." + host).roce("a", "10.1.0." + host + "/24").roce("b", "10.2.0." + host + "/24");
    }

    @ParameterizedTest
    @CsvSource({"0, 1, 0, a", "0, 1, 1, b", "1, 0, 0, b", "-1, -1, 1, a", "1, 1, 0, a"})
    void aCardOnTheLoopsNodeIsPreferredAtEitherEnd(String nodeOfA, String nodeOfB, int nodeOfLoop, String card)
            throws Exception {
        FakeSysfs files = new FakeSysfs(root)
                .with("sys/class/infiniband/a/device/numa_node", nodeOfA)
                .with("sys/class/infiniband/b/device/numa_node", nodeOfB);

        assertThat(List.of(
                        pairs(withTwoCards(1).withTopology(files::topology, nodeOfLoop), withTwoCards(2)),
                        pairs(withTwoCards(1), withTwoCards(2).withTopology(files::topology, nodeOfLoop))))
                .extracting(pairs -> pairs.getFirst().local().port().device())
                .containsOnly(card);
    }

    @ParameterizedTest
    @CsvSource({
        "a-if, 802.3ad 4, 3",
        "a-if/lower_bond0, balance-xor 2, 3",
        "a-if, active-backup 1, 1",
        "b-if, 802.3ad 4, 1"
    })
    void aBondThatSendsOnEveryMemberHasRoomForAQueuePairOnEach(String folder, String mode, int members)
            throws Exception {
        FakeSysfs files = new FakeSysfs(root)
                .with("sys/class/net/" + folder + "/bonding/mode", mode)
                .with("sys/class/net/" + folder + "/bonding/slaves", "eth0 eth1 eth2");

        assertThat(List.of(
                        pairs(withTwoCards(1).withTopology(files::topology, 0), withTwoCards(2)),
                        pairs(withTwoCards(1), withTwoCards(2).withTopology(files::topology, 0))))
                .extracting(pairs -> pairs.getFirst().asRoute().members())
                .containsOnly(members);
    }

    @Test
    void cardsOnDifferentSubnetsArePairedWhereARouteLeadsFromOneToTheOther() throws Exception {
        FakeSysfs files = new FakeSysfs(root)
                .with("proc/net/route", ROUTES + """
    mgmt\t00000000\t010200C0\t0003\t0\t0\t0\t00000000\t0\t0\t0
    a-if\t0000010A\t00000000\t0001\t0\t0\t0\t00FFFFFF\t0\t0\t0
    a-if\t0000080A\tFE00010A\t0003\t0\t0\t0\t0000FFFF\t0\t0\t0""")
                .with(
                        "proc/net/ipv6_route",
                        "fd080000000000000000000000000000 10 " + "0".repeat(32)
                                + " 00 fe800000000000000000000000000001 00000400 00000001 00000000 00000003     b-if");
        Host client =
                at("192.0.2.1").roce("a", "10.1.0.1/24").roce("b", "fd01::1/64").withTopology(files::topology, 0);
        Host server = at("192.0.2.2")
                .roce("x", "10.8.3.2/24")
                .roce("y", "10.9.3.2/24")
                .roce("z", "fd08:3::2/64");

        assertThat(pairs(client, server))
                .extracting(
                        pair -> pair.local().port().device(),
                        pair -> pair.remote().gid(),
                        AddressPair::basis)
                .containsExactly(
                        tuple("a", InetAddress.ofLiteral("10.8.3.2"), Reachability.ROUTED),
                        tuple("b", InetAddress.ofLiteral("fd08:3::2"), Reachability.ROUTED));
    }
}
