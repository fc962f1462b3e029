package io.farwire.internal.runtime.blocking;

import io.farwire.internal.runtime.loop.EventLoop;
import java.time.Duration;
import java.util.function.BooleanSupplier;

/** Makes the futures of one loop's operations that reach the caller's memory or file. Any thread may use it. */
public final class Promises {

    private final EventLoop loop;
    private final Duration revokeTimeout;
    private final BooleanSupplier mayBlock;

    public Promises(EventLoop loop, Duration revokeTimeout, BooleanSupplier mayBlock) {
        this.loop = loop;
        this.revokeTimeout = revokeTimeout;
        this.mayBlock = mayBlock;
    }

    public <T> GuardedFuture<T> newFuture(AccessGuard guard) {
        return new GuardedFuture<>(guard, revokeTimeout, () -> loop.inLoop() && !loop.isClosed(), mayBlock);
    }

    public Promise<Void> ofNothing(AccessGuard guard) {
        return new Promise<>(newFuture(guard), (future, _) -> future.completeWhenIdle(null));
    }

    public Promise<Long> ofValue(AccessGuard guard) {
        return new Promise<Long>(newFuture(guard), GuardedFuture::completeWhenIdle);
    }
}
