package io.farwire.internal.transport.rdma.rma;

import io.farwire.internal.transport.rdma.datapath.SendQueue;
import io.farwire.internal.transport.rdma.datapath.WorkId;
import io.farwire.internal.transport.rdma.device.MemoryRegion;
import io.farwire.internal.transport.rdma.device.MemoryWindow;
import io.farwire.internal.transport.rdma.device.QueuePair;

/**
 * Holds a bind back until everything before it has been acknowledged, on a card that {@linkplain
 * io.farwire.internal.transport.rdma.device.DeviceInfo#repeatsBinds repeats binds}. There the first lost packet ahead of a bind would
 * end the connection.
 *
 * <p>The one request that such a card delays for that long is an invalidation. So the link keeps a window that grants
 * nothing, and invalidates and rebinds it ahead of each real bind. That needs no packet, and no iteration of the loop.
 */
public final class BindFence {
    /** What passing adds to the send queue. */
    static final int REQUESTS = 2;

    private static final int NO_RIGHTS = 0;

    private final QueuePair queuePair;
    private final SendQueue sends;
    private final MemoryWindow window;
    private final MemoryRegion memory;
    private final long address;
    private int key;

    /** Stages the queue pair's first request, which has nothing to wait for. */
    public BindFence(QueuePair queuePair, SendQueue sends, MemoryWindow window, MemoryRegion memory, long address) {
        this.queuePair = queuePair;
        this.sends = sends;
        this.window = window;
        this.memory = memory;
        this.address = address;
        bind();
    }

    /** The next request to be staged will run only when the card has finished with all before it. */
    void pass() {
        // A bind names its window by the key of the last one that was posted, so one list can bind it only once.
        sends.post();
        int flags = sends.flags(false);
        queuePair.invalidate(sends.nextId(WorkId.SEND), flags, key);
        sends.staged(flags);
        bind();
    }

    private void bind() {
        int flags = sends.flags(false);
        key = queuePair.bind(sends.nextId(WorkId.SEND), flags, window, memory, address, 1, NO_RIGHTS);
        sends.staged(flags);
    }
}
