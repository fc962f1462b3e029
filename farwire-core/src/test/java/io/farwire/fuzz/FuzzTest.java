package io.farwire.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.farwire.internal.transport.rdma.route.RouteTarget;
import io.farwire.internal.transport.shm.NoteTarget;
import io.farwire.internal.transport.shm.RingTarget;
import io.farwire.testkit.Fuzz;
import io.farwire.testkit.LongTest;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FuzzTest {
    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    enum Parser {
        HANDSHAKE(
                HandshakeTarget.class,
                500,
                "agreed on rdma",
                "agreed on tcp",
                "encrypted",
                "1 certificates",
                "PROTOCOL",
                "AUTHENTICATION"),
        RECORDS(EncryptedLinkTarget.class, 3_000, "frame", "refused", "malformed"),
        SESSION(
                ConnectionTarget.class,
                5_000,
                "message",
                "reply",
                "failover",
                "PROTOCOL",
                "PEER_ABORTED",
                "LINK_FAILED"),
        RDMA_PACKET(PacketTarget.class, 1_000, "frame", "PROTOCOL"),
        TCP_STREAM(StreamTarget.class, 5_000, "frame", "PROTOCOL", "INCOMPATIBLE"),
        SHARED_RING(RingTarget.class, 5_000, "frame", "lap", "bad header", "bad position"),
        SHARED_NOTE(NoteTarget.class, 300, "linked", "PROTOCOL", "DIFFERENT_HOST"),
        ROUTE_NOTE(RouteTarget.class, 5_000, "path", "no route", "refused");

        final Class<?> target;
        final int inputs;
        final List<String> outcomes;

        Parser(Class<?> target, int inputs, String... outcomes) {
            this.target = target;
            this.inputs = inputs;
            this.outcomes = List.of(outcomes);
        }

        List<byte[]> seeds() {
            return switch (this) {
                case HANDSHAKE -> HandshakeTarget.seeds();
                case SESSION -> ConnectionTarget.seeds();
                default -> List.of();
            };
        }
    }

    @TempDir
    Path findings;

    @ParameterizedTest
    @EnumSource
    void badInputEndsOneConnectionWithANamedCause(Parser parser) {
        fuzz(parser, parser.inputs);
    }

    @LongTest
    @ParameterizedTest
    @EnumSource
    void soDoesMuchMoreOfIt(Parser parser) {
        fuzz(parser, Fuzz.LONG_FACTOR * parser.inputs);
    }

    private void fuzz(Parser parser, int inputs) {
        assumeTrue(parser != Parser.SHARED_NOTE || OS.LINUX.isCurrentOs(), "Shared memory needs Linux.");
        assertThat(Fuzz.run(parser.target, parser.seeds(), inputs, findings)).containsAll(parser.outcomes);
    }
}
