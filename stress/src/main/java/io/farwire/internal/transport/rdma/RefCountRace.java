package io.farwire.internal.transport.rdma;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

/** A loop and a worker let go together. Each clean-up runs once, and after all that either of them did. */
@JCStressTest
@State
@Outcome(id = "2, 2", expect = ACCEPTABLE)
public class RefCountRace {
    private final RefCountedScope holds = new RefCountedScope();

    private int byLoop;
    private int byWorker;
    private int seen;
    private int cleanUps;

    public RefCountRace() {
        holds.retain();
        holds.onRelease(() -> {
            cleanUps++;
            seen = byLoop + byWorker;
        });
    }

    @Actor
    public void loop() {
        byLoop = 1;
        holds.release();
    }

    @Actor
    public void worker() {
        byWorker = 1;
        holds.onRelease(() -> cleanUps++);
        holds.release();
    }

    @Arbiter
    public void judge(II_Result result) {
        result.r1 = cleanUps;
        result.r2 = seen;
    }
}
