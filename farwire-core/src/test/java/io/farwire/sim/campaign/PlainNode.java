package io.farwire.sim.campaign;

import io.farwire.Settings;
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
import io.farwire.sim.SimHost;
import io.farwire.sim.SimMachine;
import io.farwire.sim.Simulation;
import java.net.InetAddress;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;

/** A node on a simulated machine, with the settings that a test gives it and no fault of its own. */
final class PlainNode implements Platform {
    final SimMachine machine;
    final FarwireNode node;
    final DrivenLoop loop;
    private final Simulation sim;
    private final Sockets sockets;
    private final SimWorkers workers;

    PlainNode(Simulation sim, Sockets sockets, SimMachine machine, Settings.Builder settings) {
        this.sim = sim;
        workers = new SimWorkers(sim);
        this.sockets = sockets;
        this.machine = machine;
        node = new FarwireNode((Config) settings.waitPolicy(WaitPolicy.SLEEP).build(), this);
        loop = (DrivenLoop) node.newLoop();
        sim.driveAsThread(loop);
    }

    SimHost card(int index) {
        return machine.cards().get(index);
    }

    InetAddress address() {
        return card(0).address();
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
        return workers;
    }

    @Override
    public Bootstrap tcp(NodeContext context) {
        return sockets.at(address());
    }

    @Override
    public Optional<Upgrade> shm(NodeContext context) {
        return Optional.empty();
    }

    @Override
    public Optional<RdmaProvider> rdma(NodeContext context) {
        return Optional.of(new RdmaTransport(context, machine));
    }

    @Override
    public void close() {
        workers.finish();
    }
}
