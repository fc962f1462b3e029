package io.farwire.internal.transport.rdma.link;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.sim.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LinkReleaseTest {
    private final Simulation sim = new Simulation(1);
    private final List<String> events = new ArrayList<>();

    @Test
    void theLoopDoesTheWorkThatNoWorkerTakesUp() {
        LinkRelease release = release(() -> events.add("worked"));
        release.start(_ -> {});
        sim.runFor(Duration.ofSeconds(3));
        assertThat(events).containsExactly("worked", "finished");
    }

    @Test
    void theLoopLeavesItToAWorkerThatTheDriverKeepsWaiting() {
        LinkRelease release = release(() -> {
            sim.runFor(Duration.ofSeconds(50));
            events.add("worked");
        });
        release.start(Runnable::run);
        sim.runFor(Duration.ofSeconds(1));
        assertThat(events).containsExactly("worked", "finished");
    }

    private LinkRelease release(Runnable work) {
        LinkRelease release = new LinkRelease(sim.newLoop(), work);
        release.whenFinished(() -> events.add("finished"));
        return release;
    }
}
