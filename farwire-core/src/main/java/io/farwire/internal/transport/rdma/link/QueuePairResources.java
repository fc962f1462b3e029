package io.farwire.internal.transport.rdma.link;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.rdma.datapath.QueuePairConfig;
import io.farwire.internal.transport.rdma.datapath.SendQueue;
import io.farwire.internal.transport.rdma.device.Capabilities;
import io.farwire.internal.transport.rdma.device.MemoryRegion;
import io.farwire.internal.transport.rdma.device.MemoryWindow;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.memory.ConnectionMemlockQuota;
import io.farwire.internal.transport.rdma.memory.RegistrationCache;
import io.farwire.internal.transport.rdma.rma.BindFence;
import io.farwire.internal.transport.rdma.rma.LinkState;
import io.farwire.internal.transport.rdma.rma.MemoryWindows;
import io.farwire.internal.transport.rdma.rma.RdmaRemoteAccess;
import io.farwire.internal.transport.rdma.rma.TransferScheduler;
import io.farwire.internal.transport.rdma.route.RetryPolicy;
import java.lang.foreign.MemorySegment;

/**
 * The protection domain and registered buffers of one queue pair. A worker makes them, since that can block.
 *
 * @param scope frees everything in the right order. The link adds its queues to it
 * @param memory the buffers, laid out as {@code config} says
 */
record QueuePairResources(
        RefCountedScope scope,
        OpenDevice device,
        int port,
        QueuePairConfig config,
        RetryPolicy retry,
        ConnectionMemlockQuota quota,
        RegistrationCache registrations,
        MemorySegment memory,
        MemoryRegion region) {
    /** The one-sided operations of the queue pair that was made from these. */
    RdmaRemoteAccess newRemoteAccess(
            LinkState link,
            EventLoop loop,
            QueuePair queuePair,
            SendQueue sends,
            OpenDevices devices,
            RefCountedScope afterQueuePair) {
        Capabilities can = device.capabilities();
        CoalescingTask onRegistered = new CoalescingTask(loop, () -> {
            link.awaitSpace();
            link.onProgress();
        });
        BindFence fence = null;
        if (can.repeatsBinds()) {
            MemoryWindow window = registrations.domain().newWindow();
            afterQueuePair.onRelease(window::close);
            fence = new BindFence(queuePair, sends, window, region, memory.address());
        }
        return new RdmaRemoteAccess(
                link,
                registrations,
                can,
                new TransferScheduler(queuePair, sends, config, can, registrations, quota, memory, region.localKey()),
                new MemoryWindows(
                        link,
                        queuePair,
                        sends,
                        fence,
                        registrations,
                        can,
                        quota,
                        devices.quota(),
                        devices.newCalls(loop, link::fail),
                        onRegistered),
                onRegistered);
    }

    RefCountedScope retain() {
        scope.retain();
        return scope;
    }

    void release() {
        scope.release();
    }
}
