package io.farwire.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Poller;
import java.time.Duration;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZI_Result;

/** A loop goes to sleep while another thread hands it work. The result: whether it overslept, and what it saw. */
public final class WakeRaces {
    private WakeRaces() {}

    /** Sleeps until it is woken. If the other thread finishes without waking it, a real one would sleep for ever. */
    private static final class Bed implements Poller {
        final EventLoop loop = new EventLoop(this, () -> 0, WaitPolicy.SLEEP, Duration.ZERO);
        volatile boolean producerIsDone;
        boolean overslept;
        int seen;
        private volatile boolean woken;

        void runUntilSomethingIsSeen(ZI_Result result) {
            while (seen == 0 && !overslept) {
                loop.poll(Long.MAX_VALUE);
            }
            result.r1 = overslept;
            result.r2 = seen;
        }

        @Override
        public int poll(long timeoutNanos) {
            if (timeoutNanos == 0) {
                return 0;
            }
            while (!woken && !producerIsDone) {
                Thread.onSpinWait();
            }
            overslept = !woken;
            woken = false;
            return 1;
        }

        @Override
        public void wakeup() {
            woken = true;
        }

        @Override
        public Watch watch(int descriptor, Runnable onReadable) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void close() {}
    }

    @JCStressTest
    @State
    @Outcome(id = "false, 1", expect = ACCEPTABLE)
    public static class ATaskIsSeenOrWakesTheLoop {
        private final Bed bed = new Bed();

        @Actor
        public void loop(ZI_Result result) {
            bed.runUntilSomethingIsSeen(result);
        }

        @Actor
        public void producer() {
            bed.loop.execute(() -> bed.seen = 1);
            bed.producerIsDone = true;
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "false, 1", expect = ACCEPTABLE)
    public static class ARaiseThatMeetsARunningSignalIsNotLost {
        private final Bed bed = new Bed();
        private volatile int news;
        private final CoalescingTask signal = new CoalescingTask(bed.loop, () -> bed.seen = news);

        public ARaiseThatMeetsARunningSignalIsNotLost() {
            signal.raise();
        }

        @Actor
        public void loop(ZI_Result result) {
            bed.runUntilSomethingIsSeen(result);
        }

        @Actor
        public void producer() {
            news = 1;
            signal.raise();
            bed.producerIsDone = true;
        }
    }
}
