package io.farwire.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Metric;
import io.farwire.contract.LoggedWarnings;
import io.farwire.contract.TestTransport;
import io.farwire.testkit.Await;
import io.farwire.testkit.Lab;
import io.farwire.testkit.LongTest;
import io.farwire.testkit.RdmaTest;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Twenty minutes of random faults. {@code -Dsoak.seed} draws others. */
@LongTest
class SoakTest {
    private static final long SEED = Long.getLong("soak.seed", 1);
    private static final Duration LENGTH = Duration.ofSeconds(Long.getLong("soak.seconds", 20 * 60));

    /** Each round starts a JVM, which is slow in a guest. */
    private static final Duration ROUND = LENGTH.dividedBy(Lab.inGuest() ? 15 : 30);

    /** Between rounds, what the pools have kept for reuse is taken off, and has a bound of its own. */
    private static final String POOLED = "pooled KiB";

    @AutoClose
    final LoggedWarnings warnings = new LoggedWarnings();

    @Test
    void randomFaultsLoseNothingAndMemoryStaysFlat() throws Exception {
        soak(List.of(TestTransport.SHM, TestTransport.TCP));
    }

    @Test
    @RdmaTest
    void randomFaultsOverRdmaLoseNothingAndMemoryStaysFlat() throws Exception {
        soak(List.of(TestTransport.RDMA, TestTransport.RDMACM));
    }

    private void soak(List<TestTransport> carriers) throws Exception {
        warnings.allow("has lost a path");
        List<Footprint> samples = new ArrayList<>();
        try (Soak soak = new Soak(SEED, carriers)) {
            Soak.Pace pace = new Soak.Pace();
            for (long start = System.nanoTime(); System.nanoTime() - start < LENGTH.toNanos(); ) {
                soak.round(ROUND, pace);
                samples.add(betweenRounds(soak));
                System.out.printf("%d s: %s%n", (System.nanoTime() - start) / 1_000_000_000, samples.getLast());
            }
            System.out.printf("A soak of %s with the seed %d: %s%n", carriers, SEED, soak);
        }
        assertThat(warnings.take()).isEmpty();
        assertFlat(samples);
    }

    private static Footprint betweenRounds(Soak soak) throws IOException {
        Await.until("every connection to close", () -> soak.total(Metric.CONNECTIONS) == 0);
        Map<String, Long> counts = new TreeMap<>(Footprint.atRest().counts());
        long pooled = soak.total(Metric.ALLOCATED_BYTES) / 1024;
        counts.put(POOLED, pooled);
        counts.merge(Footprint.NATIVE, -pooled, Long::sum);
        return new Footprint(counts);
    }

    /** The best of the last quarter is held against the worst of the second, as the first warms everything up. */
    private static void assertFlat(List<Footprint> samples) {
        int quarter = samples.size() / 4;
        for (String name : samples.getFirst().counts().keySet()) {
            List<Long> values = samples.stream().map(sample -> sample.get(name)).toList();
            long early = Collections.max(values.subList(quarter, 2 * quarter));
            long late = Collections.min(values.subList(3 * quarter, values.size()));
            boolean growsToItsPeak = name.endsWith("KiB") || name.equals("mr");
            assertThat(late).as("%s: %s", name, values).isLessThanOrEqualTo(growsToItsPeak ? early * 5 / 4 : early);
        }
    }
}
