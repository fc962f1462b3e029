package io.farwire.internal.transport.rdma.link;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.rdma.datapath.PacketReader;
import io.farwire.internal.transport.rdma.datapath.QueuePairConfig;
import io.farwire.internal.transport.rdma.datapath.ReceiveRing;
import io.farwire.internal.transport.rdma.datapath.SendLoad;
import io.farwire.internal.transport.rdma.datapath.SendQueue;
import io.farwire.internal.transport.rdma.datapath.SendRing;
import io.farwire.internal.transport.rdma.datapath.TailLossProbe;
import io.farwire.internal.transport.rdma.device.DeviceCalls;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.rma.RdmaRemoteAccess;
import org.jspecify.annotations.Nullable;

/** Builds the parts of one {@link RdmaLink}, and frees them in an order that leaves the card no memory that has been given away. */
final class LinkParts {
    final long owner;
    final SendLoad load;
    final ReceiveRing receiveRing;
    final SendQueue sends;
    final SendRing sendRing;
    final PacketReader packets;
    final TailLossProbe lossProbe;
    final RdmaRemoteAccess access;
    final Linger linger;

    private final RdmaLink link;
    private final QueuePairResources resources;
    private final QueuePairQueues queues;
    private final EventLoop loop;
    private final int queuePairNumber;
    private final DeviceCalls deviceCalls;

    /** Apart from the others, since these do not keep a link from lingering. */
    private final DeviceCalls blockCalls;

    private @Nullable LinkRelease release;
    private boolean isPolled;

    /** Nothing calls the link before {@link #attach()}. */
    LinkParts(
            RdmaLink link,
            QueuePairResources resources,
            QueuePairQueues queues,
            OpenDevices devices,
            MemoryPool pool,
            LinkContext context,
            Link.Receiver receiver) {
        this.link = link;
        this.resources = resources;
        this.queues = queues;
        loop = context.loop();
        QueuePairConfig config = resources.config();
        QueuePair queuePair = queues.queuePair();
        queuePairNumber = queuePair.number();
        owner = queues.poller().nextOwner();
        load = new SendLoad(loop, config.idleRelease(), devices.quota()::isShort, link::tryShrink);
        receiveRing = new ReceiveRing(queuePair, owner, config, resources.floor(), resources.receiveBlock());
        sends = new SendQueue(queuePair, owner, config, context.counters());
        sendRing = new SendRing(
                queuePair, sends, receiveRing, config, resources.floor(), resources.sendBlock(), load, pool);
        packets = new PacketReader(receiveRing, sendRing, config, pool, receiver);
        lossProbe = new TailLossProbe(loop, config, sends, link::probe);
        deviceCalls = devices.newCalls(loop, link::fail);
        blockCalls = devices.newCalls(loop, link::fail);
        access = resources.newRemoteAccess(link, context, queues, sends, devices.quota(), pool, deviceCalls);
        linger = new Linger(loop, sendRing, sends, access, link::abort);
    }

    /** From now on the link gets its completions and its device's events. */
    void attach() {
        resources.receiveBlock().attach(blockCalls, resources::retain, link::onProgress);
        resources.sendBlock().attach(blockCalls, resources::retain, link::onProgress);
        queues.poller().attach(link);
        isPolled = true;
        resources.device().attach(queuePairNumber, link);
    }

    void stopPolling() {
        if (isPolled) {
            isPolled = false;
            queues.poller().detach(link);
        }
    }

    /** Whether the card is using no memory but the link's own. */
    boolean mayLinger() {
        return !sends.hasJobs() && !deviceCalls.isBusy();
    }

    void startLingering() {
        load.stop();
        sendRing.shut();
        releaseMemory(false);
        RdmaLoopContext.of(loop).lingering().add(link);
        linger.start();
    }

    void endLingering() {
        RdmaLoopContext.of(loop).lingering().remove(link);
    }

    /** Follows {@link #endLingering()}, or else {@link #releaseMemory}. */
    void free() {
        sendRing.shut();
        linger.stop();
        lossProbe.stop();
        load.stop();
        blockCalls.cancel();
        packets.dropPieces();
        sendRing.freeSmall();
        stopPolling();
        resources.device().detach(queuePairNumber, link);
        resources.release();
    }

    /** A queue pair that can reach only the link's own memory needs no hurry, and may still be in a worker's call. */
    void releaseMemory(boolean aborting) {
        boolean reachable = sends.hasJobs() || access.isExposing();
        deviceCalls.cancel();
        RefCountedScope keys =
                reachable ? new RefCountedScope() : resources.device().newScope();
        keys.keep(resources.scope());
        access.handOver(keys);
        if (!reachable) {
            keys.release();
            return;
        }
        if (aborting) {
            keys.onRelease(queues.destroy());
        }
        release = new LinkRelease(loop, keys::release);
        release.start(resources.device().workers());
    }

    /** As {@link Link#whenReleased}. */
    void whenReleased(Runnable then) {
        if (release == null) {
            then.run();
        } else {
            release.whenFinished(then);
        }
    }
}
