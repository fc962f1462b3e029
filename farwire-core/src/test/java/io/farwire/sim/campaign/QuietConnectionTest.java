package io.farwire.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Access;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import io.farwire.internal.wire.Frames;
import io.farwire.sim.Profile;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A connection that carries nothing has few heartbeats, and still notices a peer that has gone silent. */
class QuietConnectionTest {

    private static final Handler DEAF = (_, _) -> {};

    @AutoClose
    private final TwoMachines two = new TwoMachines(Profile.CONNECTX, 1);

    @Test
    void onePingInHalfTheTimeoutServesBothEnds() throws FarwireException {
        int[] pings = {0};
        two.sockets.overhear((tag, _) -> pings[0] += Frames.type(tag) == Frames.PING ? 1 : 0);
        two.connect("tcp://", _ -> DEAF, DEAF);
        two.sim.runFor(Duration.ofSeconds(10));
        pings[0] = 0;

        two.sim.runFor(Duration.ofMinutes(10));

        assertThat(pings[0]).isBetween(20, 25);
        assertThat(two.connection.closed()).isNotDone();
    }

    @ParameterizedTest
    @ValueSource(ints = {20, 30, 40, 50, 60})
    void theServerNoticesSilenceAsSoon(int quietSeconds) throws FarwireException {
        CompletableFuture<Connection> accepted = new CompletableFuture<>();
        Handler server = new Handler() {
            @Override
            public void onOpen(Connection connection) {
                accepted.complete(connection);
            }

            @Override
            public void onMessage(Connection connection, Message message) {}
        };
        two.connect("tcp://", _ -> server, DEAF);
        two.sim.runFor(Duration.ofSeconds(quietSeconds));
        CompletableFuture<FarwireException> closed = accepted.resultNow().closed();

        two.sockets.cut(two.server.address());

        assertThat(two.timeUntil(closed::isDone)).isBetween(Duration.ofSeconds(60), Duration.ofSeconds(91));
        assertThat(closed.resultNow().code()).isEqualTo(Code.PEER_SILENT);
        two.sockets.restore(two.server.address());
    }

    @ParameterizedTest
    @ValueSource(ints = {20, 26, 32, 35, 38, 44, 50})
    void silenceEndsItNoSoonerThanTheTimeoutAndAtMostAHalfLater(int quietSeconds) throws FarwireException {
        two.connect("tcp://", _ -> DEAF, DEAF);
        two.sim.runFor(Duration.ofSeconds(quietSeconds));
        CompletableFuture<FarwireException> closed = two.connection.closed();

        two.sockets.cut(two.server.address());

        assertThat(two.timeUntil(closed::isDone)).isBetween(Duration.ofSeconds(60), Duration.ofSeconds(91));
        assertThat(closed.resultNow().code()).isEqualTo(Code.PEER_SILENT);
        two.sockets.restore(two.server.address());
    }

    @Test
    void oneThatCarriesOnlyRegionOperationsStillTellsItsTime() throws FarwireException {
        int[] pings = {0};
        two.sockets.overhear((tag, _) -> pings[0] += Frames.type(tag) == Frames.PING ? 1 : 0);
        two.connect("tcp://", _ -> DEAF, DEAF);
        Region region = two.server.node.allocateRegion(8);
        region.announceToAll(1, 0, 8, Access.ATOMIC);
        RemoteRegion remote = two.await(two.connection.lookup(1));
        pings[0] = 0;

        for (int second = 0; second < 300; second++) {
            two.await(remote.fetchAndAdd(0, 1));
            two.sim.runFor(Duration.ofSeconds(1));
        }

        assertThat(pings[0]).isGreaterThanOrEqualTo(10);
        two.await(region.release());
    }
}
