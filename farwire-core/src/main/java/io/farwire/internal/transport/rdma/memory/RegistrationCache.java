package io.farwire.internal.transport.rdma.memory;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.Slab;
import io.farwire.internal.transport.RemoteAccess.Registration;
import io.farwire.internal.transport.rdma.device.Capabilities;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.MemoryRegion;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.link.OpenDevices;
import io.farwire.internal.transport.rdma.memory.MemlockQuota.Need;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A protection domain and the slabs that are registered in it, none with remote rights. It belongs to the node or to
 * one connection. Any thread may use it, and looking up a key takes no lock.
 */
public final class RegistrationCache {
    public final RefCountedScope holds = new RefCountedScope();
    public final ProtectionDomain domain;
    public final Capabilities capabilities;
    final MemlockQuota ledger;

    private final OpenDevices plant;
    private final @Nullable MemoryRegion everything;
    private volatile @Nullable CachedRegistration[] pins = new CachedRegistration[64];

    public RegistrationCache(OpenDevices plant, RdmaDevice card, MemlockQuota ledger) {
        this.plant = plant;
        this.ledger = ledger;
        capabilities = card.capabilities();
        try {
            holds.keep(plant.holds);
            domain = card.newDomain();
            holds.onRelease(domain::close);
            boolean paging = plant.config.get(AllSettings.RDMA_ON_DEMAND_PAGING) && capabilities.implicitPaging();
            everything = paging ? domain.registerEverything() : null;
        } catch (RuntimeException | Error failure) {
            holds.release();
            throw failure;
        }
        if (everything != null) {
            holds.onRelease(everything::close);
        }
        holds.onRelease(this::unpinAll);
    }

    /** As {@code DirectAccess.pin}. After PENDING, {@code onSettled} is raised. */
    public Registration register(Memory memory, boolean cardWrites, CoalescingTask onSettled) {
        Slab slab = memory.slab();
        if (slab.id() == Slab.LENT) {
            return everything != null && !cardWrites && slab.segment().isNative()
                    ? Registration.READY
                    : Registration.REFUSED;
        }
        CachedRegistration pin = registrationOf(slab);
        Registration pinning = pin.isReady() ? Registration.READY : pin.request(memory, onSettled);
        return pinning == Registration.READY && cardWrites && !pin.isWritable() ? Registration.REFUSED : pinning;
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
            pin = new CachedRegistration(plant, this, slab);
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
        if (range.byteSize() > capabilities.maxRegistrationBytes()) {
            throw new FarwireException(
                    FarwireException.Code.LIMIT,
                    "The card registers at most %d bytes at once, not %d. Use several smaller regions."
                            .formatted(capabilities.maxRegistrationBytes(), range.byteSize()));
        }
        long bytes = MemlockQuota.costOf(range);
        payer.charge(bytes, need);
        try {
            return new ChargedRegion(domain.register(range, rights), payer, bytes, need);
        } catch (RuntimeException | Error failure) {
            payer.refund(bytes, need);
            if (failure instanceof DeviceException refusal && RdmaFailures.isOutOfMemory(refusal)) {
                plant.budget().kernelRefused(bytes);
            }
            throw RdmaFailures.of(failure);
        }
    }

    /** Whether a registration for writing failed in the way that it does on a mapped file. */
    public static boolean isUnwritable(Slab slab, FarwireException failure) {
        return slab.isBorrowed()
                && failure.getCause() instanceof DeviceException card
                && card.errno() == DeviceException.EFAULT;
    }

    /** Drops a connection's hold on its own domain, on a worker if there is much to deregister. */
    public void releaseOwn() {
        long bytes = Arrays.stream(pins)
                .mapToLong(pin -> pin == null ? 0 : pin.lockedBytes())
                .sum();
        if (bytes > ChargedRegion.MOST_ON_A_LOOP) {
            plant.workers.execute(holds::release);
        } else {
            holds.release();
        }
    }

    private void unpinAll() {
        for (CachedRegistration pin : pins) {
            if (pin != null) {
                pin.unpin();
            }
        }
    }
}
