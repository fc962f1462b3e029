package io.farwire.sim.campaign;

import java.util.List;
import java.util.random.RandomGenerator;

/** The workload's choices. */
record Choices(RandomGenerator random) {
    boolean oneIn(int odds) {
        return random.nextInt(odds) == 0;
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    int between(int least, int most) {
        return random.nextInt(least, most + 1);
    }

    /** Each order of magnitude is about as likely as any other, and so are the two bounds. */
    int spread(int least, int most) {
        double span = Math.log(most - least + 2.0);
        return Math.min(most, least + (int) Math.exp(random.nextDouble() * span) - 1);
    }

    <T> T oneOf(List<T> choices) {
        return choices.get(below(choices.size()));
    }

    /** The time between two things that an application does: often none. */
    long gapNanos() {
        return oneIn(2) ? 0 : spread(100, 300_000);
    }
}
