package io.farwire.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.farwire.internal.runtime.concurrent.ObjectPool;
import java.util.concurrent.atomic.AtomicBoolean;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** No spare has two holders at once. Every trial shares one stock, so that its ring wraps. */
@JCStressTest
@State
@Outcome(id = "true, true", expect = ACCEPTABLE)
public class ObjectPoolRace {
    private static final ObjectPool<AtomicBoolean> STOCK = new ObjectPool<>(AtomicBoolean::new);

    @Actor
    public void first(ZZ_Result result) {
        result.r1 = holdTwoAlone();
    }

    @Actor
    public void second(ZZ_Result result) {
        result.r2 = holdTwoAlone();
    }

    private static boolean holdTwoAlone() {
        AtomicBoolean one = STOCK.take();
        AtomicBoolean other = STOCK.take();
        boolean alone = one.compareAndSet(false, true) && other.compareAndSet(false, true);
        one.set(false);
        STOCK.give(one);
        other.set(false);
        STOCK.give(other);
        return alone;
    }
}
