package io.farwire.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.farwire.internal.runtime.loop.LoopLease;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZI_Result;

/** A loop wakes as a caller takes its lease. The result: whether the caller got it, and the loop's state, which both change. */
@JCStressTest
@State
@Outcome(
        id = {"true, 2", "false, 1"},
        expect = ACCEPTABLE)
public class LeaseRace {
    private final LoopLease lease = new LoopLease(0, 0);
    private int changes;

    public LeaseRace() {
        lease.onSleep();
    }

    @Actor
    public void loop() {
        lease.onWake();
        changes++;
    }

    @Actor
    public void caller(ZI_Result result) {
        result.r1 = lease.tryAcquire();
        if (result.r1) {
            changes++;
            lease.release();
        }
    }

    @Arbiter
    public void count(ZI_Result result) {
        result.r2 = changes;
    }
}
