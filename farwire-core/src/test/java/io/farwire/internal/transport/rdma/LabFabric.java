package io.farwire.internal.transport.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.concurrent.Workers;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.os.Pollers;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.transport.rdma.device.verbs.VerbsFabric;
import io.farwire.testkit.Await;
import io.farwire.testkit.Lab;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** Nodes on this machine's first device. They share one sleeping loop, so that a lost wake-up fails the test. */
final class LabFabric extends TestFabric {
    final Lab.Device device = Lab.device();

    private final Map<String, Long> resourcesBefore = Lab.resources();
    private final Workers workers = new Workers(Thread::new, Duration.ofSeconds(1));
    private final EventLoop loop = new EventLoop(Pollers.open(true), System::nanoTime, WaitPolicy.SLEEP, Duration.ZERO);
    private final RandomGenerator random = new SplittableRandom(1);

    LabFabric() {
        loop.adopt();
    }

    @Override
    TestNode newSide(Config config) {
        NodeContext node = new NodeContext(config, new MemoryPool(64 << 20, workers), workers, new SecureRandom());
        sides.add(new TestNode(node, new VerbsFabric(), loop, device.ipv4(), device.ipv6()));
        return sides.getLast();
    }

    @Override
    RandomGenerator random() {
        return random;
    }

    @Override
    void runUntil(String what, BooleanSupplier condition) {
        long deadline = System.nanoTime() + Await.DEADLINE.toNanos();
        while (!condition.getAsBoolean()) {
            loop.poll(deadline - System.nanoTime());
            assertThat(deadline - System.nanoTime()).as("time left for " + what).isPositive();
        }
    }

    @Override
    void closeNodes() {
        loop.close();
        sides.forEach(side -> side.transport.close());
        workers.close();
        sides.forEach(side -> side.pool.close());
        Await.until("the device's resources to be as they were", () -> {
            Map<String, Long> now = Lab.resources();
            // The library keeps a context and a domain for the connection manager, for as long as the process lives.
            return Stream.of("cq", "qp", "cm_id", "mr").allMatch(kind -> now.get(kind) <= resourcesBefore.get(kind));
        });
    }
}
