package io.farwire.internal.transport.shm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Connection;
import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.runtime.os.MemoryFiles;
import io.farwire.internal.runtime.os.OsException;
import io.farwire.internal.runtime.os.Sockets;
import io.farwire.internal.runtime.os.UnixSockets;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkFixture;
import io.farwire.internal.transport.RecordingEnd;
import io.farwire.internal.wire.Wire;
import java.io.File;
import java.lang.foreign.MemorySegment;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
class ShmUpgradeTest {
    private static final int CAPACITY = Ring.MIN_BYTES;
    private static final long FILE_BYTES = ShmMapping.fileBytes(CAPACITY);

    @AutoClose
    private final LinkFixture fixture = new LinkFixture(true, WaitPolicy.SLEEP);

    private final Sockets calls = new Sockets();
    private final UnixSockets sockets = new UnixSockets(calls);
    private final MemoryFiles files = new MemoryFiles(calls);
    private final FakeUpgradeHost client = new FakeUpgradeHost(fixture, true);
    private final ByteBuffer offer = client.nextNote();
    private final String name = ShmAttempt.socketName(secretAt(8));
    private final byte[] token = secretAt(24);

    @Test
    void aNameThatNobodyListensOnHereMeansAnotherHost() {
        FakeUpgradeHost server = new FakeUpgradeHost(fixture, false);
        offer.put(8, (byte) ~offer.get(8));
        server.attempt.onNote(offer);
        assertThat(server.reason).isEqualTo(Fallback.Reason.DIFFERENT_HOST);
    }

    @Test
    void withoutNativeCallsThereIsNoSharedMemory() throws Exception {
        try (Node plain = Node.open(Settings.builder().set("native", "false").build());
                Connection connection = plain.connect(
                        plain.listen("127.0.0.1:0", _ -> (_, _) -> {}).address())) {
            assertThat(connection.fallbacks().getFirst())
                    .returns(Transport.SHM, Fallback::transport)
                    .returns(Fallback.Reason.UNSUPPORTED, Fallback::reason);
        }
    }

    @Test
    void callersWithoutTheTokenNeitherGetInNorKeepTheServerOut() throws Exception {
        closeLater(sockets.connect(name));
        pass(new byte[16], sealed(FILE_BYTES));
        FakeUpgradeHost server = new FakeUpgradeHost(fixture, false);
        server.attempt.onNote(offer);
        client.attempt.onNote(server.nextNote());
        server.attempt.onNote(client.nextNote());

        client.probe.send(1, new byte[] {42});
        fixture.runUntil(() -> !server.probe.frames.isEmpty());
        assertThat(server.probe.frames).containsExactly(new RecordingEnd.Frame(1, "2a"));
    }

    @Test
    void memoryFromAUnauthenticatedAloneIsNotUsed() throws Exception {
        pass(new byte[16], sealed(FILE_BYTES));
        client.attempt.onNote(passed(CAPACITY));
        assertThat(client.reason).isEqualTo(Fallback.Reason.DIFFERENT_HOST);
        assertThat(client.probe.link).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"unsealed", "short", "long", "socket"})
    void onlySealedMemoryOfTheAgreedSizeIsMapped(String kind) throws Exception {
        pass(
                token,
                switch (kind) {
                    case "unsealed" -> closeLater(files.create(FILE_BYTES));
                    case "short" -> sealed(FILE_BYTES - 4096);
                    case "long" -> sealed(FILE_BYTES + 4096);
                    default -> closeLater(sockets.listen(name + "x", 1));
                });
        assertThatThrownBy(() -> client.attempt.onNote(passed(CAPACITY)))
                .isInstanceOf(ProtocolViolation.class)
                .hasMessageContaining("sealed memory");
    }

    @Test
    void aRingOfABadSizeIsRefused() {
        int tooLarge = 2 * fixture.node.config().get(AllSettings.SHM_RING_SIZE);
        for (int size : new int[] {0, -1, Integer.MIN_VALUE, 4096, CAPACITY + 8, tooLarge}) {
            assertThatThrownBy(() -> new FakeUpgradeHost(fixture, true).attempt.onNote(passed(size)))
                    .isInstanceOf(ProtocolViolation.class);
        }
    }

    @Test
    void notesOutOfTurnOrCutShortAreRefused() {
        FakeUpgradeHost server = new FakeUpgradeHost(fixture, false);
        assertThatThrownBy(() -> server.attempt.onNote(
                        ShmAttempt.note(ShmAttempt.MAPPED, 0).flip()))
                .isInstanceOf(ProtocolViolation.class);
        assertThatThrownBy(() -> server.attempt.onNote(offer.limit(30))).isInstanceOf(BufferUnderflowException.class);
        assertThatThrownBy(() -> client.attempt.onNote(offer.clear())).isInstanceOf(ProtocolViolation.class);
    }

    @Test
    void aBadHeaderInTheRingEndsTheLink() throws Exception {
        ShmMapping peer = linkToRawPeer();
        peer.ringFrom(false).set(Wire.LONG, Ring.FRAMES, Wire.header(1, -8));
        assertClientFindsViolation();
    }

    @Test
    void aReaderThatClaimsToBeAheadOfTheWriterEndsTheLink() throws Exception {
        linkToRawPeer().ringFrom(true).set(Wire.LONG, Ring.CONSUMED, 1L << 40);
        assertThat(client.probe.link.claim(8)).isEqualTo(Link.NO_SPACE);
        assertThat(client.probe.failures).isEmpty();
        assertClientFindsViolation();
    }

    @Test
    void aDescriptorInPlaceOfADoorbellEndsTheLink() throws Exception {
        sockets.send(linkToRawPeer().socket(), new byte[1], sealed(4096));
        assertClientFindsViolation();
    }

    @Test
    void aPeerThatNeverAnswersItsDoorbellCannotBlockTheWriter() throws Exception {
        MemorySegment ring = linkToRawPeer().ringFrom(true);
        for (int i = 0; i < 5000; i++) {
            ring.set(Wire.LONG, Ring.READER_ASLEEP, 1);
            client.probe.send(1, new byte[0]);
        }
        assertThat(fixture.client.counters().get(Metric.POSTS)).isEqualTo(5000);
    }

    @Test
    void memoryThatEscapesIsHarmlessOnceTheLinkIsClosed() {
        RecordingEnd.Pair pair = FakeUpgradeHost.connect(fixture);
        Link link = pair.client().link;
        long offset = link.claim(8);
        MemorySegment escaped = link.claimed();
        escaped.set(Wire.LONG, offset, 7);
        link.close();

        assertThat(escaped.get(Wire.LONG, offset)).isZero();
        escaped.fill((byte) 1);

        fixture.runUntil(pair.server()::isBroken);
        assertThat(pair.server().failures)
                .extracting(FarwireException::code)
                .containsExactly(FarwireException.Code.PEER_LOST);
    }

    @Test
    void anAttemptGivenUpAtAnyStepLeavesNothing() throws Exception {
        FakeUpgradeHost.connect(fixture);
        long before = footprint();
        for (int round = 0; round < 60; round++) {
            FakeUpgradeHost[] ends = {new FakeUpgradeHost(fixture, true), new FakeUpgradeHost(fixture, false)};
            for (int step = 0; step < round % 4; step++) {
                ends[1 - step % 2].attempt.onNote(ends[step % 2].nextNote());
            }
            for (FakeUpgradeHost end : ends) {
                end.attempt.close();
                if (end.probe.link != null) {
                    end.probe.link.close();
                }
            }
        }
        assertThat(footprint() - before).isLessThan(10);
    }

    private byte[] secretAt(int index) {
        byte[] secret = new byte[ShmAttempt.SECRET_BYTES];
        offer.get(index, secret);
        return secret;
    }

    private static long footprint() throws Exception {
        return new File("/proc/self/fd").list().length
                + Files.readAllLines(Path.of("/proc/self/maps")).stream()
                        .filter(line -> line.contains("memfd:farwire"))
                        .count();
    }

    private void assertClientFindsViolation() {
        fixture.runUntil(client.probe::isBroken);
        assertThat(client.probe.failures)
                .extracting(FarwireException::code)
                .containsExactly(FarwireException.Code.PROTOCOL);
    }

    /** The test plays the server by hand. */
    private ShmMapping linkToRawPeer() throws OsException {
        int file = sealed(FILE_BYTES);
        ShmMapping peer = new ShmMapping(
                pass(token, file), files.map(file, ShmMapping.ringBytes(CAPACITY)), CAPACITY, Runnable::run);
        fixture.closeLater(peer.mapping()::release);
        client.attempt.onNote(passed(CAPACITY));
        return peer;
    }

    private int pass(byte[] proof, int descriptor) throws OsException {
        int socket = closeLater(sockets.connect(name));
        sockets.send(socket, proof, descriptor);
        return socket;
    }

    private int sealed(long bytes) throws OsException {
        int file = closeLater(files.create(bytes));
        files.seal(file);
        return file;
    }

    private int closeLater(int descriptor) {
        fixture.closeLater(() -> Sockets.close(descriptor));
        return descriptor;
    }

    private static ByteBuffer passed(int capacity) {
        return ShmAttempt.note(ShmAttempt.PASSED, Integer.BYTES)
                .putInt(capacity)
                .flip();
    }
}
