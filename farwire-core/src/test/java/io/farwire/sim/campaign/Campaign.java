package io.farwire.sim.campaign;

import io.farwire.FarwireException;
import io.farwire.sim.LogWatch;
import io.farwire.sim.Scratch;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** Plays a range of seeds. As a program it takes the first seed and a count; with no count, it traces that one seed. */
public final class Campaign {
    private static final int SEEDS_PER_REPORT = 10_000;

    private final Scratch scratch = new Scratch();
    private final Map<String, Long> reached = new HashMap<>();

    Campaign() {}

    public static void main(String[] arguments) {
        long first = Long.parseLong(arguments[0]);
        var campaign = new Campaign();
        if (arguments.length == 1) {
            campaign.play(first, true);
            return;
        }
        long end = first + Long.parseLong(arguments[1]);
        long began = System.nanoTime();
        for (long seed = first; seed < end; seed++) {
            campaign.play(seed, false);
            if ((seed + 1 - first) % SEEDS_PER_REPORT == 0 || seed + 1 == end) {
                System.out.printf(
                        "Seeds %d to %d are clean, after %d s.%n",
                        first, seed, Duration.ofNanos(System.nanoTime() - began).toSeconds());
            }
        }
        campaign.reached().forEach((what, times) -> System.out.printf("%,14d  %s%n", times, what));
    }

    /** How often each path, fault and outcome has come up. */
    Map<String, Long> reached() {
        return new TreeMap<>(reached);
    }

    void play(long seed, boolean tracing) {
        var run = new Run(seed, scratch, reached, tracing);
        try (var _ = new LogWatch(run::onWarning)) {
            run.play();
        } catch (AssertionError | FarwireException | RuntimeException failure) {
            throw new AssertionError(
                    "Seed %d failed. Replay it with: scripts/simulate %d%n%s".formatted(seed, seed, failure), failure);
        }
    }
}
