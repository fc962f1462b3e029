package io.farwire.internal.transport.rdma.link;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.Transport;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.transport.rdma.datapath.Packet;
import io.farwire.internal.transport.rdma.datapath.QueuePairConfig;
import io.farwire.internal.transport.rdma.datapath.ReceiveRing;
import io.farwire.internal.transport.rdma.datapath.SendQueue;
import io.farwire.internal.transport.rdma.datapath.SendRing;
import io.farwire.internal.transport.rdma.datapath.TailLossProbe;
import io.farwire.internal.transport.rdma.datapath.WorkId;
import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.CompletionStatus;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.device.RdmaFailures;
import io.farwire.internal.transport.rdma.rma.LinkState;
import io.farwire.internal.transport.rdma.rma.RdmaRemoteAccess;
import io.farwire.internal.transport.rdma.route.RetryPolicy;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A link on one queue pair, however that was connected. */
public final class RdmaLink implements Link, LinkState {
    private static final Duration LINGER = Duration.ofSeconds(1);

    /** Makes the queue pair, and adds its closing to the scope. */
    public interface Maker {
        QueuePair make(
                ProtectionDomain domain, CompletionQueue completions, QueuePair.Shape shape, RefCountedScope scope);
    }

    private enum State {
        /** Receives are posted, but the peer's limits are not known. What arrives is kept for later. */
        CONNECTING,
        OPEN,
        /** Closed, and sending what was flushed. */
        LINGERING,
        DESTROYED
    }

    private record Early(int buffer, int bytes) {}

    private final long owner;
    private final RefCountedScope scope;
    private final OpenDevice device;
    private final int port;
    private final QueuePairConfig config;
    private final RetryPolicy retry;
    private final QueuePair queuePair;

    private final EventLoop loop;
    private final CompletionPoller queue;
    private final Counters counters;
    private final MemorySegment memory;
    private final int queuePairNumber;
    private final ReceiveRing receiveRing;
    private final SendQueue sends;
    private final SendRing sendRing;

    /** Windows and registrations end after the queue pair, and before their domain. */
    private final RefCountedScope afterQueuePair = new RefCountedScope();

    private final DeferredTask settle = DeferredTask.of(this::settle);
    private final CoalescingTask ending;
    private final Timer lingerTimer;
    private final TailLossProbe lossProbe;
    private final List<Early> early = new ArrayList<>();

    @SuppressWarnings("NullAway.Init") // By open.
    private RdmaRemoteAccess access;

    private Receiver receiver;
    private Runnable onEarlyPacket = () -> {};
    private State state = State.CONNECTING;
    private boolean maySend;
    private boolean ignoresPackets;
    private boolean wantsSpace;
    private boolean sentLastPacket;
    private boolean probed;
    private boolean reported;
    private boolean causeIsGuess;
    private @Nullable FarwireException cause;

    /** Takes over the resources, even if it throws. */
    static RdmaLink open(
            QueuePairResources resources, OpenDevices devices, LinkContext context, Maker maker, Receiver receiver) {
        try {
            RdmaLink link = new RdmaLink(resources, context, maker, receiver);
            link.attach(resources, devices);
            return link;
        } catch (RuntimeException | Error failure) {
            resources.release();
            throw failure;
        }
    }

    private RdmaLink(QueuePairResources resources, LinkContext context, Maker maker, Receiver receiver) {
        this.receiver = receiver;
        scope = resources.scope();
        device = resources.device();
        port = resources.port();
        config = resources.config();
        retry = resources.retry();
        memory = resources.memory();
        loop = context.loop();
        counters = context.counters();
        queue = RdmaLoopContext.of(loop).reserve(device, config.completionEntries(), scope);
        scope.onRelease(afterQueuePair::release);
        queuePair = maker.make(resources.registrations().domain(), queue.completionQueue(), config.shape(), scope);
        queuePairNumber = queuePair.number();
        owner = queue.nextOwner();
        int localKey = resources.region().localKey();
        receiveRing = new ReceiveRing(queuePair, owner, config, memory.address(), localKey);
        sends = new SendQueue(queuePair, owner, config, counters);
        sendRing = new SendRing(queuePair, sends, receiveRing, config, memory, localKey);
        ending = new CoalescingTask(loop, this::end);
        lingerTimer = new Timer(loop, this::destroy);
        lossProbe = new TailLossProbe(loop, config, sends, this::probeForLoss);
    }

    private void attach(QueuePairResources resources, OpenDevices devices) {
        access = resources.newRemoteAccess(this, loop, queuePair, sends, devices, afterQueuePair);
        afterQueuePair.onRelease(access::close);
        queue.attach(this);
        device.attach(queuePairNumber, this);
    }

    /** The bits by which its work ids name it. */
    long owner() {
        return owner;
    }

    public QueuePair queuePair() {
        return queuePair;
    }

    public QueuePairConfig config() {
        return config;
    }

    public RetryPolicy retry() {
        return retry;
    }

    /** A reference to the queue pair, for a worker that is to use it. */
    public RefCountedScope retain() {
        scope.retain();
        return scope;
    }

    /** The connection manager says that the device has gone. Returns its name. */
    public String loseDevice() {
        device.lose();
        return device.name();
    }

    /** Data can come before the connection manager's last message, and then proves the connection by itself. */
    public void onEarlyPacket(Runnable action) {
        onEarlyPacket = action;
    }

    /**
     * Opens the link. Claims work from here on, and frames are delivered from {@link #deliverEarly()} on.
     *
     * @param mustHearFirst whether nothing may be sent before the peer's first packet, as on iWARP's passive side
     */
    public void start(int peerBufferBytes, int peerCredits, boolean mustHearFirst) {
        sendRing.start(peerBufferBytes, peerCredits);
        maySend = !mustHearFirst && cause == null;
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
        } catch (RuntimeException | Error failure) {
            abandon(failure);
        }
        if (cause != null) {
            ending.raise();
        }
    }

    @Override
    public Transport transport() {
        return Transport.RDMA;
    }

    @Override
    public void deliverTo(Receiver receiver) {
        this.receiver = receiver;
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
    public long claimImmediate(int length) {
        flush();
        long offset = sendRing.canStageNow() ? claim(length) : NO_SPACE;
        boolean immediate = offset != NO_SPACE && maySendNow() && sendRing.canStageNow();
        wantsSpace |= !immediate;
        return immediate ? offset : NO_SPACE;
    }

    private long claimInNewPacket(int length) {
        if (!isUsable()) {
            return NO_SPACE;
        }
        long offset = sendRing.claimInNewPacket(length);
        if (offset == NO_SPACE || sendRing.isFillingUp()) {
            pump();
            // Sending may have made room, or closed the new packet again.
            offset = cause == null ? sendRing.claimInNewPacket(length) : NO_SPACE;
            wantsSpace |= offset == NO_SPACE;
        }
        return offset;
    }

    @Override
    public MemorySegment claimed() {
        return memory;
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
            if (!sentLastPacket) {
                sendRing.stage();
            }
            if (state == State.LINGERING) {
                stageLastRequests();
            }
            sends.post();
            lossProbe.onPost();
        } catch (DeviceException | OutOfMemoryError failure) {
            failOnCall(failure);
        }
    }

    /** At the end of a turn: after the layer above has had its chance to send something that carries the credit. */
    private void settle() {
        pump();
        if (maySend && receiveRing.isRepostDue()) {
            try {
                receiveRing.repost();
            } catch (DeviceException | OutOfMemoryError failure) {
                failOnCall(failure);
            }
        }
    }

    @Override
    public void pumpLater() {
        loop.defer(settle);
    }

    void onCompletion(long id, int status, int bytes) {
        counters.add(Metric.COMPLETIONS, 1);
        if (status != CompletionStatus.SUCCESS) {
            onError(status);
        } else if (WorkId.kindOf(id) != WorkId.RECEIVE) {
            sends.completed(id);
            lossProbe.onCompletion();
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
        Protocol.check(bytes >= Packet.HEADER_BYTES && bytes % Long.BYTES == 0, "a packet of an impossible size");
        long offset = receiveRing.offsetOf(buffer);
        long header = memory.get(Wire.LONG, offset);
        receiveRing.admit(header);
        sendRing.refill(header);
        maySend = cause == null;
        if (Packet.kind(header) == Packet.FRAMES) {
            if (state == State.OPEN) {
                deliver(offset + Packet.HEADER_BYTES, offset + bytes);
            }
            receiveRing.spendCredit();
        } else if (receiveRing.admitBare(header, bytes)) {
            ignoresPackets = true;
            fail(RdmaFailures.peerLeft());
        }
        onProgress();
    }

    private void deliver(long first, long end) {
        for (long offset = first; offset < end; ) {
            long header = Packet.frameHeader(memory, offset, end);
            receiver.onFrame(Wire.tag(header), memory, offset + Wire.HEADER_BYTES, Wire.length(header));
            offset += Wire.footprint(Wire.length(header));
        }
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
        if (wantsSpace && state == State.OPEN && cause == null) {
            wantsSpace = false;
            access.resume();
            receiver.onSpace();
        }
        if (receiveRing.isRepostDue() || receiveRing.isCreditDue()) {
            pumpLater();
        }
    }

    /** Sends something that the peer's software never sees, and returns true, if that has yet to send a packet. */
    public boolean probeIfUnanswered() {
        if (receiveRing.hasHeard() || !maySendNow() || !sends.hasSlotsForJobs(1)) {
            return false;
        }
        access.stageEmptyWrite(false);
        pump();
        return true;
    }

    private void probeForLoss() {
        if (maySend && !sends.isFull()) {
            access.stageEmptyWrite(true);
            pump();
        }
    }

    /** Asks for {@link Receiver#onSpace} at the next progress. */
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
        return cause == null && (state == State.OPEN || state == State.CONNECTING);
    }

    @Override
    public void drainReceived() {
        if (state == State.OPEN || state == State.CONNECTING) {
            queue.drain();
        }
    }

    @Override
    public RemoteAccess directAccess() {
        return access;
    }

    @Override
    public Map<String, Long> portCounters() {
        return device.portCounters(port);
    }

    private void onError(int status) {
        if (status != CompletionStatus.FLUSHED) {
            fail(RdmaFailures.ofCompletion(device.name(), status));
        } else if (cause == null) {
            // A flush is only the echo of something else, on iWARP most often a disconnect. An event may tell more.
            device.drainEvents();
            guess(config.isIwarp() ? RdmaFailures.peerLeft() : RdmaFailures.ofCompletion(device.name(), status));
        }
    }

    /** A call to the card threw, which on some is merely the first sign of a disconnect. */
    @Override
    public void failOnCall(Throwable failure) {
        if (RdmaFailures.isShortage(failure)) {
            fail(RdmaFailures.of(failure));
        } else {
            device.drainEvents();
            guess(RdmaFailures.ofCall(failure));
        }
    }

    /** Breaks the link with a cause that a better one may still replace. */
    private void guess(FarwireException likely) {
        if (cause == null) {
            halt(likely);
            causeIsGuess = true;
            if (state != State.CONNECTING) {
                ending.raise();
            }
        }
    }

    /** Breaks the link. The receiver is told later, after the frames that did arrive. */
    @Override
    public void fail(FarwireException failure) {
        if (cause == null || causeIsGuess) {
            halt(failure);
            causeIsGuess = false;
        }
        ending.raise();
    }

    void failFromAnyThread(FarwireException failure) {
        loop.submit(() -> fail(failure));
    }

    /** Breaks the link in the middle of a packet, after which nothing more of the peer's may be delivered. */
    void abandon(Throwable failure) {
        ignoresPackets = true;
        fail(RdmaFailures.of(failure));
    }

    private void halt(FarwireException failure) {
        cause = failure;
        maySend = false;
        sendRing.shut();
    }

    private void end() {
        drainReceived();
        if (state == State.LINGERING) {
            destroy();
        } else if (state != State.DESTROYED && cause != null && !reported) {
            reported = true;
            ignoresPackets = true;
            queue.detach(this);
            receiver.onBroken(cause);
        }
    }

    /**
     * Destroying a queue pair drops what it has not sent, and a refusal or the end of a close is typically just that.
     * So a healthy link lingers, briefly and unseen, provided that the card is using no memory but the link's own.
     */
    @Override
    public void close() {
        if (state == State.LINGERING || state == State.DESTROYED) {
            return;
        }
        pump();
        if (!maySend || sends.hasJobs() || access.isBusy()) {
            destroy();
            return;
        }
        state = State.LINGERING;
        sendRing.shut();
        access.close();
        RdmaLoopContext.of(loop).lingering().add(this);
        lingerTimer.start(LINGER);
        pump();
    }

    private void stageLastRequests() {
        sentLastPacket = sentLastPacket || sendRing.stageFarewell();
        if (sentLastPacket && !probed && sends.hasSlot()) {
            probed = true;
            access.provePlacement();
        }
    }

    private boolean hasLingeredEnough() {
        return cause != null || (probed && sends.isIdle());
    }

    /** One step of lingering, for a loop that no longer turns. */
    void lingerWithoutLoop() {
        queue.drain();
        if (hasLingeredEnough() || device.isGone()) {
            destroy();
        }
    }

    void destroy() {
        if (state == State.DESTROYED) {
            return;
        }
        if (state == State.LINGERING) {
            RdmaLoopContext.of(loop).lingering().remove(this);
        }
        state = State.DESTROYED;
        maySend = false;
        sendRing.shut();
        lingerTimer.cancel();
        lossProbe.stop();
        if (!reported) {
            queue.detach(this);
        }
        device.detach(queuePairNumber, this);
        scope.release();
    }
}
