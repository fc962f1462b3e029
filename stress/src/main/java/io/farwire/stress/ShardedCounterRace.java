package io.farwire.stress;

import io.farwire.internal.runtime.concurrent.ShardedCounter;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.Expect;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.JJ_Result;

/** One thread fills its stock as another passes the ceiling. The result: the upper bound and the sum, which must then agree. */
@JCStressTest
@Outcome(id = "8192, 8192", expect = Expect.ACCEPTABLE)
@State
public class ShardedCounterRace {
    private static final int CEILING = 4096;

    private final ShardedCounter counter = new ShardedCounter(CEILING);

    public ShardedCounterRace() {}

    @Actor
    public void stocker() {
        counter.add(8);
        counter.subtract(8);
    }

    @Actor
    public void raiser() {
        counter.add(2 * CEILING);
    }

    @Arbiter
    public void check(JJ_Result result) {
        result.r1 = counter.upperBound();
        result.r2 = counter.sum();
    }
}
