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
import io.farwire.internal.transport.rdma.device.Capabilities;
import io.farwire.internal.transport.rdma.device.DeviceCalls;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.MemoryWindow;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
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
public final class MemoryWindows {
    private static final int CHANGES_MEMORY = AccessFlags.REMOTE_WRITE | AccessFlags.REMOTE_ATOMIC;

    /** The place of one exposure, which keeps its window for the next. */
    private final class WindowEntry extends SendQueue.Job {
        final int handle = entries.size();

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
            free().withdrawn();
        }

        RemoteWindow free() {
            RemoteWindow last = exposure();
            exposure = null;
            withdrawing = false;
            unused.push(this);
            return last;
        }
    }

    private final LinkState link;
    private final QueuePair queuePair;
    private final Capabilities capabilities;
    private final MemlockQuota quota;
    private final NodeMemlockQuota nodeQuota;
    private final RegistrationCache registrations;
    private final SendQueue sends;
    private final @Nullable BindFence fence;
    private final CoalescingTask onRegistered;
    private final DeviceCalls deviceCalls;
    private final List<WindowEntry> entries = new ArrayList<>();
    private final ArrayDeque<WindowEntry> unused = new ArrayDeque<>();
    /** Those that need a send slot, or their slab registered. */
    private final ArrayDeque<WindowEntry> waiting = new ArrayDeque<>();

    public MemoryWindows(
            LinkState link,
            QueuePair queuePair,
            SendQueue sends,
            @Nullable BindFence fence,
            RegistrationCache registrations,
            Capabilities capabilities,
            MemlockQuota quota,
            NodeMemlockQuota nodeQuota,
            DeviceCalls deviceCalls,
            CoalescingTask onRegistered) {
        this.link = link;
        this.queuePair = queuePair;
        this.sends = sends;
        this.fence = fence;
        this.registrations = registrations;
        this.capabilities = capabilities;
        this.quota = quota;
        this.nodeQuota = nodeQuota;
        this.deviceCalls = deviceCalls;
        this.onRegistered = onRegistered;
    }

    void expose(RemoteWindow exposure) {
        if (!link.isUsable()) {
            return;
        }
        WindowEntry entry = unused.poll();
        if (entry == null) {
            entry = new WindowEntry();
            entries.add(entry);
        }
        entry.exposure = exposure;
        Slab slab = exposure.memory().slab();
        if (slab.segment().isReadOnly() && (rightsOf(exposure) & CHANGES_MEMORY) != 0) {
            entry.free().refused(RdmaFailures.notWritable());
        } else if (slab.id() == Slab.LENT) {
            entry.free()
                    .refused(new FarwireException(
                            FarwireException.Code.ACCESS_DENIED, "Memory that is lent for a send cannot be granted."));
        } else if (capabilities.windows()) {
            advance(entry);
        } else {
            register(entry);
        }
    }

    void withdraw(RemoteWindow exposure) {
        if (!link.isUsable()) {
            return;
        }
        WindowEntry entry = entries.get(exposure.handle());
        ChargedRegion registration = entry.registration;
        entry.registration = null;
        if (registration == null) {
            entry.withdrawing = true;
            advance(entry);
            link.pumpLater();
        } else if (registration.bytes() <= ChargedRegion.MOST_ON_A_LOOP) {
            registration.close();
            entry.completed();
        } else {
            deviceCalls.runHolding(scopeOf(exposure.memory()), registration::close, entry::completed);
        }
    }

    void resume() {
        for (int left = waiting.size(); left > 0 && link.isUsable(); left--) {
            advance(waiting.remove());
            link.pumpLater();
        }
    }

    /** Takes a window's next step, or queues it. */
    private void advance(WindowEntry entry) {
        try {
            if (!link.maySendNow() || !sends.hasSlotsForJobs(fence == null ? 1 : 1 + BindFence.REQUESTS)) {
                waiting.add(entry);
                link.awaitSpace();
                link.pumpLater();
            } else if (entry.withdrawing) {
                int flags = sends.flags(false);
                queuePair.invalidate(sends.nextId(WorkId.SEND), flags, entry.key);
                sends.staged(flags, entry, false);
            } else {
                registerAndBind(entry);
            }
        } catch (DeviceException | OutOfMemoryError failure) {
            link.failOnCall(failure);
        }
    }

    private void registerAndBind(WindowEntry entry) {
        RemoteWindow exposure = entry.exposure();
        Registration registration = registrations.register(exposure.memory(), false, onRegistered);
        CachedRegistration pin = registrations.registrationOf(exposure.memory().slab());
        if (registration == Registration.PENDING) {
            waiting.add(entry);
        } else if (registration == Registration.REFUSED) {
            entry.free().refused(pin.whyRefused());
        } else if (pin.isWritable()) {
            bind(entry, pin);
        } else if ((rightsOf(exposure) & CHANGES_MEMORY) != 0) {
            entry.free().refused(RdmaFailures.notWritable());
        } else {
            register(entry);
        }
    }

    private void bind(WindowEntry entry, CachedRegistration pin) {
        MemoryWindow window = entry.window;
        if (window == null) {
            try {
                window = registrations.domain().newWindow();
                entry.window = window;
            } catch (DeviceException | OutOfMemoryError failure) {
                entry.free().refused(RdmaFailures.of(failure));
                return;
            }
        }
        RemoteWindow exposure = entry.exposure();
        long address = exposure.memory().base().address() + exposure.offset();
        if (fence != null) {
            fence.pass();
        }
        int flags = sends.flags(false);
        entry.key = queuePair.bind(
                sends.nextId(WorkId.SEND),
                flags,
                window,
                pin.registration(),
                address,
                exposure.length(),
                rightsOf(exposure));
        sends.staged(flags, entry.bind, false);
        exposure.exposed(address, entry.key, entry.handle);
    }

    private void register(WindowEntry entry) {
        RemoteWindow exposure = entry.exposure();
        Slab slab = exposure.memory().slab();
        MemorySegment range = slab.segment().asSlice(exposure.offset(), exposure.length());
        int rights = rightsOf(exposure);
        long cost = MemlockQuota.costOf(range);
        boolean fits = quota.hasSpace(cost, Need.OPTIONAL);

        if (fits && cost <= ChargedRegion.MOST_ON_A_LOOP) {
            try {
                registered(entry, range, lock(slab, range, rights));
            } catch (FarwireException failure) {
                entry.free().refused(failure);
            }
        } else if (fits || nodeQuota.isWorthTrimming(cost)) {
            deviceCalls.run(
                    scopeOf(exposure.memory()),
                    () -> nodeQuota.trimmingIfShort(() -> lock(slab, range, rights)),
                    locked -> registered(entry, range, locked),
                    ChargedRegion::close,
                    failure -> entry.free().refused(failure));
        } else {
            entry.free().refused(quota.shortage(cost, Need.OPTIONAL));
        }
    }

    private ChargedRegion lock(Slab slab, MemorySegment range, int remoteRights) throws FarwireException {
        boolean writes = (remoteRights & CHANGES_MEMORY) != 0;
        try {
            return registrations.lock(
                    range, remoteRights | (writes ? AccessFlags.LOCAL_WRITE : 0), quota, Need.OPTIONAL);
        } catch (FarwireException failure) {
            throw writes && RegistrationCache.isUnwritable(slab, failure) ? RdmaFailures.notWritable() : failure;
        }
    }

    private static void registered(WindowEntry entry, MemorySegment range, ChargedRegion locked) {
        entry.registration = locked;
        entry.exposure().exposed(range.address(), locked.registration().remoteKey(), entry.handle);
    }

    /** What a worker needs to outlast the link: the memory and the domain. */
    private RefCountedScope scopeOf(Memory memory) {
        RefCountedScope scope = new RefCountedScope();
        memory.retain();
        scope.onRelease(memory::release);
        registrations.keepFor(scope);
        return scope;
    }

    private int rightsOf(RemoteWindow exposure) {
        int asked = exposure.rights();
        boolean atomic = (asked & RemoteWindow.ATOMIC) != 0 && RdmaRemoteAccess.hasAtomics(capabilities);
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
        for (WindowEntry entry : entries) {
            if (entry.window != null) {
                RefCountedScope.quietly(entry.window::close);
            }
            if (entry.registration != null) {
                entry.registration.close();
            }
        }
        entries.clear();
        unused.clear();
        waiting.clear();
    }
}
