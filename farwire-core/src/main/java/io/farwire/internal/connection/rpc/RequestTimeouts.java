package io.farwire.internal.connection.rpc;

import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.loop.Timer;
import java.util.Arrays;
import java.util.function.IntConsumer;

/** The deadlines of a lane's requests, by index. Starting one costs no timer of its own: one timer scans for those that have passed. */
final class RequestTimeouts {
    private static final long SCAN_GAP_NANOS = 1_000_000;

    private final ConnectionScheduler scheduler;
    private final IntConsumer onExpired;
    private final Timer scan;
    private long[] deadlines = {};
    private boolean[] running = {};
    private long scanAt;

    RequestTimeouts(ConnectionScheduler scheduler, IntConsumer onExpired) {
        this.scheduler = scheduler;
        this.onExpired = onExpired;
        this.scan = scheduler.timer(this::scan);
    }

    void start(int index, long deadline, long now) {
        if (index >= running.length) {
            deadlines = Arrays.copyOf(deadlines, 2 * index + 4);
            running = Arrays.copyOf(running, deadlines.length);
        }
        running[index] = true;
        deadlines[index] = deadline;
        watch(index, now);
    }

    void stop(int index) {
        if (index < running.length) {
            running[index] = false;
        }
    }

    private void scan() {
        long now = scheduler.nanoTime();
        for (int index = 0; index < running.length; index++) {
            if (running[index] && deadlines[index] - now <= 0) {
                onExpired.accept(index);
            } else {
                watch(index, now);
            }
        }
    }

    private void watch(int index, long now) {
        if (running[index] && (!scan.isRunning() || deadlines[index] - scanAt < 0)) {
            scanAt = deadlines[index];
            scan.start(Math.max(scanAt - now, SCAN_GAP_NANOS));
        }
    }

    void stopAll() {
        scan.cancel();
        Arrays.fill(running, false);
    }
}
