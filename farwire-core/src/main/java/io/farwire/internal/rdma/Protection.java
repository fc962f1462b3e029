package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.internal.card.Capabilities;
import io.farwire.internal.card.Card;
import io.farwire.internal.card.CardException;
import io.farwire.internal.card.Domain;
import io.farwire.internal.card.Registration;
import io.farwire.internal.config.Keys;
import io.farwire.internal.link.DirectAccess.Pinning;
import io.farwire.internal.loop.Signal;
import io.farwire.internal.memory.Memory;
import io.farwire.internal.memory.Slab;
import io.farwire.internal.rdma.Ledger.Need;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A protection domain and the slabs that are registered in it, none with remote rights. It belongs to the node or to
 * one connection. Any thread may use it, and looking up a key takes no lock.
 */
final class Protection {
    final Holds holds = new Holds();
    final Domain domain;
    final Capabilities capabilities;
    final Ledger ledger;

    private final Plant plant;
    private final @Nullable Registration everything;
    private volatile @Nullable SlabPin[] pins = new SlabPin[64];

    Protection(Plant plant, Card card, Ledger ledger) {
        this.plant = plant;
        this.ledger = ledger;
        capabilities = card.capabilities();
        try {
            holds.keep(plant.holds);
            domain = card.newDomain();
            holds.atEnd(domain::close);
            boolean paging = plant.config.get(Keys.RDMA_ON_DEMAND_PAGING) && capabilities.implicitPaging();
            everything = paging ? domain.registerEverything() : null;
        } catch (RuntimeException | Error failure) {
            holds.release();
            throw failure;
        }
        if (everything != null) {
            holds.atEnd(everything::close);
        }
        holds.atEnd(this::unpinAll);
    }

    /** As {@code DirectAccess.pin}. After PENDING, {@code onSettled} is raised. */
    Pinning pin(Memory memory, boolean cardWrites, Signal onSettled) {
        Slab slab = memory.slab();
        if (slab.id() == Slab.LENT) {
            return everything != null && !cardWrites && slab.segment().isNative() ? Pinning.READY : Pinning.REFUSED;
        }
        SlabPin pin = pinOf(slab);
        Pinning pinning = pin.isReady() ? Pinning.READY : pin.request(memory, onSettled);
        return pinning == Pinning.READY && cardWrites && !pin.isWritable() ? Pinning.REFUSED : pinning;
    }

    /** The local key of a slab that is ready. */
    int keyOf(Slab slab) {
        return slab.id() == Slab.LENT
                ? Objects.requireNonNull(everything).localKey()
                : pinOf(slab).localKey();
    }

    SlabPin pinOf(Slab slab) {
        @Nullable SlabPin[] table = pins;
        SlabPin pin = slab.id() < table.length ? table[slab.id()] : null;
        return pin != null ? pin : enrol(slab);
    }

    private synchronized SlabPin enrol(Slab slab) {
        @Nullable SlabPin[] table = slab.id() < pins.length ? pins : Arrays.copyOf(pins, 2 * slab.id());
        SlabPin pin = table[slab.id()];
        if (pin == null) {
            pin = new SlabPin(plant, this, slab);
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
        @Nullable SlabPin[] table = pins;
        table[slab.id()] = null;
    }

    /** Charges for a range and registers it, or does neither. */
    Locked lock(MemorySegment range, int rights, Ledger payer, Need need) throws FarwireException {
        if (range.byteSize() > capabilities.maxRegistrationBytes()) {
            throw new FarwireException(
                    FarwireException.Code.LIMIT,
                    "The card registers at most %d bytes at once, not %d. Use several smaller regions."
                            .formatted(capabilities.maxRegistrationBytes(), range.byteSize()));
        }
        long bytes = Ledger.costOf(range);
        payer.charge(bytes, need);
        try {
            return new Locked(domain.register(range, rights), payer, bytes, need);
        } catch (RuntimeException | Error failure) {
            payer.refund(bytes, need);
            if (failure instanceof CardException refusal && Failures.isOutOfMemory(refusal)) {
                plant.budget().kernelRefused(bytes);
            }
            throw Failures.of(failure);
        }
    }

    /** Whether a registration for writing failed in the way that it does on a mapped file. */
    static boolean isUnwritable(Slab slab, FarwireException failure) {
        return slab.isBorrowed()
                && failure.getCause() instanceof CardException card
                && card.errno() == CardException.EFAULT;
    }

    /** Drops a connection's hold on its own domain, on a worker if there is much to deregister. */
    void releaseOwn() {
        long bytes = Arrays.stream(pins)
                .mapToLong(pin -> pin == null ? 0 : pin.lockedBytes())
                .sum();
        if (bytes > Locked.MOST_ON_A_LOOP) {
            plant.workers.execute(holds::release);
        } else {
            holds.release();
        }
    }

    private void unpinAll() {
        for (SlabPin pin : pins) {
            if (pin != null) {
                pin.unpin();
            }
        }
    }
}
