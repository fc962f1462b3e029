package io.farwire.internal.runtime.loop;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.os.Pollers;
import io.farwire.testkit.Await;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The test's thread leases a loop that sleeps with no timer due. Whatever it fails to wake the loop for hangs the test. */
class LoopLeaseTest {
    private final EventLoop loop = new EventLoop(Pollers.open(true), System::nanoTime, WaitPolicy.SLEEP, Duration.ZERO);
    private final CompletableFuture<Thread> ranOn = new CompletableFuture<>();
    private final Thread thread = Thread.ofPlatform().daemon().unstarted(this::drive);

    private void note() {
        ranOn.complete(Thread.currentThread());
    }

    private void drive() {
        while (!ranOn.isDone()) {
            loop.poll(Long.MAX_VALUE);
        }
        loop.close();
    }

    @BeforeEach
    void lease() {
        loop.giveOwnThread();
        thread.start();
        Await.until("the lease", loop.lease()::tryAcquire);
        assertThat(loop.inLoop()).isTrue();
    }

    private void assertRunsOnTheLoopOnceReleased() throws Exception {
        assertThat(ranOn).isNotDone();
        loop.endLease();
        assertThat(loop.inLoop()).isFalse();
        assertThat(ranOn.get()).isEqualTo(thread);
        thread.join();
        assertThat(loop.lease().tryAcquire()).as("a lease on a closed loop").isFalse();
    }

    @Test
    void aTaskRecallsTheLeaseAndWaitsForIt() throws Exception {
        loop.execute(this::note);
        Await.until("the recall", loop::needsOwnThread);
        assertRunsOnTheLoopOnceReleased();
    }

    @Test
    void deferredWorkIsLeftToTheLoop() throws Exception {
        loop.defer(DeferredTask.of(this::note));
        assertRunsOnTheLoopOnceReleased();
    }

    @Test
    void soIsATimer() throws Exception {
        new Timer(loop, this::note).start(1_000_000);
        assertRunsOnTheLoopOnceReleased();
    }

    @Test
    void soIsASourceThatIsStillHot() throws Exception {
        loop.startPolling(new Pollable() {
            @Override
            protected int poll() {
                note();
                return 1;
            }

            @Override
            protected boolean arm() {
                return false;
            }
        });
        assertRunsOnTheLoopOnceReleased();
    }
}
