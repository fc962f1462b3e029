package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.MemoryRegion;
import io.farwire.internal.transport.rdma.device.MemoryWindow;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.verbs.Errno;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;

/** A protection domain, and the keys that are alive in it. */
final class SimProtectionDomain extends Resource implements ProtectionDomain {
    private static final int CHANGES_MEMORY = AccessFlags.REMOTE_WRITE | AccessFlags.REMOTE_ATOMIC;
    private static final Thread UNAUTHENTICATED = new Thread(() -> {});

    final SimDevice card;
    /** By local key. */
    final Map<Integer, SimMemoryRegion> registrations = new HashMap<>();
    /** By remote key. */
    final Map<Integer, KeyRights> openings = new HashMap<>();

    private int queuePairsMade;

    SimProtectionDomain(SimDevice card) {
        super("domain", card.host, 0, card);
        this.card = card;
    }

    @Override
    public MemoryRegion register(MemorySegment range, int rights) {
        card.enter(Call.REGISTER);
        require(range.isNative() && range.scope().isAlive(), "cannot register heap memory, or freed memory");
        require(range.isAccessibleBy(UNAUTHENTICATED), "cannot register a confined arena's memory");
        require(range.byteSize() > 0, "cannot register an empty range");
        if (range.byteSize() > host.model().regionBytes) {
            throw new DeviceException(Errno.EINVAL, "The card cannot register so much at once.");
        }
        require(isBacked(rights, rights), "was asked for remote changes without LOCAL_WRITE");
        require((rights & AccessFlags.BIND) == 0 || host.model().claimsWindows, "has no windows to bind");
        require(
                (rights & (AccessFlags.BIND | AccessFlags.REMOTE_ATOMIC)) == 0
                        || !host.model().has(Quirk.NO_SPECIAL_RIGHTS),
                "has no such right");
        if (range.isReadOnly()
                && (host.pinsForWriting || (rights & (AccessFlags.LOCAL_WRITE | AccessFlags.BIND)) != 0)) {
            // The kernel pins for writing under either right.
            throw new DeviceException(Errno.EFAULT, "Read-only memory cannot be registered for writing.");
        }
        SimMemoryRegion region =
                new SimMemoryRegion(this, range, rights, host.wholePages(range.address(), range.byteSize()));
        checkIsolation();
        return region;
    }

    /** Whether memory that is registered with the second rights may be offered to a peer with the first. */
    static boolean isBacked(int remoteRights, int rights) {
        return (remoteRights & CHANGES_MEMORY) == 0 || (rights & AccessFlags.LOCAL_WRITE) != 0;
    }

    @Override
    public MemoryRegion registerEverything() {
        card.enter(Call.REGISTER);
        require(host.model().implicitPaging, "has no implicit on-demand paging");
        return new SimMemoryRegion(this, Request.MEMORY, AccessFlags.LOCAL_READ, 0);
    }

    @Override
    public MemoryWindow newWindow() {
        card.enter(Call.NEW_WINDOW);
        require(host.model().claimsWindows, "has no windows");
        if (host.model().has(Quirk.NO_WINDOWS)) {
            throw new DeviceException(Errno.EOPNOTSUPP, "Allocating a window failed with EOPNOTSUPP.");
        }
        return new SimMemoryWindow(this);
    }

    @Override
    public QueuePair newQueuePair(int port, CompletionQueue completions, QueuePair.Shape shape) {
        require(port == SimHost.PORT, "has no such port");

        return newQueuePair(completions, shape, null);
    }

    SimQueuePair newQueuePair(CompletionQueue completions, QueuePair.Shape shape, SimCmId id) {
        card.enter(Call.NEW_QUEUE_PAIR);
        var queue = (SimCompletionQueue) completions;
        CardModel limits = host.model();
        require(queue.card.equals(card), "was given another card's completion queue");
        require(
                Math.max(shape.sendDepth(), shape.receiveDepth()) <= limits.queueDepth
                        && shape.gather() <= limits.gather,
                "was asked for a queue pair beyond the card's limits");
        QueuePair.Shape granted = new QueuePair.Shape(
                shape.sendDepth(), shape.receiveDepth(), shape.gather(), grantInline(shape.inlineBytes()));
        SimQueuePair made = new SimQueuePair(this, queue, granted, id);
        queuePairsMade++;
        checkIsolation();
        return made;
    }

    void revoke(int key) {
        if (!host.model().has(Quirk.KEEPS_DEAD_KEYS)) {
            openings.remove(key);
        }
    }

    private void checkIsolation() {
        expect(
                !sim.demandsIsolation
                        || queuePairsMade < 2
                        || openings.values().stream().noneMatch(key -> key.only() == null && key.isRemote()),
                "serves several peers, and has a key that any of them could use");
    }

    /** No query tells the limit, so asking for too much is no misuse. */
    private int grantInline(int asked) {
        CardModel model = host.model();
        if (asked <= model.inlineBytes || model.has(Quirk.IGNORES_INLINE)) {
            return asked;
        }
        if (model.has(Quirk.CLAMPS_INLINE)) {
            return model.inlineBytes;
        }
        throw new DeviceException(Errno.EINVAL, "Creating a queue pair failed with EINVAL.");
    }

    @Override
    void destroy() {}
}
