package io.farwire.internal.transport.rdma.link;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.Transport;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.SendHistory;
import io.farwire.internal.transport.rdma.datapath.Packet;
import io.farwire.internal.transport.rdma.datapath.PacketReader;
import io.farwire.internal.transport.rdma.datapath.ReceiveRing;
import io.farwire.internal.transport.rdma.datapath.SendQueue;
import io.farwire.internal.transport.rdma.datapath.SendRing;
import io.farwire.internal.transport.rdma.datapath.WorkId;
import io.farwire.internal.transport.rdma.device.CompletionStatus;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.rma.LinkState;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/** A link on one queue pair, however that was connected. */
public final class RdmaLink implements Link, LinkState {
    private enum State {
        /** Receives are posted, but the peer's limits are not known. What arrives is kept for later. */
        CONNECTING,
        OPEN,
        /** Closed, and sending what was flushed. */
        LINGERING,
        DESTROYED
    }

    private record Early(int buffer, int bytes) {}

    private final QueuePairResources resources;
    private final QueuePairQueues queues;
    private final LinkParts parts;
    private final EventLoop loop;
    private final Counters counters;
    private final ReceiveRing receiveRing;
    private final SendQueue sends;
    private final SendRing sendRing;
    private final PacketReader packets;
    private final LinkFailure failure;
    private final CoalescingTask ending;
    private final DeferredTask flushAndRepost = DeferredTask.of(this::flushAndRepost);
    private final List<Early> early = new ArrayList<>();

    private Runnable onEarlyPacket = () -> {};
    private State state = State.CONNECTING;
    private boolean maySend;
    private boolean ignoresPackets;
    private boolean wantsSpace;
    private boolean broken;
    private boolean reported;
    private boolean closedByPeer;
    private long progress;

    RdmaLink(
            QueuePairResources resources,
            QueuePairQueues queues,
            OpenDevices devices,
            MemoryPool pool,
            LinkContext context,
            Receiver receiver) {
        this.resources = resources;
        this.queues = queues;
        loop = context.loop();
        counters = context.counters();
        ending = new CoalescingTask(loop, this::end);
        failure = new LinkFailure(resources.device(), resources.config().isIwarp(), ending::raise);
        parts = new LinkParts(this, resources, queues, devices, pool, context, receiver);
        receiveRing = parts.receiveRing;
        sends = parts.sends;
        sendRing = parts.sendRing;
        packets = parts.packets;
        parts.attach();
    }

    /** The bits by which its work ids name it. */
    long owner() {
        return parts.owner;
    }

    public QueuePair queuePair() {
        return queues.queuePair();
    }

    public QueuePairResources resources() {
        return resources;
    }

    /** Data can come before the connection manager's last message, and then proves the connection by itself. */
    public void onEarlyPacket(Runnable action) {
        onEarlyPacket = action;
        if (!early.isEmpty()) {
            action.run();
        }
    }

    /**
     * Opens the link. Claims work from here on, and frames are delivered from {@link #deliverEarly()} on.
     *
     * @param mustHearFirst whether nothing may be sent before the peer's first packet, as on iWARP's passive side
     */
    public void start(int peerBufferBytes, int peerCredits, boolean mustHearFirst) {
        sendRing.start(peerBufferBytes, peerCredits);
        maySend = !mustHearFirst && !broken;
    }

    public void deliverEarly() {
        if (state != State.CONNECTING) {
            return;
        }
        state = State.OPEN;
        try {
            early.forEach(packet -> onPacket(packet.buffer, packet.bytes));
            early.clear();
            onProgress();
        } catch (RuntimeException | Error thrown) {
            abandon(thrown);
        }
        if (broken) {
            ending.raise();
        }
    }

    @Override
    public Transport transport() {
        return Transport.RDMA;
    }

    @Override
    public void deliverTo(Receiver receiver) {
        packets.deliverTo(receiver);
    }

    @Override
    public int maxFrameBytes() {
        return sendRing.maxFrameBytes();
    }

    @Override
    public long claim(int length) {
        long offset = sendRing.tryClaim(length);
        return offset != NO_SPACE ? offset : claimInNewPacket(length);
    }

    @Override
    public int maxImmediateBytes() {
        return sendRing.maxImmediateBytes();
    }

    @Override
    public long claimImmediate(int length) {
        flush();
        long offset = sendRing.canStageWhole(length) ? claim(length) : NO_SPACE;
        if (offset != NO_SPACE && maySendNow() && sendRing.canStageWhole(length)) {
            return offset;
        }
        wantsSpace = true;
        sendRing.onRefusedImmediate(length);
        return NO_SPACE;
    }

    private long claimInNewPacket(int length) {
        if (!isUsable()) {
            return NO_SPACE;
        }
        long offset = openPacket(length);
        if (offset == NO_SPACE || sendRing.isFillingUp()) {
            pump();
            // Sending may have made space, or closed the new packet again.
            offset = !broken ? openPacket(length) : NO_SPACE;
            wantsSpace |= offset == NO_SPACE;
        }
        return offset;
    }

    /** A quiet link takes its ring from the pool for this. */
    private long openPacket(int length) {
        try {
            return sendRing.claimInNewPacket(length);
        } catch (OutOfMemoryError thrown) {
            failOnCall(thrown);
            return NO_SPACE;
        }
    }

    @Override
    public MemorySegment claimed() {
        return sendRing.memory();
    }

    @Override
    public void commit(int tag, int length) {
        sendRing.commit(tag, length);
    }

    @Override
    public FrameCursor cursor() {
        return sendRing.cursor();
    }

    @Override
    public void flush() {
        if (isUsable()) {
            sendRing.flush();
            pump();
        }
    }

    /** Sends everything that may go, in one call to the card. */
    private void pump() {
        if (!maySend) {
            return;
        }
        try {
            if (state == State.LINGERING) {
                parts.linger.stage();
            } else {
                sendRing.stage();
            }
            sends.post();
            parts.lossProbe.onPost();
        } catch (DeviceException | OutOfMemoryError thrown) {
            failOnCall(thrown);
        }
    }

    /** At the end of an iteration: after the layer above has had its chance to send something that carries the credit. */
    private void flushAndRepost() {
        pump();
        if (!maySend) {
            return;
        }
        try {
            if (receiveRing.isRepostDue()) {
                receiveRing.repost();
            }
            sendRing.releaseIfUnused();
        } catch (DeviceException | OutOfMemoryError thrown) {
            failOnCall(thrown);
        }
    }

    @Override
    public void pumpLater() {
        loop.defer(flushAndRepost);
    }

    @Override
    public void onProved() {
        parts.load.start();
    }

    boolean tryShrink() {
        boolean shrinks = sendRing.tryGiveBack();
        pumpLater();
        return shrinks;
    }

    void onCompletion(long id, int status, int bytes) {
        counters.add(Metric.COMPLETIONS, 1);
        if (status != CompletionStatus.SUCCESS) {
            halt(failure.recordCompletion(status));
        } else if (WorkId.kindOf(id) != WorkId.RECEIVE) {
            // On iWARP a SEND completes as it leaves, which says nothing about the peer.
            progress += !resources.config().isIwarp() || sends.hasJobs() ? 1 : 0;
            sends.completed(id);
            parts.lossProbe.onCompletion();
            onProgress();
        } else if (state != State.CONNECTING) {
            onPacket(WorkId.numberOf(id), bytes);
        } else {
            early.add(new Early(WorkId.numberOf(id), bytes));
            onEarlyPacket.run();
        }
    }

    private void onPacket(int buffer, int bytes) {
        if (ignoresPackets) {
            return;
        }
        long header = packets.admit(buffer, bytes);
        progress++;
        maySend = !broken;
        if (Packet.kind(header) != Packet.FAREWELL) {
            if (state == State.OPEN) {
                packets.deliver(buffer, bytes, header);
            }
            packets.finish(buffer, header);
        } else {
            closedByPeer = true;
            ignoresPackets = true;
            fail(RdmaFailures.peerLeft());
        }
        onProgress();
    }

    /** Credit, a slot or a registration has come: goes on with whatever waited for it. */
    @Override
    public void onProgress() {
        if (state == State.LINGERING) {
            pump();
            if (hasLingeredEnough()) {
                ending.raise();
            }
            return;
        }
        if (sendRing.hasWaiting() || receiveRing.isCreditUrgent()) {
            pump();
        }
        if (wantsSpace && state == State.OPEN && !broken) {
            wantsSpace = false;
            parts.access.resume();
            packets.receiver().onSpace();
        }
        if (receiveRing.isRepostDue() || receiveRing.isCreditDue() || !parts.load.isBusy()) {
            pumpLater();
        }
    }

    /** Sends something that the peer's software never sees, and returns true, if that has yet to send a packet. */
    public boolean probeIfUnanswered() {
        if (receiveRing.hasHeard() || !maySendNow() || !sends.hasSlotsForJobs(1)) {
            return false;
        }
        parts.access.stageEmptyWrite(false);
        pump();
        return true;
    }

    @Override
    public void probe() {
        if (maySend && !sends.isFull()) {
            parts.access.stageEmptyWrite(true);
            pump();
        }
    }

    @Override
    public void awaitSpace() {
        wantsSpace = true;
    }

    @Override
    public boolean maySendNow() {
        return maySend && isUsable();
    }

    @Override
    public boolean isUsable() {
        return !broken && (state == State.OPEN || state == State.CONNECTING);
    }

    @Override
    public void drainReceived() {
        if (state == State.OPEN || state == State.CONNECTING) {
            queues.poller().drain();
        }
    }

    @Override
    public RemoteAccess directAccess() {
        return parts.access;
    }

    @Override
    public Map<String, Long> portCounters() {
        return resources.device().portCounters(resources.port());
    }

    @Override
    public void failOnCall(Throwable thrown) {
        halt(failure.recordCall(thrown));
    }

    @Override
    public boolean wasClosedByPeer() {
        return closedByPeer;
    }

    @Override
    public String device() {
        return resources.device().name();
    }

    @Override
    public SendHistory history() {
        return sendRing;
    }

    @Override
    public long progress() {
        return progress;
    }

    /** Breaks the link. The receiver is told later, after the frames that did arrive. */
    @Override
    public void fail(FarwireException cause) {
        failure.record(cause);
        halt(true);
    }

    private void halt(boolean isCertain) {
        boolean isFirstSign = !broken;
        broken = true;
        maySend = false;
        sendRing.shut();
        failure.announce(isCertain, isFirstSign, state == State.CONNECTING);
    }

    /** As {@link LinkFailure#consultBeforeGuessing}. */
    public void consultBeforeGuessing(Consumer<Runnable> finder) {
        failure.consultBeforeGuessing(finder, broken);
    }

    void failFromAnyThread(FarwireException thrown) {
        loop.submit(() -> fail(thrown));
    }

    /** Breaks the link in the middle of a packet, after which nothing more of the peer's may be delivered. */
    void abandon(Throwable thrown) {
        ignoresPackets = true;
        fail(RdmaFailures.of(thrown));
    }

    private void end() {
        drainReceived();
        if (state == State.LINGERING) {
            abort();
        } else if (state != State.DESTROYED && broken && !reported) {
            reported = true;
            ignoresPackets = true;
            parts.stopPolling();
            packets.receiver().onBroken(Objects.requireNonNull(failure.cause()));
        }
    }

    /** A healthy link {@linkplain Linger lingers}, if it may. */
    @Override
    public void close() {
        if (state == State.LINGERING || state == State.DESTROYED) {
            return;
        }
        pump();
        if (maySend && parts.mayLinger()) {
            state = State.LINGERING;
            parts.startLingering();
            pump();
        } else {
            abort();
        }
    }

    private boolean hasLingeredEnough() {
        return broken || parts.linger.isOver();
    }

    /** One step of lingering, for a loop that is no longer polled. */
    void lingerWithoutLoop() {
        queues.poller().drain();
        if (hasLingeredEnough() || resources.device().isGone()) {
            abort();
        }
    }

    @Override
    public void abort() {
        if (state == State.DESTROYED) {
            return;
        }
        if (state == State.LINGERING) {
            parts.endLingering();
        } else {
            parts.releaseMemory(true);
        }
        state = State.DESTROYED;
        maySend = false;
        parts.free();
    }

    @Override
    public void whenReleased(Runnable then) {
        parts.whenReleased(then);
    }
}
