package io.farwire.internal.runtime.loop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.WaitPolicy;
import io.farwire.internal.transport.LinkFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The loop on a clock that the test moves. */
class EventLoopTest {
    private static final long MILLI = 1_000_000;
    private static final long SECOND = 1000 * MILLI;

    /** Close to wrapping, as {@link System#nanoTime()} may be. */
    private long now = Long.MAX_VALUE - 50 * MILLI;

    private long nanosPerReading;
    private final FakePoller poller = new FakePoller();
    private final EventLoop loop =
            new EventLoop(poller, () -> now += nanosPerReading, WaitPolicy.ADAPTIVE, Duration.ofNanos(10_000));
    private final List<String> events = new ArrayList<>();

    private final class FakePoller implements Poller {
        int polls;
        int sleeps;
        boolean readyWhenAsleep;

        @Override
        public int poll(long timeoutNanos) {
            polls++;
            if (timeoutNanos > 0) {
                sleeps++;
                if (readyWhenAsleep) {
                    return 1;
                }
                now += timeoutNanos;
            }
            return 0;
        }

        @Override
        public void wakeup() {}

        @Override
        public Watch watch(int descriptor, Runnable onReadable) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void close() {
            events.add("poller closed");
        }
    }

    private static class Counted extends Pollable {
        int polls;
        int work;

        @Override
        protected int poll() {
            polls++;
            return work;
        }

        @Override
        protected boolean arm() {
            return work == 0;
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void timersFireInOrderExactlyWhenDueUnderAnyStartsAndCancels(int seed) {
        Random random = new Random(seed);
        Map<Integer, Long> model = new HashMap<>();
        List<Long> fired = new ArrayList<>();
        List<Timer> timers = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            int id = i;
            timers.add(new Timer(loop, () -> fired.add(model.remove(id) - now)));
        }
        for (int step = 0; step < 20_000; step++) {
            int id = random.nextInt(timers.size());
            switch (random.nextInt(4)) {
                case 0 -> {
                    timers.get(id).cancel();
                    model.remove(id);
                }
                case 1 -> {
                    now += random.nextLong(MILLI);
                    loop.poll();
                    assertThat(fired).isSorted().allMatch(late -> late < 0);
                    assertThat(model.values()).allMatch(deadline -> deadline - now >= 0);
                    fired.clear();
                }
                default -> {
                    long delay = random.nextLong(50 * MILLI);
                    timers.get(id).start(delay);
                    model.put(id, now + delay);
                }
            }
            assertThat(timers.get(id).isRunning()).isEqualTo(model.containsKey(id));
        }
    }

    @Test
    void aTimerFiresAtTheFirstPollAfterAPauseHoweverFastTheTurnsBeforeIt() {
        new Timer(loop, () -> events.add("fired")).start(SECOND);
        for (int i = 0; i < 1000; i++) {
            loop.poll();
        }
        now += 2 * SECOND;
        loop.poll();
        assertThat(events).containsExactly("fired");
        assertThat(loop.lagNanos()).isEqualTo(SECOND);
    }

    @Test
    void aWaitThatAlwaysFindsWorkRunsADueTimerByItsSecondCall() {
        Counted busy = new Counted();
        busy.work = 1;
        loop.startPolling(busy);
        new Timer(loop, () -> events.add("fired")).start(SECOND);
        for (int i = 0; i < 1000; i++) {
            loop.poll(SECOND);
        }
        now += 2 * SECOND;
        loop.poll(SECOND);
        loop.poll(SECOND);
        assertThat(events).containsExactly("fired");
    }

    @Test
    void aWaitAfterAPauseLastsItsWholeTimeout() {
        nanosPerReading = 100;
        Counted source = new Counted();
        source.work = 1;
        loop.startPolling(source);
        for (int i = 0; i < 1000; i++) {
            loop.poll(SECOND);
        }
        source.work = 0;
        now += 2 * SECOND;
        long start = now;
        assertThat(loop.poll(SECOND)).isZero();
        assertThat(now - start).isGreaterThanOrEqualTo(SECOND);
    }

    @Test
    void aTimerThatRestartsItselfInThePastCannotHoldTheLoop() {
        Timer[] self = new Timer[1];
        self[0] = new Timer(loop, () -> {
            events.add("fired");
            if (events.size() < 5) {
                self[0].start(-SECOND);
            }
        });
        self[0].start(0);
        now++;
        loop.poll();
        assertThat(events).hasSize(1);
    }

    @Test
    void aSleepEndsAtTheFirstTimer() {
        long start = now;
        new Timer(loop, () -> {}).start(SECOND);
        new Timer(loop, () -> events.add("for ever")).start(Duration.ofDays(1_000_000));
        assertThat(loop.poll(Long.MAX_VALUE)).isEqualTo(1);
        assertThat(now - start).isBetween(SECOND, SECOND + 1);
        assertThat(events).isEmpty();
    }

    @Test
    void trafficThatEndsASleepStartsASpin() {
        nanosPerReading = 100;
        poller.readyWhenAsleep = true;
        loop.poll(SECOND);
        loop.poll(5_000);
        assertThat(poller.sleeps).isEqualTo(1);
        loop.poll(SECOND);
        assertThat(poller.sleeps).isEqualTo(2);
    }

    @Test
    void aLoopThatSleepsAtOnceEntersTheKernelOnceForEachArrival() {
        EventLoop sleeper = new EventLoop(poller, () -> now += 1000, WaitPolicy.SLEEP, Duration.ZERO);
        poller.readyWhenAsleep = true;
        sleeper.poll();
        int before = poller.polls;
        for (int i = 0; i < 1000; i++) {
            sleeper.poll(SECOND);
        }
        assertThat(poller.polls - before).isEqualTo(1000);
    }

    @Test
    void idleSourcesStopBeingPolledAndABusyOneDoesNot() {
        List<Counted> sources = Stream.generate(Counted::new).limit(100).toList();
        sources.forEach(loop::startPolling);
        sources.getFirst().work = 1;
        for (int i = 0; i < 10; i++) {
            now += MILLI;
            loop.poll();
        }
        assertThat(sources.getFirst().polls).isEqualTo(10);
        assertThat(sources.subList(1, 100)).allMatch(source -> source.polls <= 2);
    }

    @Test
    void eagernessLastsAMillisecondAndThenEnds() {
        loop.startPolling(new Counted());
        now += MILLI;
        loop.pollKernelEagerly();
        loop.poll();
        assertThat(kernelPollsInTenTurns()).isEqualTo(10);
        now += MILLI;
        loop.poll();
        assertThat(kernelPollsInTenTurns()).isZero();
    }

    private int kernelPollsInTenTurns() {
        int before = poller.polls;
        for (int i = 0; i < 10; i++) {
            loop.poll();
        }
        return poller.polls - before;
    }

    @Test
    void aSourceThatThrowsStarvesNothing() {
        loop.startPolling(new Counted() {
            @Override
            protected int poll() {
                throw new IllegalStateException("Thrown on purpose.");
            }
        });
        loop.execute(() -> events.add("task"));
        new Timer(loop, () -> events.add("timer")).start(0);
        now++;
        loop.poll();
        assertThat(events).containsExactly("task", "timer");
    }

    @Test
    void aDeferredRunsOnceAfterEverythingThatAskedForIt() {
        DeferredTask deferred = DeferredTask.of(() -> events.add("chore"));
        for (int i = 0; i < 2; i++) {
            loop.execute(() -> {
                loop.defer(deferred);
                events.add("task");
            });
        }
        loop.poll();
        loop.poll();
        assertThat(events).containsExactly("task", "task", "chore");
    }

    @Test
    void raisesCoalesceUntilTheSignalHasStarted() {
        CoalescingTask signal = new CoalescingTask(loop, () -> events.add("signal"));
        for (int i = 0; i < 2; i++) {
            signal.raise();
            signal.raise();
            loop.poll();
        }
        assertThat(events).hasSize(2);
    }

    @Test
    void theApplicationsTasksAreBounded() {
        assertThatThrownBy(() -> {
                    for (int i = 0; i < 100_000; i++) {
                        loop.execute(() -> {});
                    }
                })
                .isInstanceOf(RejectedExecutionException.class)
                .hasMessageContaining("65536");
    }

    @Test
    void closingRunsAcceptedTasksThenFreesLocalsThenThePoller() {
        loop.local(AutoCloseable.class, () -> () -> events.add("local closed"));
        loop.execute(() -> events.add("task"));
        loop.close();
        loop.close();
        assertThat(events).containsExactly("task", "local closed", "poller closed");
        assertThat(loop.submit(() -> {})).isFalse();
    }

    @Test
    void onlyItsOwnerDrivesALoop() throws Exception {
        loop.poll();
        LinkFixture.inParallel(() -> assertThatIllegalStateException().isThrownBy(loop::poll));
    }
}
