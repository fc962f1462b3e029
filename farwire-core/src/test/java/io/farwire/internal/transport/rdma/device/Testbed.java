package io.farwire.internal.transport.rdma.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.farwire.internal.runtime.loop.Poller;
import io.farwire.internal.runtime.os.Pollers;
import io.farwire.internal.transport.rdma.device.verbs.VerbsFabric;
import io.farwire.internal.transport.rdma.probe.Capabilities;
import io.farwire.internal.transport.rdma.probe.CapabilityProbe;
import io.farwire.sim.Profile;
import io.farwire.sim.SimHost;
import io.farwire.sim.Simulation;
import io.farwire.testkit.Await;
import io.farwire.testkit.Lab;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Two fabrics that can reach each other, real or simulated, and the resources that a test makes on them. */
final class Testbed implements AutoCloseable {
    private static final Duration QUIET_TIME = Duration.ofMillis(30);
    private static final long PAUSE_NANOS = 1_000_000;

    /** One of the two machines. */
    record Site(Fabric fabric, String device, InetAddress address) {
        Port port() {
            return fabric.ports().stream()
                    .filter(port -> port.device().equals(device) && port.state() == Port.State.ACTIVE)
                    .findFirst()
                    .orElseThrow();
        }
    }

    /** Two ends of a connection, of which the near one has connected. */
    record Pair(TestEndpoint near, TestEndpoint far) {}

    final Site near;
    final Site far;
    final Poller poller;

    private final Simulation sim;
    private final Arena arena = Arena.ofShared();
    private final Deque<AutoCloseable> owned = new ArrayDeque<>();
    private final Map<RdmaDevice, Capabilities> probed = new HashMap<>();
    private boolean provoked;

    private Testbed(Site near, Site far, Poller poller, Simulation sim) {
        this.near = near;
        this.far = far;
        this.poller = poller;
        this.sim = sim;
        own(arena);
        own(near.fabric());
        own(far.fabric());
        own(poller);
    }

    static Testbed simulated(Profile profile, long seed) {
        var sim = new Simulation(seed);
        return new Testbed(site(sim.addHost(profile)), site(sim.addHost(profile)), sim.newPoller(), sim);
    }

    private static Site site(SimHost host) {
        return new Site(host, SimHost.DEVICE, host.address());
    }

    /** Both sites are on the machine's first device. */
    static Testbed real(Lab.Device device) {
        InetAddress address = device.ipv4();
        return new Testbed(
                new Site(new VerbsFabric(), device.name(), address),
                new Site(new VerbsFabric(), device.name(), address),
                Pollers.open(true),
                null);
    }

    Simulation simulation() {
        return sim;
    }

    /** Closed with the testbed, last first. */
    <T extends AutoCloseable> T own(T resource) {
        owned.push(resource);
        return resource;
    }

    Capabilities probe(RdmaDevice card) {
        Site site = card.equals(near.fabric().open(near.device())) ? near : far;
        return probed.computeIfAbsent(
                card, _ -> CapabilityProbe.run(card, site.port(), allocate(CapabilityProbe.BYTES)));
    }

    MemorySegment allocate(long bytes) {
        return arena.allocate(bytes, 4096);
    }

    /** Announces a deliberate mistake, which the simulated card must then record. */
    void provoke() {
        provoked = true;
        if (sim != null) {
            sim.tolerateMisuse();
        }
    }

    void await(String what, BooleanSupplier condition) {
        if (sim != null) {
            sim.runUntil(what, condition);
        } else {
            Await.until(what, Duration.ofSeconds(30), condition::getAsBoolean);
        }
    }

    /** Gives something that should not happen the time to. */
    void settle() {
        if (sim != null) {
            sim.runFor(QUIET_TIME);
            return;
        }
        long end = System.nanoTime() + QUIET_TIME.toNanos();
        while (end - System.nanoTime() > 0) {
            LockSupport.parkNanos(PAUSE_NANOS);
        }
    }

    boolean isReadable(int descriptor) {
        try (var _ = poller.watch(descriptor, () -> {})) {
            return poller.poll(0) > 0;
        }
    }

    /** Connects through the connection manager. The near end has sent first, as iWARP demands. */
    Pair connect() {
        var bootstrap = new CmExchange(this);
        Pair pair = bootstrap.establish();
        pair.far.receive(0, 0, 1);
        pair.near.send(0, 0, 0);
        pair.near.expect(0, CompletionStatus.SUCCESS);
        pair.far.expect(0, CompletionStatus.SUCCESS);
        return pair;
    }

    @Override
    public void close() {
        while (!owned.isEmpty()) {
            assertThatCode(owned.pop()::close).doesNotThrowAnyException();
        }
        if (sim != null) {
            if (provoked) {
                assertThat(sim.takeMisuses()).as("the recorded misuses").isNotEmpty();
            }
            sim.verify();
        }
    }
}
