package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.Capabilities;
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
        require(range.byteSize() <= card.capabilities().maxRegistrationBytes(), "cannot register so much at once");
        require(isBacked(rights, rights), "was asked for remote changes without LOCAL_WRITE");
        require((rights & AccessFlags.BIND) == 0 || card.capabilities().windows(), "has no windows to bind");
        if (range.isReadOnly() && (rights & (AccessFlags.LOCAL_WRITE | AccessFlags.BIND)) != 0) {
            // The kernel pins for writing under either right.
            throw new DeviceException(Errno.EFAULT, "Read-only memory cannot be registered for writing.");
        }
        return new SimMemoryRegion(this, range, rights, SimHost.wholePages(range.address(), range.byteSize()));
    }

    /** Whether memory that is registered with the second rights may be offered to a peer with the first. */
    static boolean isBacked(int remoteRights, int rights) {
        return (remoteRights & CHANGES_MEMORY) == 0 || (rights & AccessFlags.LOCAL_WRITE) != 0;
    }

    @Override
    public MemoryRegion registerEverything() {
        card.enter(Call.REGISTER);
        require(card.capabilities().implicitPaging(), "has no implicit on-demand paging");
        return new SimMemoryRegion(this, Request.MEMORY, AccessFlags.LOCAL_READ, 0);
    }

    @Override
    public MemoryWindow newWindow() {
        card.enter(Call.NEW_WINDOW);
        require(card.capabilities().windows(), "has no windows");
        return new SimMemoryWindow(this);
    }

    @Override
    public QueuePair newQueuePair(int port, CompletionQueue completions, QueuePair.Shape shape) {
        require(port == SimHost.PORT, "has no such port");
        require(!host.isIwarp(), "is iWARP, and needs the connection manager");
        return newQueuePair(completions, shape, null);
    }

    SimQueuePair newQueuePair(CompletionQueue completions, QueuePair.Shape shape, SimCmId id) {
        card.enter(Call.NEW_QUEUE_PAIR);
        var queue = (SimCompletionQueue) completions;
        Capabilities limits = card.capabilities();
        require(queue.card.equals(card), "was given another card's completion queue");
        require(
                Math.max(shape.sendDepth(), shape.receiveDepth()) <= limits.maxQueueDepth()
                        && shape.gather() <= limits.maxGather()
                        && shape.inlineBytes() <= limits.maxInlineBytes(),
                "was asked for a queue pair beyond the card's limits");
        return new SimQueuePair(this, queue, shape, id);
    }

    @Override
    void destroy() {}
}
