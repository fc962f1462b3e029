package io.farwire.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.farwire.SendResult;
import io.farwire.internal.runtime.concurrent.MpscQueue;
import org.jspecify.annotations.Nullable;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.I_Result;
import org.openjdk.jcstress.infra.results.LI_Result;

/** An item is a digit, and what a consumer took is those digits in a row. */
public final class MpscQueueRaces {
    private static final long NO_LIMIT = Long.MAX_VALUE;

    private MpscQueueRaces() {}

    private static final class Digit extends MpscQueue.Item {
        /** Not final, so that only the hand-off publishes it. */
        int value;
    }

    private static SendResult offer(MpscQueue<Digit> queue, int value, long limit) {
        Digit digit = new Digit();
        digit.value = value;
        return queue.offer(digit, 1, limit);
    }

    private static int append(int digits, @Nullable Digit next) {
        return next == null ? digits : 10 * digits + next.value;
    }

    private static int drain(MpscQueue<Digit> queue, int before) {
        int digits = before;
        for (Digit next = queue.take(); next != null; next = queue.take()) {
            digits = append(digits, next);
        }
        return digits;
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"ACCEPTED, 1", "CLOSED, 0"},
            expect = ACCEPTABLE)
    public static class WhatWasAcceptedIsSeenByAConsumerThatCloses {
        private final MpscQueue<Digit> queue = new MpscQueue<>();

        @Actor
        public void producer(LI_Result result) {
            result.r1 = offer(queue, 1, NO_LIMIT);
        }

        @Actor
        public void consumer(LI_Result result) {
            queue.close();
            result.r2 = drain(queue, 0);
        }
    }

    @JCStressTest
    @State
    @Outcome(
            id = {"123", "132", "312", "341", "314", "134"},
            expect = ACCEPTABLE)
    public static class TwoProducersKeepTheirOrderAndTheLimit {
        private final MpscQueue<Digit> queue = new MpscQueue<>();

        @Actor
        public void first() {
            offer(queue, 1, 3);
            offer(queue, 2, 3);
        }

        @Actor
        public void second() {
            offer(queue, 3, 3);
            offer(queue, 4, 3);
        }

        @Arbiter
        public void consumer(I_Result result) {
            result.r1 = drain(queue, 0);
        }
    }

    @JCStressTest
    @State
    @Outcome(id = "123, 0", expect = ACCEPTABLE)
    public static class TakingTheLastItemLosesNoneThatComesMeanwhile {
        private final MpscQueue<Digit> queue = new MpscQueue<>();

        public TakingTheLastItemLosesNoneThatComesMeanwhile() {
            offer(queue, 1, NO_LIMIT);
        }

        @Actor
        public void producer() {
            offer(queue, 2, NO_LIMIT);
            offer(queue, 3, NO_LIMIT);
        }

        @Actor
        public void consumer(II_Result result) {
            result.r1 = append(append(0, queue.poll()), queue.poll());
        }

        @Arbiter
        public void rest(II_Result result) {
            result.r1 = append(append(append(result.r1, queue.poll()), queue.poll()), queue.poll());
            result.r2 = (int) queue.weight();
        }
    }
}
