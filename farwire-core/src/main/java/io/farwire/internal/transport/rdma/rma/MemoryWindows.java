package io.farwire.internal.transport.rdma.rma;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.Slab;
import io.farwire.internal.transport.RemoteAccess.Registration;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.transport.rdma.datapath.SendQueue;
import io.farwire.internal.transport.rdma.datapath.WorkId;
import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.DeviceCalls;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.MemoryWindow;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.link.QueuePairResources;
import io.farwire.internal.transport.rdma.link.RdmaLink;
import io.farwire.internal.transport.rdma.memory.CachedRegistration;
import io.farwire.internal.transport.rdma.memory.ChargedRegion;
import io.farwire.internal.transport.rdma.memory.MemlockQuota;
import io.farwire.internal.transport.rdma.memory.MemlockQuota.Need;
import io.farwire.internal.transport.rdma.memory.NodeMemlockQuota;
import io.farwire.internal.transport.rdma.memory.RegistrationCache;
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
final class MemoryWindows {
    private static final int CHANGES_MEMORY = AccessFlags.REMOTE_WRITE | AccessFlags.REMOTE_ATOMIC;

    /** The place of one exposure, which keeps its window for the next. */
    private final class WindowEntry extends SendQueue.Job {
        final int handle = openings.size();

        @Nullable
        RemoteWindow exposure;

        @Nullable
        MemoryWindow window;

        @Nullable
        ChargedRegion registration;

        int key;
        boolean withdrawing;
        /** Its bind and its invalidation can be in flight together. */
        final SendQueue.Job bind = new SendQueue.Job() {
            @Override
            public void completed() {}
        };

        RemoteWindow exposure() {
            return Objects.requireNonNull(exposure);
        }

        /** Its invalidation has completed. */
        @Override
        public void completed() {
            vacate().withdrawn();
        }

        RemoteWindow vacate() {
            RemoteWindow last = exposure();
            exposure = null;
            withdrawing = false;
            vacant.push(this);
            return last;
        }
    }

    private final RdmaLink link;
    private final QueuePairResources rig;
    private final RegistrationCache protection;
    private final SendQueue sends;
    private final @Nullable BindFence gate;
    private final CoalescingTask onPinned;
    private final DeviceCalls deviceCalls;
    private final List<WindowEntry> openings = new ArrayList<>();
    private final ArrayDeque<WindowEntry> vacant = new ArrayDeque<>();
    /** Those that need a send slot, or their slab registered. */
    private final ArrayDeque<WindowEntry> waiting = new ArrayDeque<>();

    MemoryWindows(
            RdmaLink link, QueuePairResources rig, SendQueue sends, @Nullable BindFence gate, CoalescingTask onPinned) {
        this.link = link;
        this.rig = rig;
        this.sends = sends;
        this.gate = gate;
        this.onPinned = onPinned;
        protection = rig.protection;
        deviceCalls = new DeviceCalls(rig.plant, rig.context.loop(), link::fail);
    }

    void expose(RemoteWindow exposure) {
        if (!link.isUsable()) {
            return;
        }
        WindowEntry opening = vacant.poll();
        if (opening == null) {
            opening = new WindowEntry();
            openings.add(opening);
        }
        opening.exposure = exposure;
        Slab slab = exposure.memory().slab();
        if (slab.segment().isReadOnly() && (rightsOf(exposure) & CHANGES_MEMORY) != 0) {
            opening.vacate().refused(RdmaFailures.notWritable());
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

    void withdraw(RemoteWindow exposure) {
        if (!link.isUsable()) {
            return;
        }
        WindowEntry opening = openings.get(exposure.handle());
        ChargedRegion registration = opening.registration;
        opening.registration = null;
        if (registration == null) {
            opening.withdrawing = true;
            advance(opening);
            link.pumpAtEndOfTurn();
        } else if (registration.bytes() <= ChargedRegion.MOST_ON_A_LOOP) {
            registration.close();
            opening.completed();
        } else {
            deviceCalls.lend(holdsOn(exposure.memory()), registration::close, opening::completed);
        }
    }

    void resume() {
        for (int left = waiting.size(); left > 0 && link.isUsable(); left--) {
            advance(waiting.remove());
            link.pumpAtEndOfTurn();
        }
    }

    /** Takes a window's next step, or queues it. */
    private void advance(WindowEntry opening) {
        try {
            if (!link.maySendNow() || !sends.hasSlotsForJobs(gate == null ? 1 : 1 + BindFence.REQUESTS)) {
                waiting.add(opening);
                link.awaitSpace();
                link.pumpAtEndOfTurn();
            } else if (opening.withdrawing) {
                int flags = sends.flags(false);
                sends.queuePair.invalidate(sends.nextId(WorkId.SEND), flags, opening.key);
                sends.staged(flags, opening, false);
            } else {
                pinAndBind(opening);
            }
        } catch (DeviceException | OutOfMemoryError failure) {
            link.failOnCall(failure);
        }
    }

    private void pinAndBind(WindowEntry opening) {
        RemoteWindow exposure = opening.exposure();
        Registration pinning = protection.register(exposure.memory(), false, onPinned);
        CachedRegistration pin = protection.registrationOf(exposure.memory().slab());
        if (pinning == Registration.PENDING) {
            waiting.add(opening);
        } else if (pinning == Registration.REFUSED) {
            opening.vacate().refused(pin.whyRefused());
        } else if (pin.isWritable()) {
            bind(opening, pin);
        } else if ((rightsOf(exposure) & CHANGES_MEMORY) != 0) {
            opening.vacate().refused(RdmaFailures.notWritable());
        } else {
            register(opening);
        }
    }

    private void bind(WindowEntry opening, CachedRegistration pin) {
        MemoryWindow window = opening.window;
        if (window == null) {
            try {
                window = protection.domain.newWindow();
                opening.window = window;
            } catch (DeviceException | OutOfMemoryError failure) {
                opening.vacate().refused(RdmaFailures.of(failure));
                return;
            }
        }
        RemoteWindow exposure = opening.exposure();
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

    private void register(WindowEntry opening) {
        RemoteWindow exposure = opening.exposure();
        Slab slab = exposure.memory().slab();
        MemorySegment range = slab.segment().asSlice(exposure.offset(), exposure.length());
        int rights = rightsOf(exposure);
        long cost = MemlockQuota.costOf(range);
        boolean fits = rig.account.hasSpace(cost, Need.OPTIONAL);
        NodeMemlockQuota budget = rig.plant.budget();
        if (fits && cost <= ChargedRegion.MOST_ON_A_LOOP) {
            try {
                registered(opening, range, lock(slab, range, rights));
            } catch (FarwireException failure) {
                opening.vacate().refused(failure);
            }
        } else if (fits || budget.isWorthTrimming(cost)) {
            deviceCalls.run(
                    holdsOn(exposure.memory()),
                    () -> budget.trimmingIfShort(() -> lock(slab, range, rights)),
                    locked -> registered(opening, range, locked),
                    ChargedRegion::close,
                    failure -> opening.vacate().refused(failure));
        } else {
            opening.vacate().refused(rig.account.shortage(cost, Need.OPTIONAL));
        }
    }

    private ChargedRegion lock(Slab slab, MemorySegment range, int remoteRights) throws FarwireException {
        boolean writes = (remoteRights & CHANGES_MEMORY) != 0;
        try {
            return protection.lock(
                    range, remoteRights | (writes ? AccessFlags.LOCAL_WRITE : 0), rig.account, Need.OPTIONAL);
        } catch (FarwireException failure) {
            throw writes && RegistrationCache.isUnwritable(slab, failure) ? RdmaFailures.notWritable() : failure;
        }
    }

    private static void registered(WindowEntry opening, MemorySegment range, ChargedRegion locked) {
        opening.registration = locked;
        opening.exposure().exposed(range.address(), locked.registration().remoteKey(), opening.handle);
    }

    /** What a worker needs to outlast the link: the memory and the domain. */
    private RefCountedScope holdsOn(Memory memory) {
        RefCountedScope holds = new RefCountedScope();
        memory.retain();
        holds.onRelease(memory::release);
        holds.keep(protection.holds);
        return holds;
    }

    private int rightsOf(RemoteWindow exposure) {
        int asked = exposure.rights();
        boolean atomic = (asked & RemoteWindow.ATOMIC) != 0 && RdmaRemoteAccess.hasAtomics(protection.capabilities);
        return ((asked & RemoteWindow.READ) != 0 ? AccessFlags.REMOTE_READ : 0)
                | ((asked & RemoteWindow.WRITE) != 0 ? AccessFlags.REMOTE_WRITE : 0)
                | (atomic ? AccessFlags.REMOTE_ATOMIC : 0);
    }

    /** Whether a worker is registering or deregistering, so that a key may be alive that {@link #close} cannot end. */
    boolean isBusy() {
        return deviceCalls.isBusy();
    }

    void close() {
        deviceCalls.cancel();
        for (WindowEntry opening : openings) {
            if (opening.window != null) {
                RefCountedScope.quietly(opening.window::close);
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
