package io.farwire.sim;

import java.util.random.RandomGenerator;

/** The simulation's choices. Each seed also has a temperament, so that some runs are brisk and others erratic. */
final class SeededRandom {
    private final RandomGenerator random;
    private final int stallOdds;
    private boolean steady;

    SeededRandom(RandomGenerator random) {
        this.random = random;
        stallOdds = 4 << random.nextInt(6);
    }

    /** From now on nothing is delayed by chance. */
    void steady() {
        steady = true;
    }

    boolean isSteady() {
        return steady;
    }

    boolean oneIn(int odds) {
        return random.nextInt(odds) == 0;
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    /** About a microsecond, with a tail long enough for anything to overtake anything else. */
    long delay() {
        if (steady) {
            return 0;
        }
        if (!oneIn(stallOdds)) {
            return 50L + below(2_000);
        }
        return 50L + below(oneIn(16) ? 500_000 : 30_000);
    }
}
