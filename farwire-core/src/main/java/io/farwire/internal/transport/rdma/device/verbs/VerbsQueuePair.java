package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.MemoryRegion;
import io.farwire.internal.transport.rdma.device.MemoryWindow;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.device.QueuePairRoute;
import io.farwire.verbs.QueuePair.Capacity;
import io.farwire.verbs.QueuePair.Enhancements;
import io.farwire.verbs.QueuePairPath;
import io.farwire.verbs.ReceiveList;
import io.farwire.verbs.SendList;
import io.farwire.verbs.VerbsException;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A queue pair, which stages straight into native work requests. Its flags have the binding's values. */
final class VerbsQueuePair implements QueuePair {
    /** The caller vouches for inline addresses, as it would in C. */
    @SuppressWarnings("restricted")
    private static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    final io.farwire.verbs.QueuePair pair;
    /** Those that it was the last to bind. */
    final Set<VerbsMemoryWindow> windows = ConcurrentHashMap.newKeySet();

    private final Shape shape;
    private final SendLists lists;
    private final ReceiveList receives;

    /** The list used last. This queue pair holds it while requests are staged. */
    private SendLists.Entry sends;

    private boolean hasClaimed;
    private boolean hasStagedBind;
    private int stagedSends;
    private int stagedReceives;
    private int lastFlags;
    private boolean lastIsEmpty;

    VerbsQueuePair(io.farwire.verbs.QueuePair pair, Shape shape, SendLists lists) {
        this.pair = pair;
        this.lists = lists;
        sends = lists.first();
        receives = new ReceiveList(Math.clamp(shape.receiveDepth(), 1, MAX_STAGED), 1);
        this.shape = new Shape(
                shape.sendDepth(),
                shape.receiveDepth(),
                shape.gather(),
                Math.min(shape.inlineBytes(), pair.capacity().maxInline()));
    }

    static Capacity capacityOf(Shape shape) {
        return new Capacity(shape.sendDepth(), shape.receiveDepth(), shape.gather(), 1, shape.inlineBytes());
    }

    @Override
    public int number() {
        return pair.number();
    }

    /** Cards round the sizes up, but the completion queue was sized for these. */
    @Override
    public Shape shape() {
        return shape;
    }

    @Override
    public long enhancements() {
        return VerbsFailures.get(pair::enhancements)
                .filter(own -> own.options() != 0)
                .map(own -> (long) own.vendorId() << Integer.SIZE | Integer.toUnsignedLong(own.options()))
                .orElse(0L);
    }

    @Override
    public void connect(QueuePairRoute route) {
        long remote = route.remoteEnhancements();
        VerbsFailures.run(() -> {
            if (remote != 0) {
                pair.enhance(new Enhancements((int) (remote >>> Integer.SIZE), (int) remote));
            }
            pair.connect(path(route));
        });
    }

    private static QueuePairPath path(QueuePairRoute route) {
        QueuePairPath path = new QueuePairPath(route.remoteQueuePair(), route.remoteSequence(), route.localSequence())
                .lid(route.remoteLid())
                .partitionIndex(route.partitionIndex())
                .mtu(route.mtuBytes())
                .readDepth(route.initiatorDepth(), route.responderDepth())
                .hopLimit(route.hopLimit())
                .trafficClass(route.trafficClass())
                .serviceLevel(route.serviceLevel())
                .ackTimeout(route.ackTimeout())
                .retries(route.retries())
                .rnrRetries(0);
        return route.global()
                ? path.gid(io.farwire.verbs.Gid.of(Gid.bytesOf(route.remoteGid())), route.gidIndex())
                : path;
    }

    @Override
    public void send(long id, int flags) {
        claimList().send(stagedSends, id, flags & ~INLINE);
        staged(flags);
    }

    @Override
    public void send(long id, int flags, long address, int length, int localKey) {
        SendList list = claimList();
        staged(flags);
        int request = stagedSends - 1;
        list.send(request, id, flags & ~INLINE);
        if ((flags & INLINE) != 0) {
            list.inline(request, MEMORY, address, length);
        } else {
            list.buffer(request, address, length, localKey);
        }
    }

    @Override
    public void write(long id, int flags, long remoteAddress, int remoteKey) {
        claimList().write(stagedSends, id, remoteAddress, remoteKey, flags & ~INLINE);
        staged(flags);
        lastIsEmpty = true;
    }

    @Override
    public void read(long id, int flags, long remoteAddress, int remoteKey) {
        claimList().read(stagedSends, id, remoteAddress, remoteKey, flags);
        staged(flags);
        lastIsEmpty = true;
    }

    @Override
    public void compareAndSwap(long id, int flags, long remoteAddress, int remoteKey, long expected, long value) {
        claimList().compareAndSwap(stagedSends, id, remoteAddress, remoteKey, expected, value, flags);
        staged(flags);
    }

    @Override
    public void fetchAndAdd(long id, int flags, long remoteAddress, int remoteKey, long delta) {
        claimList().fetchAndAdd(stagedSends, id, remoteAddress, remoteKey, delta, flags);
        staged(flags);
    }

    @Override
    public int bind(
            long id, int flags, MemoryWindow window, MemoryRegion memory, long address, long length, int rights) {
        io.farwire.verbs.MemoryRegion region = ((VerbsProtectionDomain.Region) memory).region();
        int key = claimList()
                .bindWindow(
                        stagedSends,
                        id,
                        ((VerbsMemoryWindow) window).forBindingTo(this),
                        region,
                        address - region.address(),
                        length,
                        VerbsProtectionDomain.access(rights),
                        flags);
        hasStagedBind = true;
        staged(flags);
        return key;
    }

    @Override
    public void invalidate(long id, int flags, int remoteKey) {
        claimList().invalidate(stagedSends, id, remoteKey, flags);
        staged(flags);
    }

    private SendList claimList() {
        if (!hasClaimed && !sends.tryClaim()) {
            sends = lists.claimAny();
        }
        hasClaimed = true;
        return sends.list;
    }

    private void releaseList() {
        // A bind would keep its window and its region reachable.
        for (int request = 0; hasStagedBind && request < stagedSends; request++) {
            sends.list.send(request, 0, 0);
        }
        hasStagedBind = false;
        stagedSends = 0;
        lastIsEmpty = false;
        if (hasClaimed) {
            hasClaimed = false;
            sends.release();
        }
    }

    /** Soft-iWARP takes a request's size from its first buffer even if it has none, and finds an earlier request's. */
    private void finishLast() {
        if (lastIsEmpty) {
            lastIsEmpty = false;
            sends.list.addBuffer(stagedSends - 1, 0, 0, 0);
        }
    }

    private void staged(int flags) {
        finishLast();
        stagedSends++;
        lastFlags = flags;
    }

    @Override
    public void gather(long address, int length, int localKey) {
        lastIsEmpty = false;
        if ((lastFlags & INLINE) != 0) {
            sends.list.addInline(stagedSends - 1, MEMORY, address, length);
        } else {
            sends.list.addBuffer(stagedSends - 1, address, length, localKey);
        }
    }

    @Override
    public void signalLast() {
        sends.list.flags(stagedSends - 1, (lastFlags & ~INLINE) | SIGNALLED);
    }

    @Override
    public int staged() {
        return stagedSends;
    }

    @Override
    public void post() {
        if (stagedSends > 0) {
            finishLast();
            try {
                pair.post(sends.list, 0, stagedSends);
            } catch (VerbsException | IllegalArgumentException | IllegalStateException failure) {
                throw VerbsFailures.of(failure);
            } finally {
                releaseList();
            }
        }
    }

    @Override
    public void receive(long id, long address, int length, int localKey) {
        receives.receive(stagedReceives, id, address, length, localKey);
        stagedReceives++;
    }

    @Override
    public void postReceives() {
        int count = stagedReceives;
        if (count > 0) {
            stagedReceives = 0;
            try {
                pair.post(receives, 0, count);
            } catch (VerbsException | IllegalStateException failure) {
                throw VerbsFailures.of(failure);
            }
        }
    }

    @Override
    public void fail() {
        VerbsFailures.attempt(pair::moveToError);
    }

    @Override
    public void close() {
        releaseList();
        try {
            if (!windows.isEmpty()) {
                fail(); // So that no bind is still to run.
                windows.forEach(window -> window.release(this));
            }
        } finally {
            VerbsFailures.close(pair);
        }
    }
}
