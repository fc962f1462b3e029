package io.farwire.internal.transport.rdma.link;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.rdma.datapath.Floor;
import io.farwire.internal.transport.rdma.datapath.QueuePairConfig;
import io.farwire.internal.transport.rdma.datapath.SendQueue;
import io.farwire.internal.transport.rdma.device.DeviceCalls;
import io.farwire.internal.transport.rdma.device.MemoryRegion;
import io.farwire.internal.transport.rdma.device.MemoryWindow;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.memory.ConnectionMemlockQuota;
import io.farwire.internal.transport.rdma.memory.LinkBlock;
import io.farwire.internal.transport.rdma.memory.NodeMemlockQuota;
import io.farwire.internal.transport.rdma.memory.RegistrationCache;
import io.farwire.internal.transport.rdma.probe.Capabilities;
import io.farwire.internal.transport.rdma.rma.BindFence;
import io.farwire.internal.transport.rdma.rma.LinkState;
import io.farwire.internal.transport.rdma.rma.MemoryWindows;
import io.farwire.internal.transport.rdma.rma.RdmaRemoteAccess;
import io.farwire.internal.transport.rdma.rma.ReadBuffer;
import io.farwire.internal.transport.rdma.rma.TransferScheduler;
import io.farwire.internal.transport.rdma.route.RetryPolicy;

/**
 * The protection domain and registered buffers of one queue pair. A worker makes them, since that can block.
 *
 * @param scope frees everything in the right order. A worker does that too
 * @param floorRegion the registration beneath the floor
 */
public record QueuePairResources(
        RefCountedScope scope,
        OpenDevice device,
        int port,
        QueuePairConfig config,
        RetryPolicy retry,
        ConnectionMemlockQuota quota,
        RegistrationCache registrations,
        Floor floor,
        MemoryRegion floorRegion,
        LinkBlock receiveBlock,
        LinkBlock sendBlock) {

    private static final int LARGEST_READ_BUFFER = 1 << 20;

    /** The one-sided operations of the queue pair that was made from these. */
    RdmaRemoteAccess newRemoteAccess(
            LinkState link,
            LinkContext context,
            QueuePairQueues queues,
            SendQueue sends,
            NodeMemlockQuota nodeQuota,
            MemoryPool pool,
            DeviceCalls calls) {
        EventLoop loop = context.loop();
        QueuePair queuePair = queues.queuePair();
        Capabilities can = device.capabilities();
        CoalescingTask onRegistered = new CoalescingTask(loop, () -> {
            link.awaitSpace();
            link.onProgress();
        });
        MemoryWindow fenceWindow = queues.fenceWindow();
        BindFence fence = fenceWindow == null
                ? null
                : new BindFence(
                        queuePair,
                        sends,
                        fenceWindow,
                        floorRegion,
                        floor.memory().address());
        ReadBuffer readBuffer = can.info().readSinkNeedsRemoteWrite()
                ? new ReadBuffer(
                        Math.min(config.largestTransfer(), LARGEST_READ_BUFFER),
                        pool,
                        registrations,
                        quota,
                        calls,
                        loop::nanoTime,
                        onRegistered::raise,
                        context.counters())
                : null;
        return new RdmaRemoteAccess(
                link,
                registrations,
                can,
                new TransferScheduler(
                        queuePair,
                        sends,
                        config,
                        can.info(),
                        registrations,
                        readBuffer,
                        floor.memory(),
                        floor.localKey()),
                new MemoryWindows(
                        link, queuePair, sends, fence, registrations, can, quota, nodeQuota, calls, onRegistered),
                readBuffer,
                onRegistered);
    }

    /** The connection manager says that the device has gone. Returns its name. */
    public String loseDevice() {
        device.lose();
        return device.name();
    }

    /** A reference to the queue pair, for a worker that is to use it. */
    public RefCountedScope retain() {
        scope.retain();
        return scope;
    }

    void release() {
        scope.release();
    }
}
