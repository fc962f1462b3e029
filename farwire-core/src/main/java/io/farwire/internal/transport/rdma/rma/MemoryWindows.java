package io.farwire.internal.transport.rdma.rma;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.log.Log;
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
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.memory.CachedRegistration;
import io.farwire.internal.transport.rdma.memory.ChargedRegion;
import io.farwire.internal.transport.rdma.memory.MemlockQuota;
import io.farwire.internal.transport.rdma.memory.MemlockQuota.Need;
import io.farwire.internal.transport.rdma.memory.NodeMemlockQuota;
import io.farwire.internal.transport.rdma.memory.RegistrationCache;
import io.farwire.internal.transport.rdma.probe.Capabilities;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The ranges that a link has opened to its peer. On a card with windows each is a window, which costs two requests and no system call.
 * That card's domain is shared, so nothing else would keep other peers out. On any other it is a registration of just that range.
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
    private final ArrayDeque<WindowEntry> unused = new ArrayDeque<>(0);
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
        if (slab.id() == Slab.LENT) {
            refuse(
                    entry,
                    new FarwireException(
                            FarwireException.Code.ACCESS_DENIED, "Memory that is lent for a send cannot be granted."));
        } else if (!capabilities.windows()) {
            register(entry);
        } else if (canBind(exposure.memory(), exposure.length())) {
            advance(entry);
        } else {
            refuse(entry, cannotBind());
        }
    }

    boolean canBind(Memory memory, long length) {
        MemorySegment slab = memory.base();
        return capabilities.windows()
                && !slab.isReadOnly()
                && (length == slab.byteSize() || !capabilities.info().ignoresWindowRange());
    }

    private static FarwireException cannotBind() {
        return new FarwireException(FarwireException.Code.ACCESS_DENIED, "No memory window can open just this range.");
    }

    private void refuse(WindowEntry entry, FarwireException why) {
        RemoteWindow refused = entry.free();
        if (refused.purpose() == RemoteWindow.Purpose.GRANT
                && why.code() == FarwireException.Code.NO_MEMORY
                && nodeQuota.isFirstRefusedGrant()) {
            Log.warn("A grant could not be opened to the card, so its loop copies the peer's READs and WRITEs. "
                    + why.getMessage());
        }
        refused.refused(why);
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
        } else {
            deviceCalls.runHolding(scopeOf(exposure.memory()), registration::revoke, entry::completed);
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
            refuse(entry, pin.whyRefused());
        } else if (!pin.isWritable()) {
            refuse(entry, cannotBind());
        } else if (entry.window == null) {
            allocateWindow(entry);
        } else {
            bind(entry, entry.window, pin);
        }
    }

    private void allocateWindow(WindowEntry entry) {
        DeviceCalls.Continuation<MemoryWindow> goOn = window -> {
            entry.window = window;
            waiting.add(entry);
            onRegistered.raise();
        };
        deviceCalls.run(
                scopeOf(entry.exposure().memory()),
                registrations.domain()::newWindow,
                goOn,
                MemoryWindow::close,
                failure -> refuse(entry, failure));
    }

    private void bind(WindowEntry entry, MemoryWindow window, CachedRegistration pin) {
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
        MemorySegment range = exposure.memory().base().asSlice(exposure.offset(), exposure.length());
        // An application may be watching its region for a last byte, which relaxed ordering would let land early.
        int rights = rightsOf(exposure)
                | (exposure.purpose() == RemoteWindow.Purpose.ARENA ? AccessFlags.RELAXED_ORDERING : 0);
        long cost = nodeQuota.pages().costOf(range);
        if (quota.hasSpace(cost, Need.OPTIONAL) || nodeQuota.isWorthTrimming(cost)) {
            deviceCalls.run(
                    scopeOf(exposure.memory()),
                    () -> nodeQuota.trimmingIfShort(() -> lock(range, rights)),
                    locked -> registered(entry, range, locked),
                    ChargedRegion::close,
                    failure -> refuse(entry, failure));
        } else {
            refuse(entry, quota.shortage(cost, Need.OPTIONAL));
        }
    }

    private ChargedRegion lock(MemorySegment range, int rights) throws FarwireException {
        return registrations.lock(
                range,
                (rights & CHANGES_MEMORY) == 0 ? rights : rights | AccessFlags.LOCAL_WRITE,
                quota,
                Need.OPTIONAL);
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

    /** It includes a range that a worker is opening or ending. */
    boolean isExposing() {
        return unused.size() < entries.size();
    }

    void handOver(RefCountedScope scope) {
        for (WindowEntry entry : entries) {
            if (entry.window != null) {
                scope.onRelease(entry.window::close);
            }
            if (entry.registration != null) {
                scope.onRelease(entry.registration::close);
            }
        }
        entries.clear();
        unused.clear();
        waiting.clear();
    }
}
