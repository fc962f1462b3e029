package io.farwire.internal.runtime.loop;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.sim.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class TimerWheelTest {
    private static final long TICK_NANOS = 1_000_000;

    private final Simulation sim = new Simulation(1);

    @AutoClose
    private final EventLoop loop = sim.newLoop();

    private final TimerWheel wheel = new TimerWheel(loop, TICK_NANOS);

    @Test
    void eachEntryRunsOnceWithinATickOfItsLatestDeadline() {
        int count = 200;
        long[] deadlines = new long[count];
        List<Long> errors = new ArrayList<>();
        Set<Integer> running = new HashSet<>();
        List<TimerWheel.Entry> entries = IntStream.range(0, count)
                .mapToObj(index -> wheel.newEntry(
                        () -> errors.add(running.remove(index) ? sim.nanoTime() - deadlines[index] : Long.MAX_VALUE)))
                .toList();

        for (int step = 0; step < 5000; step++) {
            int index = sim.random().nextInt(count);
            long delay = sim.random().nextLong(TICK_NANOS, (TimerWheel.SLOTS - 1) * TICK_NANOS);
            boolean cancels = sim.random().nextInt(5) == 0;
            loop.submit(() -> {
                if (cancels) {
                    running.remove(index);
                    entries.get(index).cancel();
                } else {
                    running.add(index);
                    deadlines[index] = sim.nanoTime() + delay;
                    entries.get(index).start(delay);
                }
            });
            sim.runFor(Duration.ofNanos(sim.random().nextLong(4 * TICK_NANOS)));
        }
        sim.runFor(Duration.ofSeconds(2));

        assertThat(running).isEmpty();
        assertThat(errors).hasSizeGreaterThan(1000).allMatch(error -> Math.abs(error) <= TICK_NANOS);
    }

    @Test
    void aStallOfSeveralLapsLosesNoEntry() {
        int[] runs = {0};
        loop.submit(() -> IntStream.range(1, 1000)
                .forEach(ticks -> wheel.newEntry(() -> runs[0]++).start(ticks * TICK_NANOS)));
        sim.runFor(Duration.ofMillis(10));

        sim.freeze(loop, Duration.ofSeconds(5));
        sim.runFor(Duration.ofMillis(5010));

        assertThat(runs[0]).isEqualTo(999);
    }
}
