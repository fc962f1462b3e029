package io.farwire.internal.transport.rdma.memory;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.Slab;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.RemoteAccess.Registration;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.MemoryRegion;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.memory.MemlockQuota.Need;
import io.farwire.internal.transport.rdma.probe.Capabilities;
import io.farwire.verbs.Errno;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A protection domain and the slabs that are registered in it, none with remote rights. It belongs to the node or to
 * one connection. Any thread may use it, and looking up a key takes no lock.
 */
public final class RegistrationCache {
    private final RefCountedScope scope;
    private final ProtectionDomain domain;
    private final Capabilities capabilities;
    private final MemlockQuota quota;

    private final NodeMemlockQuota nodeQuota;
    private final Executor workers;
    private final @Nullable MemoryRegion everything;
    private volatile @Nullable CachedRegistration[] pins = new CachedRegistration[64];

    /** @param quota what its registrations are charged to */
    public RegistrationCache(
            RdmaDevice card,
            Capabilities capabilities,
            MemlockQuota quota,
            NodeMemlockQuota nodeQuota,
            Executor workers,
            boolean onDemandPaging,
            RefCountedScope transport) {
        this.quota = quota;
        this.nodeQuota = nodeQuota;
        this.workers = workers;
        this.capabilities = capabilities;
        scope = new RefCountedScope(workers);
        try {
            scope.keep(transport);
            domain = scope.own(card.newDomain(), ProtectionDomain::close);
            everything = onDemandPaging && capabilities.implicitPaging()
                    ? scope.own(domain.registerEverything(), MemoryRegion::close)
                    : null;
            scope.onRelease(this::unpinAll);
        } catch (RuntimeException | Error failure) {
            scope.release();
            throw failure;
        }
    }

    public ProtectionDomain domain() {
        return domain;
    }

    /** Keeps the domain open until {@code user} is released. */
    public void keepFor(RefCountedScope user) {
        user.keep(scope);
    }

    /** Drops the reference that its maker has. */
    public void release() {
        scope.release();
    }

    /** As {@link RemoteAccess#register}. After PENDING, {@code onSettled} is raised. */
    public Registration register(Memory memory, boolean cardWrites, CoalescingTask onSettled) {
        Slab slab = memory.slab();
        if (slab.id() == Slab.LENT) {
            return everything != null && !cardWrites && slab.segment().isNative()
                    ? Registration.READY
                    : Registration.REFUSED;
        }
        CachedRegistration pin = registrationOf(slab);
        Registration registration = pin.isReady() ? Registration.READY : pin.request(memory, onSettled);
        return registration == Registration.READY && cardWrites && !pin.isWritable()
                ? Registration.REFUSED
                : registration;
    }

    /** The local key of a slab that is ready. */
    public int keyOf(Slab slab) {
        return slab.id() == Slab.LENT
                ? Objects.requireNonNull(everything).localKey()
                : registrationOf(slab).localKey();
    }

    public CachedRegistration registrationOf(Slab slab) {
        @Nullable CachedRegistration[] table = pins;
        CachedRegistration pin = slab.id() < table.length ? table[slab.id()] : null;
        return pin != null ? pin : add(slab);
    }

    private synchronized CachedRegistration add(Slab slab) {
        @Nullable CachedRegistration[] table = slab.id() < pins.length ? pins : Arrays.copyOf(pins, 2 * slab.id());
        CachedRegistration pin = table[slab.id()];
        if (pin == null) {
            pin = new CachedRegistration(this, slab, quota, nodeQuota, workers, scope, capabilities.windows());
            if (!slab.attach(pin)) {
                throw new IllegalStateException("This memory has been freed.");
            }
            table[slab.id()] = pin;
            pins = table;
        }
        return pin;
    }

    /** Called before the slab's id can be reused. */
    synchronized void forget(Slab slab) {
        @Nullable CachedRegistration[] table = pins;
        table[slab.id()] = null;
    }

    /** Charges for a range and registers it, or does neither. */
    public ChargedRegion lock(MemorySegment range, int rights, MemlockQuota payer, Need need) throws FarwireException {
        long most = capabilities.info().maxRegistrationBytes();
        if (range.byteSize() > most) {
            throw new FarwireException(
                    FarwireException.Code.LIMIT,
                    "The card registers at most %d bytes at once, not %d. Use several smaller regions."
                            .formatted(most, range.byteSize()));
        }
        long bytes = nodeQuota.pages().costOf(range);
        payer.charge(bytes, need);
        try {
            return new ChargedRegion(domain.register(range, rights), payer, bytes, need);
        } catch (RuntimeException | Error failure) {
            payer.refund(bytes, need);
            if (failure instanceof DeviceException refusal && RdmaFailures.isOutOfMemory(refusal)) {
                nodeQuota.kernelRefused(bytes);
            }
            throw RdmaFailures.of(failure);
        }
    }

    /** Whether a registration for writing failed in the way that it does on a mapped file. */
    static boolean isUnwritable(Slab slab, FarwireException failure) {
        return slab.isBorrowed() && failure.getCause() instanceof DeviceException card && card.errno() == Errno.EFAULT;
    }

    private void unpinAll() {
        for (CachedRegistration pin : pins) {
            if (pin != null) {
                pin.unpin();
            }
        }
    }
}
