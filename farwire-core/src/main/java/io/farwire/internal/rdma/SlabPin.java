package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.internal.card.Registration;
import io.farwire.internal.card.Rights;
import io.farwire.internal.link.DirectAccess.Pinning;
import io.farwire.internal.loop.Signal;
import io.farwire.internal.memory.Memory;
import io.farwire.internal.memory.Slab;
import io.farwire.internal.rdma.Ledger.Need;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One slab's registration in one domain: whole, made once, and kept until either ends. Any thread may use it. */
final class SlabPin implements Slab.Pin {
    private static final long REST_NANOS = 250_000_000;

    private final Plant plant;
    private final Protection protection;
    private final Slab slab;
    private final long cost;
    /** Its own lock guards it, since this object's is held for as long as registering takes. */
    private final Set<Signal> waiters = new LinkedHashSet<>();

    private volatile boolean pending;
    private volatile @Nullable Locked locked;
    private volatile @Nullable FarwireException refusal;
    private volatile long refusedAt;
    private int localKey;
    private boolean writable;
    private boolean ended;

    SlabPin(Plant plant, Protection protection, Slab slab) {
        this.plant = plant;
        this.protection = protection;
        this.slab = slab;
        cost = Ledger.costOf(slab.segment());
    }

    boolean isReady() {
        return locked != null;
    }

    /** Only a writable slab can carry windows: Linux counts the right to bind as a right to write. */
    boolean isWritable() {
        return writable;
    }

    int localKey() {
        return localKey;
    }

    Registration registration() {
        return Objects.requireNonNull(locked).registration();
    }

    long lockedBytes() {
        return isReady() ? cost : 0;
    }

    FarwireException whyRefused() {
        FarwireException failure = refusal;
        return failure != null && isResting() ? failure : protection.ledger.shortage(cost, Need.OPTIONAL);
    }

    /** A refusal stands for a while, so that a stream of messages does not ask the kernel once for each. */
    private boolean isResting() {
        return refusal != null && plant.nanoTime() - refusedAt < REST_NANOS;
    }

    /** Registers for an optional use, without blocking for long. {@code memory} is the caller's part of the slab. */
    Pinning request(Memory memory, Signal onSettled) {
        if (!pending) {
            if (isResting()) {
                return Pinning.REFUSED;
            }
            boolean fits = protection.ledger.hasRoom(cost, Need.OPTIONAL);
            if (fits && cost <= Locked.MOST_ON_A_LOOP) {
                return settle(() -> establish(Need.OPTIONAL)) ? Pinning.READY : Pinning.REFUSED;
            }
            if (!fits && !plant.budget().isWorthTrimming(cost)) {
                return isReady() ? Pinning.READY : Pinning.REFUSED;
            }
        }
        synchronized (waiters) {
            waiters.add(onSettled);
            if (pending) {
                return Pinning.PENDING;
            }
            pending = true;
        }
        memory.retain();
        protection.holds.retain();
        plant.workers.execute(() -> establishOnWorker(memory));
        return Pinning.PENDING;
    }

    private void establishOnWorker(Memory memory) {
        try {
            settle(() -> plant.budget().trimmingIfShort(() -> establish(Need.OPTIONAL)));
        } finally {
            synchronized (waiters) {
                pending = false;
                waiters.forEach(Signal::raise);
                waiters.clear();
            }
            protection.holds.release();
            memory.release();
        }
    }

    private boolean settle(Budget.Locking<?> locking) {
        try {
            locking.attempt();
            return true;
        } catch (FarwireException | OutOfMemoryError failure) {
            refusedAt = plant.nanoTime();
            refusal = Failures.of(failure);
            return false;
        }
    }

    /** Registers on this thread, unless that has been done. */
    synchronized SlabPin establish(Need need) throws FarwireException {
        if (ended) {
            throw new FarwireException(FarwireException.Code.CLOSED, "The memory was freed, or the node closed.");
        }
        if (locked == null) {
            Locked made = slab.segment().isReadOnly() ? null : lockForWriting(need);
            writable = made != null;
            if (made == null) {
                made = protection.lock(slab.segment(), Rights.LOCAL_READ, protection.ledger, need);
            }
            localKey = made.registration().localKey();
            locked = made;
        }
        return this;
    }

    private @Nullable Locked lockForWriting(Need need) throws FarwireException {
        int rights = Rights.LOCAL_WRITE | (protection.capabilities.windows() ? Rights.BIND : 0);
        try {
            return protection.lock(slab.segment(), rights, protection.ledger, need);
        } catch (FarwireException failure) {
            if (Protection.isUnwritable(slab, failure)) {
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
        Locked last = locked;
        locked = null;
        if (last != null) {
            last.close();
        }
        protection.forget(slab);
        slab.detach(this);
    }
}
