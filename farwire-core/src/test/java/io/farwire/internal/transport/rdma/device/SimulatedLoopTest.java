package io.farwire.internal.transport.rdma.device;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Pollable;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.sim.Profile;
import io.farwire.sim.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The production event loop, driven by the simulator. */
final class SimulatedLoopTest {
    private static final int ROUNDS = 50;
    private static final long RECEIVE = 0;
    private static final long SEND = 1;

    /** Answers each message with one of its own. */
    private static final class Player extends Pollable {
        private final TestEndpoint end;
        private final boolean pollsAfterArming;
        private boolean owing;
        private boolean sending;
        int received;

        Player(EventLoop loop, TestEndpoint end, boolean pollsAfterArming) {
            this.end = end;
            this.pollsAfterArming = pollsAfterArming;
            end.receive(RECEIVE, 0, 8);
            loop.poller().watch(end.queue.descriptor(), () -> {
                end.queue.acknowledge();
                loop.startPolling(this);
            });
            loop.startPolling(this);
        }

        void serve() {
            owing = false;
            sending = true;
            end.send(SEND, 8, 8);
        }

        @Override
        protected int poll() {
            int count = end.queue.poll();
            for (int i = 0; i < count; i++) {
                if (end.queue.id(i) == RECEIVE) {
                    received++;
                    owing = true;
                    end.receive(RECEIVE, 0, 8);
                } else {
                    sending = false;
                }
            }
            if (owing && !sending) {
                serve();
            }
            return count;
        }

        @Override
        protected boolean arm() {
            end.queue.arm();
            return !pollsAfterArming || poll() == 0;
        }
    }

    /** The virtual time at which a game of ping-pong ended, or -1 if it hung. */
    private static long play(Profile profile, long seed, boolean pollsAfterArming) {
        try (Testbed bed = Testbed.simulated(profile, seed)) {
            Simulation sim = bed.simulation();
            var link = bed.connect();
            List<EventLoop> loops = List.of(sim.newLoop(), sim.newLoop());
            loops.forEach(loop -> bed.own(loop));
            var server = new Player(loops.getFirst(), link.near(), pollsAfterArming);
            var _ = new Player(loops.getLast(), link.far(), pollsAfterArming);
            server.serve();
            return sim.runUntil(() -> server.received >= ROUNDS, Duration.ofSeconds(10)) ? sim.nanoTime() : -1;
        } catch (Exception failure) {
            throw new AssertionError(failure);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aCorrectProgramFinishesAndASeedReplaysExactly(Profile profile) {
        long[] times =
                LongStream.range(0, 50).map(seed -> play(profile, seed, true)).toArray();

        assertThat(times).doesNotContain(-1).doesNotHaveDuplicates();
        assertThat(play(profile, 17, true)).isEqualTo(times[17]);
    }

    @Test
    void aProgramThatDoesNotPollAfterArmingHangs() {
        assertThat(LongStream.range(0, 20).map(seed -> play(Profile.CONNECTX, seed, false)))
                .contains(-1L);
    }

    @Test
    void aSleepingLoopWakesForATimerAndForAWorkersTaskButNotWhileFrozen() {
        var sim = new Simulation(1);
        EventLoop loop = sim.newLoop();
        List<Long> seconds = new ArrayList<>();
        long start = sim.nanoTime();
        Runnable note = () -> seconds.add((sim.nanoTime() - start) / 1_000_000_000);
        new Timer(loop, note).start(Duration.ofSeconds(3));
        sim.runFor(Duration.ofSeconds(5));
        sim.workers().execute(() -> loop.execute(note));
        sim.runFor(Duration.ofSeconds(1));
        sim.freeze(loop, Duration.ofSeconds(60));
        loop.execute(note);
        while (sim.step()) {
            assertThat(seconds).hasSizeLessThanOrEqualTo(3);
        }

        assertThat(seconds).containsExactly(3L, 5L, 66L);
    }
}
