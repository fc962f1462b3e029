package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.loop.Timer;
import java.time.Duration;
import java.util.function.Consumer;

/**
 * Waits for a peer for as long as its application keeps taking what was sent, however slowly. Credit comes back only in
 * large steps, so each check also asks the peer. It counts checks rather than time, so a stall at this end is only one.
 */
final class ProgressTimeout {
    private static final int CHECKS_PER_TIMEOUT = 16;

    private final DeliveryStatus status;
    private final Heartbeat heartbeat;
    private final Duration timeout;
    private final Timer timer;
    private Consumer<FarwireException> onStuck = _ -> {};
    private long progress;
    private int checksWithoutProgress;

    ProgressTimeout(Duration timeout, DeliveryStatus status, Heartbeat heartbeat, ConnectionScheduler scheduler) {
        this.timeout = timeout;
        this.status = status;
        this.heartbeat = heartbeat;
        this.timer = scheduler.timer(this::check);
    }

    void start(Consumer<FarwireException> whenStuck) {
        onStuck = whenStuck;
        schedule();
    }

    private void schedule() {
        progress = status.towardsClose();
        timer.start(timeout.dividedBy(CHECKS_PER_TIMEOUT));
    }

    void stop() {
        timer.cancel();
    }

    private void check() {
        checksWithoutProgress = status.towardsClose() == progress ? checksWithoutProgress + 1 : 0;
        if (checksWithoutProgress > CHECKS_PER_TIMEOUT) {
            onStuck.accept(new FarwireException(
                    FarwireException.Code.TIMED_OUT,
                    "The close made no progress for %d ms: the peer is not taking messages. To wait longer, raise close-timeout."
                            .formatted(timeout.toMillis())));
        } else {
            heartbeat.askForProgress();
            schedule();
        }
    }
}
