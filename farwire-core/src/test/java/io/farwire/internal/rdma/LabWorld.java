package io.farwire.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.WaitPolicy;
import io.farwire.internal.card.verbs.VerbsFabric;
import io.farwire.internal.config.Config;
import io.farwire.internal.link.NodeContext;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.memory.Pool;
import io.farwire.internal.os.Pollers;
import io.farwire.testkit.Await;
import io.farwire.testkit.Lab;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** Nodes on this machine's first device. They share one sleeping loop, so that a lost wake-up fails the test. */
final class LabWorld extends World {
    final Lab.Device device = Lab.device();

    private final Map<String, Long> resourcesBefore = Lab.resources();
    private final ExecutorService workers = Executors.newCachedThreadPool();
    private final EventLoop loop = new EventLoop(Pollers.open(true), System::nanoTime, WaitPolicy.SLEEP, Duration.ZERO);
    private final RandomGenerator random = new SplittableRandom(1);

    LabWorld() {
        loop.adopt();
    }

    @Override
    Side newSide(Config config) {
        NodeContext node = new NodeContext(config, new Pool(64 << 20, workers), workers, new SecureRandom());
        sides.add(new Side(node, new VerbsFabric(), loop, device.ipv4(), device.ipv6()));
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
