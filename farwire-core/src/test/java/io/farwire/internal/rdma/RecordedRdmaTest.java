package io.farwire.internal.rdma;

import static io.farwire.recorded.Cast.CLIENT;
import static io.farwire.recorded.Cast.SERVER;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException.Code;
import io.farwire.internal.link.NodeContext;
import io.farwire.internal.memory.Pool;
import io.farwire.internal.rdma.World.Pair;
import io.farwire.recorded.Cast;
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
                var world = new SimWorld(Profile.CONNECTX, 1)) {
            List<Side> sides = overheard(world, Profile.CONNECTX, recording);
            Pair pair = world.connect(sides.getFirst(), world.listen(sides.getLast()));
            pair.client().send(2, () -> 8);
            world.settle();
            pair.server().send(16);
            world.settle();
            pair.client().close();
            world.settle();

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
                var world = new SimWorld(Profile.CONNECTX, 1)) {
            Side server = side(world, Profile.CONNECTX, 0);
            for (Rejection why : Rejection.values()) {
                var failure = Rejection.read(recording.pass(SERVER, why.encode(server.hello())));
                assertThat(failure.code()).isEqualTo(meanings.get(why));
                assertThat(failure.peerLimits()).contains(server.hello());
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"rdma-roce, CONNECTX", "rdma-infiniband, INFINIBAND", "rdma-iwarp, IWARP"})
    void theNotesOfAnUpgrade(String name, Profile profile) {
        try (var recording = new Recording(name);
                var world = new SimWorld(profile, 1)) {
            List<Side> sides = overheard(world, profile, recording);
            Handshake client = world.beginUpgrade(sides.getFirst(), sides.getLast());
            client.tamper = note -> recording.pass(CLIENT, note);
            client.other.tamper = note -> recording.pass(SERVER, note);
            Pair pair = world.finish(client);
            world.sim.overhear(null);
            pair.greet(world);
        }
    }

    /** A client and a server. What the cards carry is compared but not replaced, so it has no varying bytes. */
    private static List<Side> overheard(SimWorld world, Profile profile, Recording recording) {
        Side client = side(world, profile, 0xC0);
        Side server = side(world, profile, 0x50);
        world.sim.overhear((host, bytes) -> recording.pass(host.equals(client.fabric) ? CLIENT : SERVER, bytes));
        return List.of(client, server);
    }

    private static Side side(SimWorld world, Profile profile, int firstRandomByte) {
        SimHost host = world.sim.addHost(profile);
        var pool = new Pool(1 << 20, world.sim.workers());
        var node = new NodeContext(Cast.settings(), pool, world.sim.workers(), Cast.counting(firstRandomByte));
        world.sides.add(new Side(node, host, world.newLoop(), host.address(), host.ipv6Address()));
        return world.sides.getLast();
    }
}
