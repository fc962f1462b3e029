package io.farwire.internal.transport.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.NodeContext;
import io.farwire.sim.Profile;
import io.farwire.sim.SimHost;
import io.farwire.sim.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.random.RandomGenerator;

/** A simulated host and a loop for each node. A warning in the log fails the test, as a loop swallows exceptions. */
final class SimulatedFabric extends TestFabric {
    final Simulation sim;
    final List<LogRecord> warnings = new ArrayList<>();

    private final List<Profile> profiles;
    private final int pageBytes;
    private final List<EventLoop> loops = new ArrayList<>();
    private final Logger log = Logger.getLogger("io.farwire");
    private final Handler listener = new Handler() {
        @Override
        public void publish(LogRecord entry) {
            if (entry.getLevel().intValue() >= Level.WARNING.intValue()) {
                warnings.add(entry);
            }
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    };

    SimulatedFabric(Profile profile, long seed) {
        this(profile, profile, 4096, seed);
    }

    /** Its nodes have the two profiles in turn. */
    SimulatedFabric(Profile first, Profile second, int pageBytes, long seed) {
        profiles = List.of(first, second);
        this.pageBytes = pageBytes;
        sim = new Simulation(seed);
        log.addHandler(listener);
    }

    static SimHost host(TestNode side) {
        return (SimHost) side.fabric;
    }

    EventLoop newLoop() {
        loops.add(sim.newLoop());
        return loops.getLast();
    }

    @Override
    TestNode newSide(Config config) {
        return newSide(config, profiles.get(sides.size() % 2));
    }

    TestNode newSide(Config config, Profile kind) {
        SimHost host = sim.addHost(kind);
        host.setPageBytes(pageBytes);
        NodeContext node =
                new NodeContext(config, new MemoryPool(64 << 20, sim.workers()), sim.workers(), sim.random());
        sides.add(new TestNode(node, host, newLoop(), host.address(), host.ipv6Address()));
        return sides.getLast();
    }

    @Override
    RandomGenerator random() {
        return sim.random();
    }

    @Override
    void runUntil(String what, BooleanSupplier condition) {
        sim.runUntil(what, condition);
    }

    @Override
    void trespass(LinkEndpoint end, RecordedTransfer move) {
        sim.tolerateMisuse();
        super.trespass(end, move);
        assertThat(sim.takeMisuses()).singleElement().asString().contains("refused its peer's key");
    }

    List<String> takeWarnings() {
        List<String> taken = warnings.stream().map(LogRecord::getMessage).toList();
        warnings.clear();
        return taken;
    }

    void settle() {
        sim.runFor(Duration.ofSeconds(5));
    }

    @Override
    void closeLinksAndEndpoints() {
        super.closeLinksAndEndpoints();
        // An incoming connection may have been on its way to its loop.
        sim.runFor(Duration.ofMillis(random().nextBoolean() ? 100 : 5000));
        super.closeLinksAndEndpoints();
    }

    @Override
    void closeNodes() {
        loops.forEach(EventLoop::close);
        sides.forEach(side -> side.transport.close());
        sim.runFor(Duration.ofMinutes(5));
        sides.forEach(side -> side.pool.close());
        log.removeHandler(listener);
        sim.verify();
        assertThat(takeWarnings()).isEmpty();
    }
}
