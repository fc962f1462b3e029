package io.farwire.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.farwire.internal.runtime.concurrent.Workers;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.I_Result;

/** A job that comes just as the last worker leaves, when no other can be started, still runs once. */
@JCStressTest
@State
@Outcome(id = "2", expect = ACCEPTABLE)
public class WorkersRace {
    private final AtomicInteger done = new AtomicInteger();
    private Runnable worker = () -> {};
    private boolean started;
    private final Workers workers = new Workers(this::onlyThread, Duration.ZERO);

    /** Starting a real thread would make each trial slow, so an actor does its work. */
    private static final Thread STAND_IN = new Thread() {
        @Override
        public void start() {}
    };

    public WorkersRace() {
        workers.execute(done::incrementAndGet);
    }

    private Thread onlyThread(Runnable work) {
        if (started) {
            throw new OutOfMemoryError("unable to create native thread");
        }
        started = true;
        worker = work;
        return STAND_IN;
    }

    @Actor
    public void worker() {
        worker.run();
    }

    @Actor
    public void caller() {
        workers.execute(done::incrementAndGet);
    }

    @Arbiter
    public void count(I_Result result) {
        result.r1 = done.get();
    }
}
