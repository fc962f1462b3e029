package io.farwire.internal.connection.rpc;

import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.loop.Timer;
import java.util.Arrays;
import java.util.function.IntConsumer;

/**
 * The deadlines of a connection's requests, by index. Starting one costs neither a timer nor a reading of the clock:
 * all that began in an iteration are dated at its end, so none ends early, and one timer scans for those that have passed.
 */
final class RequestTimeouts {
    private static final long SCAN_GAP_NANOS = 1_000_000;

    private static final byte RUNNING = 1;
    private static final byte UNDATED = 2;

    private final ConnectionScheduler scheduler;
    private final IntConsumer onExpired;
    private final Timer scan;
    private final DeferredTask dating = DeferredTask.of(this::date);
    /** A timeout while it is undated, and then a deadline. */
    private long[] times = {};

    private byte[] states = {};
    private int[] undated = {};
    private int undatedCount;
    private long scanAt;

    RequestTimeouts(ConnectionScheduler scheduler, IntConsumer onExpired) {
        this.scheduler = scheduler;
        this.onExpired = onExpired;
        this.scan = scheduler.timer(this::scan);
    }

    void start(int index, long timeoutNanos) {
        if (index >= times.length) {
            times = Arrays.copyOf(times, 2 * index + 4);
            states = Arrays.copyOf(states, times.length);
            undated = Arrays.copyOf(undated, times.length);
        }
        if ((states[index] & UNDATED) == 0) {
            undated[undatedCount++] = index;
        }
        states[index] = RUNNING | UNDATED;
        times[index] = timeoutNanos;
        scheduler.defer(dating);
    }

    void stop(int index) {
        states[index] &= UNDATED;
    }

    private void date() {
        long now = scheduler.nanoTime();
        while (undatedCount > 0) {
            int index = undated[--undatedCount];
            states[index] &= RUNNING;
            times[index] = Deadlines.after(now, times[index]);
            watch(index, now);
        }
    }

    private void scan() {
        long now = scheduler.nanoTime();
        for (int index = 0; index < states.length; index++) {
            if (states[index] == RUNNING && times[index] - now <= 0) {
                onExpired.accept(index);
            } else {
                watch(index, now);
            }
        }
    }

    private void watch(int index, long now) {
        if (states[index] == RUNNING && (!scan.isRunning() || times[index] - scanAt < 0)) {
            scanAt = times[index];
            scan.start(Math.max(scanAt - now, SCAN_GAP_NANOS));
        }
    }

    void stopAll() {
        scan.cancel();
        Arrays.fill(states, (byte) 0);
    }
}
