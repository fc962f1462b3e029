package io.farwire.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.internal.node.DrivenLoop;
import io.farwire.internal.node.FarwireNode;
import io.farwire.internal.node.Platform;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.loop.Poller;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.RdmaProvider;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.transport.rdma.RdmaTransport;
import io.farwire.sim.Profile;
import io.farwire.sim.SimHost;
import io.farwire.sim.Simulation;
import io.farwire.testkit.LongTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.Test;

/** A storm of RDMA clients from several hosts, on simulated cards. Limits and timeouts are the defaults. */
class SimulatedStormTest {
    private static final int HOSTS = 8;
    private static final int CLIENTS_PER_HOST = 200;
    private static final Handler DEAF = (_, _) -> {};

    private final Simulation sim = new Simulation(1);
    private final Sockets sockets = new Sockets(sim, new Choices(sim.random()));
    private final List<Host> hosts = new ArrayList<>();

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
        Host server = new Host();
        Listener listener = server.loop.listen(scheme + server.card.address().getHostAddress() + ":0", _ -> DEAF);
        sim.runFor(Duration.ofMillis(1));
        sim.freeze(server.loop.eventLoop(), Duration.ofSeconds(3));
        List<CompletableFuture<Connection>> connects = new ArrayList<>();
        for (int i = 0; i < HOSTS; i++) {
            Host client = new Host();
            for (int j = 0; j < CLIENTS_PER_HOST; j++) {
                connects.add(client.loop.connectAsync(listener.address().toString(), DEAF));
            }
        }

        for (CompletableFuture<Connection> connect : connects) {
            sim.runUntil(connect::isDone, Duration.ofMinutes(1));
            assertThat(connect).isCompletedWithValueMatching(connection -> connection.transport() == Transport.RDMA);
        }
        for (Host host : hosts) {
            sim.runUntil(host.node.startShutdown(Duration.ofMinutes(1))::isDone);
        }
        sim.verify();
    }

    private final class Host implements Platform {
        final SimHost card = sim.addHost(Profile.CONNECTX);
        final FarwireNode node;
        final DrivenLoop loop;

        Host() {
            card.setLockedMemoryLimit(1L << 32);
            Settings small = Settings.builder()
                    .waitPolicy(WaitPolicy.SLEEP)
                    .set("rdma.credits", "4")
                    .set("rdma.buffer-size", "2 KiB")
                    .build();
            node = new FarwireNode((Config) small, this);
            loop = (DrivenLoop) node.newLoop();
            sim.driveAsThread(loop);
            hosts.add(this);
        }

        @Override
        public Poller newPoller() {
            return sim.newPoller();
        }

        @Override
        public long nanoTime() {
            return sim.nanoTime();
        }

        @Override
        public RandomGenerator random() {
            return sim.random();
        }

        @Override
        public Executor workers() {
            return sim.workers();
        }

        @Override
        public Bootstrap tcp(NodeContext context) {
            return sockets.at(card.address());
        }

        @Override
        public Optional<Upgrade> shm(NodeContext context) {
            return Optional.empty();
        }

        @Override
        public Optional<RdmaProvider> rdma(NodeContext context) {
            return Optional.of(new RdmaTransport(context, card));
        }

        @Override
        public void close() {}
    }
}
