package io.farwire.internal.transport.rdma;

import static io.farwire.internal.transport.rdma.RdmaContract.DEFAULTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.farwire.Fallback.Reason;
import io.farwire.FarwireException.Code;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.transport.rdma.TestFabric.Pair;
import io.farwire.internal.transport.rdma.TestFabric.Porch;
import io.farwire.internal.transport.rdma.connect.UpgradeMessage;
import io.farwire.internal.transport.rdma.datapath.Packet;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Wire;
import io.farwire.sim.Profile;
import java.nio.BufferUnderflowException;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class HostilePeerTest {
    private static final long FRAMES = Packet.header(Packet.FRAMES, 0, 0);

    static Stream<Arguments> badPackets() {
        return Stream.of(
                packet("impossible size", 0),
                packet("impossible size", 4, FRAMES),
                packet("impossible size", 12, FRAMES, 0),
                packet("out of sequence", 8, Packet.header(Packet.FRAMES, 0, 1)),
                packet("unknown kind", 8, Packet.header(0xFF, 0, 0)),
                packet("more credit than", 8, Packet.header(Packet.FRAMES, Packet.returns(1, 0), 0)),
                packet("more credit than", 8, Packet.header(Packet.FRAMES, Packet.returns(0, 255), 0)),
                packet("no credit", 8, Packet.header(Packet.CREDIT, 0, 0)),
                packet("carries none", 16, Packet.header(Packet.FAREWELL, 0, 0), 0),
                packet("carries none", 16, Packet.header(Packet.GIVE_BACK, 0, 0), 0),
                packet("a loan before", 8, Packet.header(Packet.FRAMES | Packet.LENDS, 0, 0)),
                packet("longer than its packet", 24, FRAMES, Wire.header(7, 9), 0),
                packet("longer than its packet", 16, FRAMES, Wire.header(7, -8)),
                packet("longer than its packet", 16, FRAMES, Wire.header(7, Integer.MAX_VALUE)),
                packet("a tag that", 16, FRAMES, Wire.header(0, 0)),
                packet("a tag that", 16, FRAMES, Wire.header(Wire.FIRST_LINK_TYPE, 0)));
    }

    private static Arguments packet(String complaint, int bytes, long... words) {
        return argumentSet(complaint, complaint, bytes, words);
    }

    private static RawPeer dial(SimulatedFabric testFabric, Porch porch, byte[] privateData) {
        return new RawPeer(testFabric, testFabric.sim.addHost(Profile.CONNECTX), porch.endpoint.address(), privateData);
    }

    @ParameterizedTest
    @MethodSource("badPackets")
    void aBadPacketEndsItsOwnLinkWithTheCause(String complaint, int bytes, long[] words) {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            TestNode server = testFabric.newSide(DEFAULTS);
            Porch porch = testFabric.listen(server);
            Pair bystander = testFabric.connect(testFabric.newSide(DEFAULTS), porch);
            try (RawPeer peer = dial(testFabric, porch, server.hello().encodeFrame())) {
                peer.send(bytes, words);
                LinkEndpoint victim = porch.admitted.getLast();
                testFabric.runUntil("the break", victim::isBroken);
                assertThat(victim.failure.code()).isEqualTo(Code.PROTOCOL);
                assertThat(victim.failure).hasMessageContaining(complaint);
                assertThat(victim.received).isZero();
                testFabric.flood(bystander, 20);
            }
        }
    }

    @Test
    void aPeerCannotSpendTheReserveOnFrames() {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            TestNode server = testFabric.newSide(DEFAULTS.with(AllSettings.RDMA_CREDITS, 1));
            Porch porch = testFabric.listen(server);
            try (RawPeer peer = dial(testFabric, porch, server.hello().encodeFrame())) {
                testFabric.sim.freeze(server.loop, Duration.ofMillis(50));
                peer.send(8, FRAMES);
                peer.send(8, Packet.header(Packet.FRAMES, 0, 1));
                LinkEndpoint victim = porch.admitted.getLast();
                testFabric.runUntil("the break", victim::isBroken);
                assertThat(victim.failure).hasMessageContaining("had no credit");
            }
        }
    }

    @Test
    void piecesCannotAddUpToMoreThanAPacket() {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            TestNode server = testFabric.newSide(DEFAULTS);
            Porch porch = testFabric.listen(server);
            try (RawPeer peer = dial(testFabric, porch, server.hello().encodeFrame())) {
                peer.send(4000, Packet.header(Packet.PIECE, 0, 0));
                peer.send(4000, Packet.header(Packet.PIECE, 0, 1));

                LinkEndpoint victim = porch.admitted.getLast();
                testFabric.runUntil("the break", victim::isBroken);
                assertThat(victim.failure).hasMessageContaining("more pieces than a packet holds");
            }
        }
    }

    @Test
    void aClientOfAnotherVersionOrProtocolLearnsTheListenersGreeting() throws Exception {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CONNECTX, 1)) {
            TestNode server = testFabric.newSide(DEFAULTS);
            Porch porch = testFabric.listen(server);
            byte[] fromTheFuture = server.hello().encodeFrame();
            fromTheFuture[8] = 9;
            fromTheFuture[10] = 9;
            for (byte[] privateData : new byte[][] {fromTheFuture, new byte[3]}) {
                try (RawPeer peer = dial(testFabric, porch, privateData)) {
                    assertThat(peer.answer.kind()).isEqualTo(CmEvent.Kind.REJECTED);
                    assertThat(Hello.decodeFrame(peer.answer.privateData())).isEqualTo(server.hello());
                    assertThat(porch.admitted.getLast().failure.code()).isEqualTo(Code.INCOMPATIBLE);
                }
            }
        }
    }

    @Test
    void onIwarpACallerWithoutTheTokenIsTurnedAway() {
        try (SimulatedFabric testFabric = new SimulatedFabric(Profile.CHELSIO, 1)) {
            FakeHandshake client = testFabric.beginUpgrade(testFabric.newSide(DEFAULTS), testFabric.newSide(DEFAULTS));
            client.other.tamper = choice -> {
                choice[choice.length - 1] ^= 1;
                return choice;
            };
            testFabric.runUntil("the refusal", client::isDecided);
            assertThat(client.end.fallback.reason()).isEqualTo(Reason.FAILED);
            assertThat(client.end.fallback.detail()).contains("turned this end away");
            assertThat(client.other.end.isUp()).isFalse();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"CONNECTX", "CHELSIO"})
    void aNoteThatIsCutShortOrOutOfTurnIsRefused(Profile profile) {
        for (int seed = 0; seed < 40; seed++) {
            try (SimulatedFabric testFabric = new SimulatedFabric(profile, seed)) {
                FakeHandshake client =
                        testFabric.beginUpgrade(testFabric.newSide(DEFAULTS), testFabric.newSide(DEFAULTS));
                FakeHandshake liar = seed % 2 == 0 ? client : client.other;
                liar.tamper = note -> testFabric.random().nextBoolean()
                        ? Arrays.copyOf(note, testFabric.random().nextInt(note.length))
                        : UpgradeMessage.READY.encode(_ -> {});
                testFabric.runUntil("the refusal", liar.other::isDecided);
                if (liar.other.refusedNote == null) {
                    assertThat(liar.other.end.fallback.detail()).startsWith("The peer sent");
                } else {
                    assertThat(liar.other.refusedNote)
                            .isInstanceOfAny(ProtocolViolation.class, BufferUnderflowException.class);
                }
            }
        }
    }
}
