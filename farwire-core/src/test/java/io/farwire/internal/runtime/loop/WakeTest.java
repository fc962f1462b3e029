package io.farwire.internal.runtime.loop;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.os.Pollers;
import io.farwire.internal.transport.LinkFixture;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The hand-off between a sleeping loop and other threads. A lost wake-up hangs these tests. */
class WakeTest {
    @ParameterizedTest
    @CsvSource({"true, SLEEP", "false, SLEEP", "true, ADAPTIVE", "false, ADAPTIVE"})
    void twoLoopsThatHandATaskBackAndForthNeverBothSleep(boolean useNative, WaitPolicy policy) throws Exception {
        int hops = 20_000;
        EventLoop[] loops = {open(useNative, policy), open(useNative, policy)};
        AtomicInteger count = new AtomicInteger();
        loops[0].execute(new Runnable() {
            @Override
            public void run() {
                int hop = count.incrementAndGet();
                loops[hop % 2].submit(hop < hops ? this : () -> {});
            }
        });
        LinkFixture.inParallel(
                () -> LinkFixture.await(loops[0], () -> count.get() == hops),
                () -> LinkFixture.await(loops[1], () -> count.get() == hops));
        loops[0].close();
        loops[1].close();
        assertThat(count).hasValue(hops);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anInterruptEndsAnEndlessWait(boolean useNative) throws Exception {
        EventLoop loop = open(useNative, WaitPolicy.SLEEP);
        AtomicInteger work = new AtomicInteger(-1);
        Thread sleeper = Thread.ofPlatform().daemon().start(() -> work.set(loop.poll(Long.MAX_VALUE)));
        assertThat(sleeper.join(Duration.ofMillis(50))).isFalse();
        sleeper.interrupt();
        sleeper.join();
        loop.close();
        assertThat(work).hasValue(0);
    }

    private static EventLoop open(boolean useNative, WaitPolicy policy) {
        return new EventLoop(Pollers.open(useNative), System::nanoTime, policy, Duration.ofNanos(2_000));
    }
}
