package io.farwire.internal.transport.rdma.memory;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.rdma.device.DeviceCalls;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Memory that a link has only while it is busy: its receive buffers, or its staging ring. A worker makes it and closes it, and in between
 * only the link's loop may use it.
 */
public final class LinkBlock {
    private static final long REST_AFTER_REFUSAL_NANOS = 1_000_000_000;

    /** Locking is work that a peer must not be able to ask for at will. */
    private static final long REST_AFTER_RELEASE_NANOS = 10_000_000;

    private final long bytes;
    private final MemoryPool pool;
    private final BlockLocker locker;
    private final NodeMemlockQuota nodeQuota;

    @SuppressWarnings("NullAway.Init") // By attach.
    private DeviceCalls calls;

    @SuppressWarnings("NullAway.Init")
    private Supplier<RefCountedScope> link;

    @SuppressWarnings("NullAway.Init")
    private Runnable onLocked;

    private BlockLocker.@Nullable Locked locked;
    private boolean pending;
    private long restsUntil;

    /** It starts locked, and zeroed. */
    public LinkBlock(long bytes, MemoryPool pool, BlockLocker locker, NodeMemlockQuota nodeQuota)
            throws FarwireException {
        this.bytes = bytes;
        this.pool = pool;
        this.locker = locker;
        this.nodeQuota = nodeQuota;
        restsUntil = nodeQuota.nanoTime();
        locked = locker.lock(pool.takeZeroed(bytes), false);
    }

    /** Hands it to the loop. {@code holds} gives a reference that keeps the link's domain open, and this from being closed. */
    public void attach(DeviceCalls loopCalls, Supplier<RefCountedScope> holds, Runnable whenLocked) {
        calls = loopCalls;
        link = holds;
        onLocked = whenLocked;
    }

    public boolean isLocked() {
        return locked != null;
    }

    /** The block, which is locked. */
    public Memory memory() {
        return Objects.requireNonNull(locked).block();
    }

    public int localKey() {
        return Objects.requireNonNull(locked).region().localKey();
    }

    /** Has a worker lock a new block of zeros. After a refusal it does nothing for a while. */
    public void lockSoon() {
        if (locked == null && !pending && nodeQuota.nanoTime() - restsUntil >= 0) {
            DeviceCalls.Work<BlockLocker.Locked> work = () -> locker.lock(pool.takeZeroed(bytes), true);
            DeviceCalls.Continuation<BlockLocker.Locked> then = this::onResult;
            Consumer<BlockLocker.Locked> dispose = BlockLocker.Locked::close;
            Consumer<FarwireException> otherwise = this::onRefusal;
            calls.run(link.get(), work, then, dispose, otherwise);
            pending = true;
        }
    }

    private void onResult(BlockLocker.Locked result) {
        pending = false;
        locked = result;
        onLocked.run();
    }

    private void onRefusal(FarwireException why) {
        pending = false;
        restsUntil = nodeQuota.nanoTime() + REST_AFTER_REFUSAL_NANOS;
        if (nodeQuota.isFirstRefusedGrowth()) {
            Log.info(
                    "A busy RDMA connection has to keep the small buffers of an idle one, and is slow. %s This is logged once."
                            .formatted(why.getMessage()));
        }
    }

    /** Gives the block back, if it is locked. The card has finished with it. */
    public void release() {
        if (locked != null) {
            DeviceCalls.Call unlock = locked::close;
            Runnable then = () -> {};
            calls.runHolding(link.get(), unlock, then);
            locked = null;
            restsUntil = nodeQuota.nanoTime() + REST_AFTER_RELEASE_NANOS;
        }
    }

    /** For a worker, once the queue pair has been destroyed. */
    public void close() {
        if (locked != null) {
            locked.close();
        }
    }
}
