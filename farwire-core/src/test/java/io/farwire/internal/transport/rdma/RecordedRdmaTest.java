package io.farwire.internal.transport.rdma;

import static io.farwire.recorded.RecordedEnds.CLIENT;
import static io.farwire.recorded.RecordedEnds.SERVER;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException.Code;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.rdma.TestFabric.Pair;
import io.farwire.internal.transport.rdma.connect.Rejection;
import io.farwire.recorded.RecordedEnds;
import io.farwire.sim.Profile;
import io.farwire.sim.SimHost;
import io.farwire.testkit.Recording;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordedRdmaTest {
    @Test
    void privateDataAndEachKindOfPacket() {
        try (var recording = new Recording("rdma-packets");
                var testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            List<TestNode> sides = overheard(testFabric, Profile.CONNECTX, recording);
            Pair pair = testFabric.connect(sides.getFirst(), testFabric.listen(sides.getLast()));
            pair.client().send(2, () -> 8);
            testFabric.settle();
            pair.server().send(16);
            testFabric.settle();
            pair.client().close();
            testFabric.settle();

            assertThat(pair.server().received).isEqualTo(2);
            assertThat(pair.client().received).isOne();
            assertThat(pair.server().failure.code()).isEqualTo(Code.PEER_LOST);
        }
    }

    @Test
    void eachRejection() {
        Map<Rejection, Code> meanings = Map.of(
                Rejection.TURNED_AWAY, Code.REJECTED,
                Rejection.INCOMPATIBLE, Code.INCOMPATIBLE,
                Rejection.NO_MEMORY, Code.NO_MEMORY,
                Rejection.FAILED, Code.LINK_FAILED);
        try (var recording = new Recording("rdma-rejections");
                var testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            TestNode server = side(testFabric, Profile.CONNECTX, 0);
            for (Rejection why : Rejection.values()) {
                var failure = Rejection.read(recording.pass(SERVER, why.encode(server.hello())));
                assertThat(failure.code()).isEqualTo(meanings.get(why));
                assertThat(failure.peerLimits()).contains(server.hello());
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"rdma-roce, CONNECTX", "rdma-infiniband, INFINIBAND", "rdma-iwarp, CHELSIO"})
    void theNotesOfAnUpgrade(String name, Profile profile) {
        try (var recording = new Recording(name);
                var testFabric = new SimulatedFabric(profile, 1)) {
            List<TestNode> sides = overheard(testFabric, profile, recording);
            FakeHandshake client = testFabric.beginUpgrade(sides.getFirst(), sides.getLast());
            client.tamper = note -> recording.pass(CLIENT, note);
            client.other.tamper = note -> recording.pass(SERVER, note);
            Pair pair = testFabric.finish(client);
            testFabric.sim.overhear(null);
            pair.greet(testFabric);
        }
    }

    /** A client and a server. What the cards carry is compared but not replaced, so it has no varying bytes. */
    private static List<TestNode> overheard(SimulatedFabric testFabric, Profile profile, Recording recording) {
        TestNode client = side(testFabric, profile, 0xC0);
        TestNode server = side(testFabric, profile, 0x50);
        testFabric.sim.overhear((host, bytes) -> recording.pass(host.equals(client.fabric) ? CLIENT : SERVER, bytes));
        return List.of(client, server);
    }

    private static TestNode side(SimulatedFabric testFabric, Profile profile, int firstRandomByte) {
        SimHost host = testFabric.sim.addHost(profile);
        var pool = new MemoryPool(1 << 20, testFabric.sim.workers());
        var node = new NodeContext(
                RecordedEnds.settings(), pool, testFabric.sim.workers(), RecordedEnds.counting(firstRandomByte));
        testFabric.sides.add(new TestNode(node, host, testFabric.newLoop(), host.address(), host.ipv6Address()));
        return testFabric.sides.getLast();
    }
}
