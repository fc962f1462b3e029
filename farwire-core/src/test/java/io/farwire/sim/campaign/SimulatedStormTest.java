package io.farwire.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.sim.Profile;
import io.farwire.sim.Simulation;
import io.farwire.testkit.LongTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** A storm of RDMA clients from several hosts, on simulated cards. Limits and timeouts are the defaults. */
class SimulatedStormTest {
    private static final int HOSTS = 8;
    private static final int CLIENTS_PER_HOST = 200;
    private static final Handler DEAF = (_, _) -> {};

    private final Simulation sim = new Simulation(1);
    private final Sockets sockets = new Sockets(sim, new Choices(sim.random()));
    private final List<PlainNode> hosts = new ArrayList<>();

    @Test
    void allGetInThoughTheConnectionManagersBacklogOverflows() throws Exception {
        assertAllGetInAtAPausedListener("rdmacm://");
    }

    @Test
    @LongTest
    void allAreUpgradedThoughTheyWaitLongerThanUpgradeTimeout() throws Exception {
        assertAllGetInAtAPausedListener("rdma://");
    }

    private void assertAllGetInAtAPausedListener(String scheme) throws Exception {
        PlainNode server = newHost();
        Listener listener = server.loop.listen(scheme + server.address().getHostAddress() + ":0", _ -> DEAF);
        sim.runFor(Duration.ofMillis(1));
        sim.freeze(server.loop.eventLoop(), Duration.ofSeconds(3));
        List<CompletableFuture<Connection>> connects = new ArrayList<>();
        for (int i = 0; i < HOSTS; i++) {
            PlainNode client = newHost();
            for (int j = 0; j < CLIENTS_PER_HOST; j++) {
                connects.add(client.loop.connectAsync(listener.address().toString(), DEAF));
            }
        }

        for (CompletableFuture<Connection> connect : connects) {
            sim.runUntil(connect::isDone, Duration.ofMinutes(1));
            assertThat(connect).isCompletedWithValueMatching(connection -> connection.transport() == Transport.RDMA);
        }
        for (PlainNode host : hosts) {
            sim.runUntil(host.node.startShutdown(Duration.ofMinutes(1))::isDone);
        }
        sim.verify();
    }

    private PlainNode newHost() {
        PlainNode host = new PlainNode(
                sim,
                sockets,
                sim.addMachine(Profile.CONNECTX, 1),
                Settings.builder().set("rdma.credits", "4").set("rdma.buffer-size", "2 KiB"));
        host.card(0).setLockedMemoryLimit(1L << 32);
        hosts.add(host);
        return host;
    }
}
