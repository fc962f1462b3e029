package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.Transport;
import io.farwire.internal.card.CardException;
import io.farwire.internal.card.CompletionQueue;
import io.farwire.internal.card.QueuePair;
import io.farwire.internal.card.Status;
import io.farwire.internal.link.Cursor;
import io.farwire.internal.link.DirectAccess;
import io.farwire.internal.link.Link;
import io.farwire.internal.loop.Chore;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.loop.Signal;
import io.farwire.internal.loop.Timer;
import io.farwire.internal.stats.Counters;
import io.farwire.internal.wire.Protocol;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A link on one queue pair, however that was connected. */
final class RdmaLink implements Link {
    private static final Duration LINGER = Duration.ofSeconds(1);

    /** Makes the queue pair, and adds its closing to the rig. */
    interface Maker {
        QueuePair make(Rig rig, CompletionQueue completions);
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

    final long owner;
    final Rig rig;
    final QueuePair queuePair;

    private final EventLoop loop;
    private final SharedQueue queue;
    private final Counters counters;
    private final MemorySegment memory;
    private final int queuePairNumber;
    private final Inbox inbox;
    private final SendQueue sends;
    private final Outbox outbox;
    private final CardAccess access;
    private final Chore settle = Chore.of(this::settle);
    private final Signal ending;
    private final Timer lingerTimer;
    private final TailLossProbe lossProbe;
    private final List<Early> early = new ArrayList<>();

    private Receiver receiver;
    private Runnable onEarlyPacket = () -> {};
    private State state = State.CONNECTING;
    private boolean maySend;
    private boolean deaf;
    private boolean wantsRoom;
    private boolean saidFarewell;
    private boolean probed;
    private boolean reported;
    private boolean causeIsGuess;
    private @Nullable FarwireException cause;

    /** Takes over the rig, even if it throws. */
    static RdmaLink open(Rig rig, Maker maker, Receiver receiver) {
        try {
            return new RdmaLink(rig, maker, receiver);
        } catch (RuntimeException | Error failure) {
            rig.release();
            throw failure;
        }
    }

    private RdmaLink(Rig rig, Maker maker, Receiver receiver) {
        this.rig = rig;
        this.receiver = receiver;
        loop = rig.context.loop();
        counters = rig.context.counters();
        memory = rig.memory;
        Holds afterQueuePair = new Holds();
        queue = Station.of(loop).reserve(rig.card, rig.sizes.completionEntries(), rig.holds);
        // Windows and exposures end after the queue pair, and before their domain.
        rig.holds.atEnd(afterQueuePair::release);
        queuePair = maker.make(rig, queue.completions);
        queuePairNumber = queuePair.number();
        owner = queue.nextOwner();
        inbox = new Inbox(rig, queuePair, owner);
        sends = new SendQueue(rig, queuePair, owner);
        outbox = new Outbox(rig, sends, inbox);
        ending = new Signal(loop, this::end);
        lingerTimer = new Timer(loop, this::destroy);
        lossProbe = new TailLossProbe(rig, sends, this::probeForLoss);
        access = new CardAccess(this, rig, sends, afterQueuePair);
        afterQueuePair.atEnd(access::close);
        queue.seat(this);
        rig.card.enrol(queuePairNumber, this);
    }

    /** Data can come before the connection manager's last message, and then proves the connection by itself. */
    void onEarlyPacket(Runnable action) {
        onEarlyPacket = action;
    }

    /**
     * Opens the link. Claims work from here on, and frames are delivered from {@link #deliverEarly()} on.
     *
     * @param mustHearFirst whether nothing may be sent before the peer's first packet, as on iWARP's passive side
     */
    void start(int peerBufferBytes, int peerCredits, boolean mustHearFirst) {
        outbox.start(peerBufferBytes, peerCredits);
        maySend = !mustHearFirst && cause == null;
    }

    void deliverEarly() {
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
        return outbox.maxFrameBytes();
    }

    @Override
    public long claim(int length) {
        long offset = outbox.tryClaim(length);
        return offset != NO_ROOM ? offset : claimInNewPacket(length);
    }

    @Override
    public long claimImmediate(int length) {
        flush();
        long offset = outbox.canStageNow() ? claim(length) : NO_ROOM;
        boolean immediate = offset != NO_ROOM && maySendNow() && outbox.canStageNow();
        wantsRoom |= !immediate;
        return immediate ? offset : NO_ROOM;
    }

    private long claimInNewPacket(int length) {
        if (!isUsable()) {
            return NO_ROOM;
        }
        long offset = outbox.claimInNewPacket(length);
        if (offset == NO_ROOM || outbox.isFillingUp()) {
            pump();
            // Sending may have made room, or closed the new packet again.
            offset = cause == null ? outbox.claimInNewPacket(length) : NO_ROOM;
            wantsRoom |= offset == NO_ROOM;
        }
        return offset;
    }

    @Override
    public MemorySegment claimed() {
        return memory;
    }

    @Override
    public void commit(int tag, int length) {
        outbox.commit(tag, length);
    }

    @Override
    public Cursor cursor() {
        return outbox.cursor();
    }

    @Override
    public void flush() {
        if (isUsable()) {
            outbox.flush();
            pump();
        }
    }

    /** Sends everything that may go, in one call to the card. */
    private void pump() {
        if (!maySend) {
            return;
        }
        try {
            if (!saidFarewell) {
                outbox.stage();
            }
            if (state == State.LINGERING) {
                stageLastRequests();
            }
            sends.post();
            lossProbe.onPost();
        } catch (CardException | OutOfMemoryError failure) {
            failOnCall(failure);
        }
    }

    /** At the end of a turn: after the layer above has had its chance to send something that carries the credit. */
    private void settle() {
        pump();
        if (maySend && inbox.isRepostDue()) {
            try {
                inbox.repost();
            } catch (CardException | OutOfMemoryError failure) {
                failOnCall(failure);
            }
        }
    }

    void pumpAtEndOfTurn() {
        loop.atEndOfTurn(settle);
    }

    void onCompletion(long id, int status, int bytes) {
        counters.add(Metric.COMPLETIONS, 1);
        if (status != Status.SUCCESS) {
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
        if (deaf) {
            return;
        }
        Protocol.check(bytes >= Packet.HEADER_BYTES && bytes % Long.BYTES == 0, "a packet of an impossible size");
        long offset = inbox.offsetOf(buffer);
        long header = memory.get(Wire.LONG, offset);
        inbox.admit(header);
        outbox.refill(header);
        maySend = cause == null;
        if (Packet.kind(header) == Packet.FRAMES) {
            if (state == State.OPEN) {
                deliver(offset + Packet.HEADER_BYTES, offset + bytes);
            }
            inbox.spendCredit();
        } else if (inbox.admitBare(header, bytes)) {
            deaf = true;
            fail(Failures.peerLeft());
        }
        onProgress();
    }

    private void deliver(long first, long end) {
        for (long offset = first; offset < end; ) {
            long header = memory.get(Wire.LONG, offset);
            int tag = Wire.tag(header);
            int length = Wire.length(header);
            Protocol.check(length >= 0 && length <= end - offset - Wire.HEADER_BYTES, "a frame longer than its packet");
            Protocol.check(tag != 0 && (tag & 0xFF) < Wire.FIRST_LINK_TYPE, "a frame with a tag that none may have");
            receiver.onFrame(tag, memory, offset + Wire.HEADER_BYTES, length);
            offset += Wire.footprint(length);
        }
    }

    /** Credit, a slot or a registration has come: goes on with whatever waited for it. */
    void onProgress() {
        if (state == State.LINGERING) {
            pump();
            if (hasLingeredEnough()) {
                ending.raise();
            }
            return;
        }
        if (outbox.hasWaiting() || inbox.isCreditUrgent()) {
            pump();
        }
        if (wantsRoom && state == State.OPEN && cause == null) {
            wantsRoom = false;
            access.resume();
            receiver.onRoom();
        }
        if (inbox.isRepostDue() || inbox.isCreditDue()) {
            pumpAtEndOfTurn();
        }
    }

    /** Sends something that the peer's software never sees, and returns true, if that has yet to send a packet. */
    boolean knockIfUnanswered() {
        if (inbox.hasHeard() || !maySendNow() || !sends.hasSlotsForJobs(1)) {
            return false;
        }
        access.knock(false);
        pump();
        return true;
    }

    private void probeForLoss() {
        if (maySend && !sends.isFull()) {
            access.knock(true);
            pump();
        }
    }

    /** Asks for {@link Receiver#onRoom} at the next progress. */
    void awaitRoom() {
        wantsRoom = true;
    }

    boolean maySendNow() {
        return maySend && isUsable();
    }

    boolean isUsable() {
        return cause == null && (state == State.OPEN || state == State.CONNECTING);
    }

    @Override
    public void salvage() {
        if (state == State.OPEN || state == State.CONNECTING) {
            queue.drain();
        }
    }

    @Override
    public DirectAccess directAccess() {
        return access;
    }

    @Override
    public Map<String, Long> portCounters() {
        return rig.plant.portCounters(rig.card.card.name(), rig.port);
    }

    private void onError(int status) {
        if (status != Status.FLUSHED) {
            fail(Failures.ofCompletion(rig.card.card.name(), status));
        } else if (cause == null) {
            // A flush is only the echo of something else, on iWARP most often a disconnect. An event may tell more.
            rig.card.drainEvents();
            guess(rig.isIwarp ? Failures.peerLeft() : Failures.ofCompletion(rig.card.card.name(), status));
        }
    }

    /** A call to the card threw, which on some is merely the first sign of a disconnect. */
    void failOnCall(Throwable failure) {
        if (Failures.isShortage(failure)) {
            fail(Failures.of(failure));
        } else {
            rig.card.drainEvents();
            guess(Failures.ofCall(failure));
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
    void fail(FarwireException failure) {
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
        deaf = true;
        fail(Failures.of(failure));
    }

    private void halt(FarwireException failure) {
        cause = failure;
        maySend = false;
        outbox.shut();
    }

    private void end() {
        salvage();
        if (state == State.LINGERING) {
            destroy();
        } else if (state != State.DESTROYED && cause != null && !reported) {
            reported = true;
            deaf = true;
            queue.unseat(this);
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
        outbox.shut();
        access.close();
        Station.of(loop).lingering().add(this);
        lingerTimer.start(LINGER);
        pump();
    }

    private void stageLastRequests() {
        saidFarewell = saidFarewell || outbox.stageFarewell();
        if (saidFarewell && !probed && sends.hasSlot()) {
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
        if (hasLingeredEnough() || rig.card.isGone()) {
            destroy();
        }
    }

    void destroy() {
        if (state == State.DESTROYED) {
            return;
        }
        if (state == State.LINGERING) {
            Station.of(loop).lingering().remove(this);
        }
        state = State.DESTROYED;
        maySend = false;
        outbox.shut();
        lingerTimer.cancel();
        lossProbe.stop();
        if (!reported) {
            queue.unseat(this);
        }
        rig.card.dismiss(queuePairNumber, this);
        rig.release();
    }
}
