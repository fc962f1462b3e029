package io.farwire.sim;

import java.util.function.BooleanSupplier;

/** One stage of a card's pipeline. It works in bursts of random length, at random times, until it runs dry. */
final class PipelineStage implements Runnable {
    private final Simulation sim;
    private final BooleanSupplier stage;
    private boolean due;

    /** The stage does one thing, and returns false if there was nothing that it could do. */
    PipelineStage(Simulation sim, BooleanSupplier stage) {
        this.sim = sim;
        this.stage = stage;
    }

    void kick() {
        if (!due) {
            kickAfter(sim.dice.delay());
        }
    }

    void kickAfter(long delayNanos) {
        if (!due) {
            due = true;
            sim.agenda.hardware(delayNanos, this);
        }
    }

    @Override
    public void run() {
        due = false;
        for (int burst = 1 << sim.dice.below(5); burst > 0; burst--) {
            if (!stage.getAsBoolean()) {
                return;
            }
        }
        kick();
    }
}
