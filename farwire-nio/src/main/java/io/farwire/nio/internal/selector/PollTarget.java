package io.farwire.nio.internal.selector;

import io.farwire.spi.IoLoop;
import org.jspecify.annotations.Nullable;

/** Something whose readiness a {@link ChannelPoller} can wait for. Events are those of {@link IoLoop}. Any thread. */
public interface PollTarget {
    int NO_DESCRIPTOR = -1;

    /** The descriptor whose events are this one's, or that of its {@link #loop()}. */
    default int descriptor() {
        return NO_DESCRIPTOR;
    }

    /** The loop that this stands for, which the waiter drives. */
    default @Nullable SharedLoop loop() {
        return null;
    }

    /** The loop that has to turn for {@link #events()} to change, if it is the waiter's job to see to that. */
    default @Nullable PooledLoop awaitedLoop() {
        return null;
    }

    /** The events that hold now, of which the kernel knows nothing. */
    default int events() {
        return 0;
    }
}
