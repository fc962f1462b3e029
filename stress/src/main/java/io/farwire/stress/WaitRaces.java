package io.farwire.stress;

import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.blocking.WaitQueue;
import io.farwire.internal.runtime.concurrent.Quota;
import java.time.Duration;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.Expect;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.LI_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** A thread begins to wait for space, or gives up, just as the space appears or the connection closes. */
public final class WaitRaces {
    private WaitRaces() {}

    /** One request, which is taken. */
    private static final class OneSlot implements WaitQueue.Resource {
        final Quota quota = new Quota(1);
        final WaitQueue queue = new WaitQueue(Fixtures.LOOP, this::offer);

        OneSlot() {
            quota.tryAcquire();
        }

        private void offer() {
            queue.offer();
        }

        void free() {
            quota.release();
            queue.offer();
        }

        WaitQueue.Outcome await(Duration timeout) {
            try {
                return queue.take(this, timeout.toNanos());
            } catch (InterruptedException unexpected) {
                throw new AssertionError(unexpected);
            }
        }

        @Override
        public boolean tryAcquire() {
            return quota.tryAcquire();
        }

        @Override
        public void release() {
            free();
        }
    }

    /** The result: how the wait ended, and how many slots are in use. */
    @JCStressTest
    @Outcome(id = "TAKEN, 1", expect = Expect.ACCEPTABLE)
    @State
    public static class Served {
        private final OneSlot slot = new OneSlot();

        @Actor
        public void waiter(LI_Result result) {
            result.r1 = slot.await(Duration.ofSeconds(20));
        }

        @Actor
        public void loop() {
            slot.free();
        }

        @Arbiter
        public void count(LI_Result result) {
            result.r2 = slot.quota.hasSpace() ? 0 : 1;
        }
    }

    /** The slot is the waiter's or free, and never lost between the two. */
    @JCStressTest
    @Outcome(
            id = {"TAKEN, 1", "TIMED_OUT, 0"},
            expect = Expect.ACCEPTABLE)
    @State
    public static class GivingUp {
        private final OneSlot slot = new OneSlot();

        @Actor
        public void waiter(LI_Result result) {
            result.r1 = slot.await(Duration.ZERO);
        }

        @Actor
        public void loop() {
            slot.free();
        }

        @Arbiter
        public void count(LI_Result result) {
            result.r2 = slot.quota.hasSpace() ? 0 : 1;
        }
    }

    /** The result: how the wait ended, and whether it lasted until its deadline. */
    @JCStressTest
    @Outcome(id = "CLOSED, 0", expect = Expect.ACCEPTABLE)
    @State
    public static class Closing {
        private final OneSlot slot = new OneSlot();

        @Actor
        public void waiter(LI_Result result) {
            Duration timeout = Duration.ofSeconds(20);
            long start = System.nanoTime();
            result.r1 = slot.await(timeout);
            result.r2 = System.nanoTime() - start < timeout.toNanos() ? 0 : 1;
            slot.queue.close();
        }

        @Actor
        public void closer() {
            slot.queue.close();
        }
    }

    /** One shortage ends as another begins. The result: whether the first was announced, and the second kept. */
    @JCStressTest
    @Outcome(id = "true, true", expect = Expect.ACCEPTABLE)
    @State
    public static class Writable {
        private volatile boolean woken;
        private final Writability space = new Writability(() -> woken = true);

        @Actor
        public void sender() {
            var _ = space.full(Writability.QUEUE);
        }

        @Actor
        public void loop(ZZ_Result result) {
            var _ = space.full(Writability.REQUESTS);
            result.r1 = space.announce(Writability.REQUESTS);
        }

        @Arbiter
        public void check(ZZ_Result result) {
            result.r2 = woken && space.isWanted(Writability.QUEUE) && !space.isWanted(Writability.REQUESTS);
        }
    }
}
