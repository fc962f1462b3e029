package io.farwire.internal.transport.rdma.memory;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.Slab;
import io.farwire.internal.transport.RemoteAccess.Registration;
import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.MemoryRegion;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.memory.MemlockQuota.Need;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One slab's registration in one domain: whole, made once, and kept until either ends. Any thread may use it. */
public final class CachedRegistration implements Slab.Pin {
    private static final long REST_NANOS = 250_000_000;

    private final MemlockQuota quota;
    private final NodeMemlockQuota nodeQuota;
    private final Executor workers;
    private final RefCountedScope domainScope;
    private final boolean bindsWindows;
    private final RegistrationCache registrations;
    private final Slab slab;
    private final long cost;
    /** Its own lock guards it, since this object's is held for as long as registering takes. */
    private final Set<CoalescingTask> waiters = new LinkedHashSet<>();

    private volatile boolean pending;
    private volatile @Nullable ChargedRegion locked;
    private volatile @Nullable FarwireException refusal;
    private volatile long refusedAt;
    private int localKey;
    private boolean writable;
    private boolean ended;

    CachedRegistration(
            RegistrationCache registrations,
            Slab slab,
            MemlockQuota quota,
            NodeMemlockQuota nodeQuota,
            Executor workers,
            RefCountedScope domainScope,
            boolean bindsWindows) {
        this.registrations = registrations;
        this.slab = slab;
        this.quota = quota;
        this.nodeQuota = nodeQuota;
        this.workers = workers;
        this.domainScope = domainScope;
        this.bindsWindows = bindsWindows;
        cost = nodeQuota.pages().costOf(slab.segment());
    }

    boolean isReady() {
        return locked != null;
    }

    /** Only a writable slab can carry windows: Linux counts the right to bind as a right to write. */
    public boolean isWritable() {
        return writable;
    }

    int localKey() {
        return localKey;
    }

    public MemoryRegion registration() {
        return Objects.requireNonNull(locked).registration();
    }

    public FarwireException whyRefused() {
        FarwireException failure = refusal;
        return failure != null && isResting() ? failure : quota.shortage(cost, Need.OPTIONAL);
    }

    /** A refusal stands for a while, so that a stream of messages does not ask the kernel once for each. */
    private boolean isResting() {
        return refusal != null && nodeQuota.nanoTime() - refusedAt < REST_NANOS;
    }

    /** Has a worker register it, for an optional use. {@code memory} is the caller's part of the slab. */
    Registration request(Memory memory, CoalescingTask onSettled) {
        if (!pending) {
            if (isResting()) {
                return Registration.REFUSED;
            }
            if (!quota.hasSpace(cost, Need.OPTIONAL) && !nodeQuota.isWorthTrimming(cost)) {
                return isReady() ? Registration.READY : Registration.REFUSED;
            }
        }
        synchronized (waiters) {
            waiters.add(onSettled);
            if (pending) {
                return Registration.PENDING;
            }
            pending = true;
        }
        memory.retain();
        domainScope.retain();
        workers.execute(() -> establishOnWorker(memory));
        return Registration.PENDING;
    }

    private void establishOnWorker(Memory memory) {
        try {
            nodeQuota.trimmingIfShort(() -> establish(Need.OPTIONAL));
        } catch (FarwireException | OutOfMemoryError failure) {
            refusedAt = nodeQuota.nanoTime();
            refusal = RdmaFailures.of(failure);
        } finally {
            synchronized (waiters) {
                pending = false;
                waiters.forEach(CoalescingTask::raise);
                waiters.clear();
            }
            domainScope.release();
            memory.release();
        }
    }

    /** Registers on this thread, unless that has been done. */
    public synchronized CachedRegistration establish(Need need) throws FarwireException {
        if (ended) {
            throw new FarwireException(FarwireException.Code.CLOSED, "The memory was freed, or the node closed.");
        }
        if (locked == null) {
            ChargedRegion made = slab.segment().isReadOnly() ? null : lockForWriting(need);
            writable = made != null;
            if (made == null) {
                made = registrations.lock(slab.segment(), AccessFlags.LOCAL_READ, quota, need);
            }
            localKey = made.registration().localKey();
            locked = made;
        }
        return this;
    }

    private @Nullable ChargedRegion lockForWriting(Need need) throws FarwireException {
        int rights = AccessFlags.LOCAL_WRITE
                | (bindsWindows ? AccessFlags.BIND : 0)
                | (slab.holdsBlocks() ? AccessFlags.RELAXED_ORDERING : 0);
        try {
            return registrations.lock(slab.segment(), rights, quota, need);
        } catch (FarwireException failure) {
            if (RegistrationCache.isUnwritable(slab, failure)) {
                return null;
            }
            throw failure;
        }
    }

    @Override
    public synchronized void unpin() {
        if (ended) {
            return;
        }
        ended = true;
        ChargedRegion last = locked;
        locked = null;
        if (last != null) {
            last.close();
        }
        registrations.forget(slab);
        slab.detach(this);
    }
}
