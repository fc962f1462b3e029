package io.farwire.sim.campaign;

import io.farwire.sim.Simulation;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;

/** A simulated node's workers. As with real ones, closing the node waits for their jobs. */
final class SimWorkers implements Executor {
    private final Simulation sim;
    private final List<Runnable> jobs = new ArrayList<>();

    SimWorkers(Simulation sim) {
        this.sim = sim;
    }

    @Override
    public void execute(Runnable job) {
        jobs.add(job);
        sim.workers().execute(() -> {
            if (jobs.remove(job)) {
                job.run();
            }
        });
    }

    void finish() {
        sim.offLoop(() -> {
            while (!jobs.isEmpty()) {
                jobs.removeFirst().run();
            }
        });
    }
}
