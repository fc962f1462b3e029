package io.farwire.internal.runtime.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class YieldPolicyTest {
    private long now;
    private long yieldNanos = 3_000;
    private final YieldPolicy policy = new YieldPolicy(() -> now += yieldNanos);

    private void answerAfter(int yields) {
        for (int i = 0; i < yields; i++) {
            policy.yieldCore();
        }
        policy.onWaitEnded(true);
    }

    private boolean spinsFirst() {
        return !policy.isDue(0);
    }

    @Test
    void aThreadSpinsBeforeItYields() {
        assertThat(policy.isDue(YieldPolicy.SPIN_NANOS - 1)).isFalse();
        assertThat(policy.isDue(YieldPolicy.SPIN_NANOS)).isTrue();
    }

    @Test
    void slowAnswersAndLoneCoincidencesLeaveItSpinning() {
        for (int yields : new int[] {1, 0, 1, 200, 200, 1, 0}) {
            answerAfter(yields);
            assertThat(spinsFirst()).isTrue();
        }
    }

    @Test
    void aBusyThreadOnItsCoreIsNotTakenForThePeer() {
        answerAfter(1);
        answerAfter(1);
        yieldNanos = YieldPolicy.SLOW_YIELD_NANOS;

        for (int wait = 0; wait < 3; wait++) {
            answerAfter(1);
            assertThat(spinsFirst()).isTrue();
        }
    }

    @Test
    void norIsAWaitThatEndsUnanswered() {
        for (int wait = 0; wait < 3; wait++) {
            policy.yieldCore();
            policy.onWaitEnded(false);
            assertThat(spinsFirst()).isTrue();
        }
    }

    @Test
    void besideItsPeerOnOneCoreItSpinsInUnderOneWaitInAHundred() {
        int spins = 0;
        for (int wait = 0; wait < 10_000; wait++) {
            spins += spinsFirst() ? 1 : 0;
            answerAfter(1);
        }

        assertThat(spins).isBetween(3, 99);
    }

    @Test
    void itSpinsAgainOnceThePeerHasAnotherCore() {
        answerAfter(1);
        answerAfter(1);
        assertThat(spinsFirst()).isFalse();

        for (int wait = 0; wait < 1000; wait++) {
            answerAfter(spinsFirst() ? 0 : 1);
        }

        assertThat(spinsFirst()).isTrue();
    }
}
