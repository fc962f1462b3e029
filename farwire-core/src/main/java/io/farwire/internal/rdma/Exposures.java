package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.internal.card.CardException;
import io.farwire.internal.card.Rights;
import io.farwire.internal.card.Window;
import io.farwire.internal.link.DirectAccess.Pinning;
import io.farwire.internal.link.Exposure;
import io.farwire.internal.loop.Signal;
import io.farwire.internal.memory.Memory;
import io.farwire.internal.memory.Slab;
import io.farwire.internal.rdma.Ledger.Need;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The ranges that a link has opened to its peer. Each is a window where the card can bind one, which costs two requests
 * and no system call, and otherwise a registration of just that range.
 */
final class Exposures {
    private static final int CHANGES_MEMORY = Rights.REMOTE_WRITE | Rights.REMOTE_ATOMIC;

    /** The place of one exposure, which keeps its window for the next. */
    private final class Opening extends SendQueue.Job {
        final int handle = openings.size();

        @Nullable
        Exposure exposure;

        @Nullable
        Window window;

        @Nullable
        Locked registration;

        int key;
        boolean withdrawing;
        /** Its bind and its invalidation can be in flight together. */
        final SendQueue.Job bind = new SendQueue.Job() {
            @Override
            void completed() {}
        };

        Exposure exposure() {
            return Objects.requireNonNull(exposure);
        }

        /** Its invalidation has completed. */
        @Override
        void completed() {
            vacate().withdrawn();
        }

        Exposure vacate() {
            Exposure last = exposure();
            exposure = null;
            withdrawing = false;
            vacant.push(this);
            return last;
        }
    }

    private final RdmaLink link;
    private final Rig rig;
    private final Protection protection;
    private final SendQueue sends;
    private final @Nullable BindGate gate;
    private final Signal onPinned;
    private final Errands errands;
    private final List<Opening> openings = new ArrayList<>();
    private final ArrayDeque<Opening> vacant = new ArrayDeque<>();
    /** Those that need a send slot, or their slab registered. */
    private final ArrayDeque<Opening> waiting = new ArrayDeque<>();

    Exposures(RdmaLink link, Rig rig, SendQueue sends, @Nullable BindGate gate, Signal onPinned) {
        this.link = link;
        this.rig = rig;
        this.sends = sends;
        this.gate = gate;
        this.onPinned = onPinned;
        protection = rig.protection;
        errands = new Errands(rig.plant, rig.context.loop(), link::fail);
    }

    void expose(Exposure exposure) {
        if (!link.isUsable()) {
            return;
        }
        Opening opening = vacant.poll();
        if (opening == null) {
            opening = new Opening();
            openings.add(opening);
        }
        opening.exposure = exposure;
        Slab slab = exposure.memory().slab();
        if (slab.segment().isReadOnly() && (rightsOf(exposure) & CHANGES_MEMORY) != 0) {
            opening.vacate().refused(Failures.notWritable());
        } else if (slab.id() == Slab.LENT) {
            opening.vacate()
                    .refused(new FarwireException(
                            FarwireException.Code.ACCESS_DENIED, "Memory that is lent for a send cannot be granted."));
        } else if (protection.capabilities.windows()) {
            advance(opening);
        } else {
            register(opening);
        }
    }

    void withdraw(Exposure exposure) {
        if (!link.isUsable()) {
            return;
        }
        Opening opening = openings.get(exposure.handle());
        Locked registration = opening.registration;
        opening.registration = null;
        if (registration == null) {
            opening.withdrawing = true;
            advance(opening);
            link.pumpAtEndOfTurn();
        } else if (registration.bytes() <= Locked.MOST_ON_A_LOOP) {
            registration.close();
            opening.completed();
        } else {
            errands.lend(holdsOn(exposure.memory()), registration::close, opening::completed);
        }
    }

    void resume() {
        for (int left = waiting.size(); left > 0 && link.isUsable(); left--) {
            advance(waiting.remove());
            link.pumpAtEndOfTurn();
        }
    }

    /** Takes a window's next step, or queues it. */
    private void advance(Opening opening) {
        try {
            if (!link.maySendNow() || !sends.hasSlotsForJobs(gate == null ? 1 : 1 + BindGate.REQUESTS)) {
                waiting.add(opening);
                link.awaitRoom();
                link.pumpAtEndOfTurn();
            } else if (opening.withdrawing) {
                int flags = sends.flags(false);
                sends.queuePair.invalidate(sends.nextId(WorkId.SEND), flags, opening.key);
                sends.staged(flags, opening, false);
            } else {
                pinAndBind(opening);
            }
        } catch (CardException | OutOfMemoryError failure) {
            link.failOnCall(failure);
        }
    }

    private void pinAndBind(Opening opening) {
        Exposure exposure = opening.exposure();
        Pinning pinning = protection.pin(exposure.memory(), false, onPinned);
        SlabPin pin = protection.pinOf(exposure.memory().slab());
        if (pinning == Pinning.PENDING) {
            waiting.add(opening);
        } else if (pinning == Pinning.REFUSED) {
            opening.vacate().refused(pin.whyRefused());
        } else if (pin.isWritable()) {
            bind(opening, pin);
        } else if ((rightsOf(exposure) & CHANGES_MEMORY) != 0) {
            opening.vacate().refused(Failures.notWritable());
        } else {
            register(opening);
        }
    }

    private void bind(Opening opening, SlabPin pin) {
        Window window = opening.window;
        if (window == null) {
            try {
                window = protection.domain.newWindow();
                opening.window = window;
            } catch (CardException | OutOfMemoryError failure) {
                opening.vacate().refused(Failures.of(failure));
                return;
            }
        }
        Exposure exposure = opening.exposure();
        long address = exposure.memory().base().address() + exposure.offset();
        if (gate != null) {
            gate.pass();
        }
        int flags = sends.flags(false);
        opening.key = sends.queuePair.bind(
                sends.nextId(WorkId.SEND),
                flags,
                window,
                pin.registration(),
                address,
                exposure.length(),
                rightsOf(exposure));
        sends.staged(flags, opening.bind, false);
        exposure.exposed(address, opening.key, opening.handle);
    }

    private void register(Opening opening) {
        Exposure exposure = opening.exposure();
        Slab slab = exposure.memory().slab();
        MemorySegment range = slab.segment().asSlice(exposure.offset(), exposure.length());
        int rights = rightsOf(exposure);
        long cost = Ledger.costOf(range);
        boolean fits = rig.account.hasRoom(cost, Need.OPTIONAL);
        Budget budget = rig.plant.budget();
        if (fits && cost <= Locked.MOST_ON_A_LOOP) {
            try {
                registered(opening, range, lock(slab, range, rights));
            } catch (FarwireException failure) {
                opening.vacate().refused(failure);
            }
        } else if (fits || budget.isWorthTrimming(cost)) {
            errands.run(
                    holdsOn(exposure.memory()),
                    () -> budget.trimmingIfShort(() -> lock(slab, range, rights)),
                    locked -> registered(opening, range, locked),
                    Locked::close,
                    failure -> opening.vacate().refused(failure));
        } else {
            opening.vacate().refused(rig.account.shortage(cost, Need.OPTIONAL));
        }
    }

    private Locked lock(Slab slab, MemorySegment range, int remoteRights) throws FarwireException {
        boolean writes = (remoteRights & CHANGES_MEMORY) != 0;
        try {
            return protection.lock(range, remoteRights | (writes ? Rights.LOCAL_WRITE : 0), rig.account, Need.OPTIONAL);
        } catch (FarwireException failure) {
            throw writes && Protection.isUnwritable(slab, failure) ? Failures.notWritable() : failure;
        }
    }

    private static void registered(Opening opening, MemorySegment range, Locked locked) {
        opening.registration = locked;
        opening.exposure().exposed(range.address(), locked.registration().remoteKey(), opening.handle);
    }

    /** What a worker needs to outlast the link: the memory and the domain. */
    private Holds holdsOn(Memory memory) {
        Holds holds = new Holds();
        memory.retain();
        holds.atEnd(memory::release);
        holds.keep(protection.holds);
        return holds;
    }

    private int rightsOf(Exposure exposure) {
        int asked = exposure.rights();
        boolean atomic = (asked & Exposure.ATOMIC) != 0 && CardAccess.hasAtomics(protection.capabilities);
        return ((asked & Exposure.READ) != 0 ? Rights.REMOTE_READ : 0)
                | ((asked & Exposure.WRITE) != 0 ? Rights.REMOTE_WRITE : 0)
                | (atomic ? Rights.REMOTE_ATOMIC : 0);
    }

    /** Whether a worker is registering or deregistering, so that a key may be alive that {@link #close} cannot end. */
    boolean isBusy() {
        return errands.isBusy();
    }

    void close() {
        errands.cancel();
        for (Opening opening : openings) {
            if (opening.window != null) {
                Holds.quietly(opening.window::close);
            }
            if (opening.registration != null) {
                opening.registration.close();
            }
        }
        openings.clear();
        vacant.clear();
        waiting.clear();
    }
}
