package io.farwire.internal.lane;

import io.farwire.Metric;
import io.farwire.internal.lane.bulk.OfferFetcher;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.lane.flow.ReceiveWindow;
import io.farwire.internal.runtime.concurrent.StallWatch;
import io.farwire.internal.runtime.config.LaneSettings;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.FrameQueue;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The receiving end of a lane. Items reach the sink in order, whichever path their bytes took.
 *
 * <p>The link never waits for the application. What cannot be delivered yet goes to a backlog, which the lane's
 * window bounds: credit goes back only for what has left it.
 */
public final class ReceiveLane {
    /** Where a lane's items go. */
    public interface Sink {
        /** Whether it takes a payload of this kind now. Once that may have changed, the connection is pumped. */
        boolean isReady(int kind);

        void deliver(int kind, long id, Payload payload);

        /** Whether a payload would reach the application, rather than a queue that it is not reading. */
        default boolean isWanted() {
            return true;
        }

        /** The peer's last item has arrived, though it may have to wait behind others. */
        default void onPeerEndReceived() {}

        /** Where a large payload should go, or null for pooled memory. */
        default @Nullable BufferHandle destination(long length) {
            return null;
        }
    }

    /** Takes the items that have no payload, each in its place among the others. */
    public interface MarkerListener {
        void onMarker(int kind, long id, Fields rest);
    }

    private final ConnectionScheduler scheduler;
    private final StallWatch stalls;
    private final Counters counters;
    private final int lane;
    private final PayloadDelivery delivery;
    private final PayloadAssembler assembler;
    private final MemoryBudget budget;
    private final FrameQueue backlog;
    private final Fields fields = new Fields();
    private final ReceiveWindow window;
    private final long maxMessage;
    private final int largeMessage;

    @SuppressWarnings("NullAway.Init") // By deliverTo, before the first frame.
    private Sink sink;

    @SuppressWarnings("NullAway.Init")
    private MarkerListener markers;

    /** The longest whole frame that needs no further check, or -1 while anything is ahead of it. */
    private int fastPathBytes = -1;

    private boolean ended;
    private boolean deliveredSinceReport;

    private boolean yielding;

    public ReceiveLane(
            int lane,
            ReceiveWindow window,
            LaneSettings settings,
            PayloadDelivery delivery,
            OfferFetcher fetcher,
            ControlFrameWriter control,
            ConnectionScheduler scheduler,
            EventLoop loop,
            MemoryPool pool,
            Counters counters) {
        this.lane = lane;
        this.window = window;
        this.delivery = delivery;
        this.scheduler = scheduler;
        this.stalls = loop.stalls;
        this.counters = counters;
        this.backlog = new FrameQueue(pool);
        this.budget = pool.budget();
        this.assembler = new PayloadAssembler(
                Frames.isReplyLane(lane),
                window.least(),
                settings,
                delivery,
                fetcher,
                control,
                scheduler,
                pool,
                counters,
                this::startYielding);
        this.maxMessage = settings.maxMessage();
        this.largeMessage = settings.largeMessage();
    }

    /** Called once, before the first frame. */
    public void deliverTo(Sink payloads, MarkerListener listener) {
        sink = payloads;
        assembler.deliverTo(payloads);
        markers = listener;
    }

    /** Its number on the wire. */
    public int number() {
        return lane;
    }

    public ReceiveWindow window() {
        return window;
    }

    /** Sets what its messages give as their lane. */
    public void name(String name) {
        delivery.name(name);
    }

    /** The fast path, for a whole payload. If it returns false, the frame goes to {@link #onFrame}. */
    public boolean tryDeliver(int kind, MemorySegment memory, long offset, int length) {
        int idBytes = Frames.idBytes(kind);
        if (length > fastPathBytes || length < idBytes || !sink.isReady(kind)) {
            return false;
        }
        window.arrive(length);
        long id = idBytes == 0 ? IdAllocator.NONE : memory.get(Wire.LONG, offset);
        delivery.inPlace(sink, kind, id, memory, offset + idBytes, length - idBytes);
        consume(length);
        yieldIfSlow();
        return true;
    }

    /** Behind slow callbacks, heartbeats and credit would wait too. So the rest of the iteration's frames go to the backlog. */
    private void yieldIfSlow() {
        if (stalls.takeOverrun()) {
            startYielding();
        }
    }

    private void startYielding() {
        yielding = true;
        fastPathBytes = -1;
        scheduler.pumpSoon();
    }

    /** Credit is returned after a quarter of the window, so the peer always has credit for a frame of half of it. */
    private void updateFastPath() {
        boolean clear =
                backlog.isEmpty() && assembler.waitingCount() == 0 && !assembler.isAssembling() && !ended && !yielding;
        fastPathBytes = clear ? (int) Math.min(Math.min(maxMessage, largeMessage), window.least() / 2) : -1;
    }

    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        window.arriveChecked(length);
        if (yielding || !backlog.isEmpty() || !take(tag, memory, offset, length)) {
            backlog.add(tag, memory, offset, length);
            scheduler.pumpSoon();
            if (Frames.kind(tag) == Frames.END) {
                sink.onPeerEndReceived();
            }
        } else {
            yieldIfSlow();
        }
        updateFastPath();
    }

    /** Delivers what has been waiting, for one iteration. Returns whether it stopped only to let other work run. */
    public boolean pump() {
        if (yielding) {
            yielding = false;
            updateFastPath();
        }
        assembler.beginPump();
        long pause = window.consumed() + ConnectionScheduler.QUANTUM_BYTES;
        while (scheduler.isOpen() && (deliverFetched() || takeFromBacklog())) {
            updateFastPath();
            if (window.consumed() >= pause || yielding || stalls.takeOverrun()) {
                scheduler.pumpSoon();
                return true;
            }
        }
        assembler.endPump();
        return false;
    }

    private boolean deliverFetched() {
        boolean delivered = assembler.deliverFetched();
        deliveredSinceReport |= delivered;
        return delivered;
    }

    private boolean takeFromBacklog() {
        if (backlog.isEmpty()) {
            return false;
        }
        long header = backlog.header();
        if (!take(Wire.tag(header), backlog.memory(), backlog.offset(), Wire.length(header))) {
            return false;
        }
        backlog.remove();
        return true;
    }

    /** Acts on a frame, or returns false if it has to wait. */
    private boolean take(int tag, MemorySegment memory, long offset, int length) {
        int type = Frames.type(tag);
        int kind = Frames.kind(tag);
        if (type == Frames.WHOLE && kind <= Frames.ERROR && !assembler.isAssembling() && !ended) {
            if (assembler.waitingCount() > 0 || !assembler.takesPayloads(kind)) {
                return false;
            }
            int idBytes = Frames.idBytes(kind);
            Protocol.check(length >= idBytes, "a frame that is too short");
            Protocol.check(length - idBytes <= maxMessage, "a message larger than max-message");
            long id = idBytes == 0 ? IdAllocator.NONE : memory.get(Wire.LONG, offset);
            if (length - idBytes <= largeMessage) {
                delivery.inPlace(sink, kind, id, memory, offset + idBytes, length - idBytes);
            } else if (!assembler.takeLargeWhole(kind, id, fields.of(memory, offset + idBytes, length - idBytes))) {
                return false;
            }
        } else if (!takeOther(type, kind, fields.of(memory, offset, length))) {
            return false;
        }
        consume(length);
        if (type == Frames.PIECE && kind == Frames.CREDIT_WANTED) {
            returnCredit();
        }
        return true;
    }

    private void consume(int length) {
        if (window.consume(length)) {
            returnCredit();
        }
    }

    private boolean takeOther(int type, int kind, Fields frame) {
        Protocol.check(!ended, "more after its last frame");
        boolean isPiece = type == Frames.PIECE || type == Frames.SLOT_PIECE;
        Protocol.check(isPiece == assembler.isAssembling(), "the pieces of a message out of place");
        Protocol.check(type == Frames.WHOLE || !Frames.isMarker(kind), "a marker with a payload");
        if (assembler.waitingCount() > 0 && type != Frames.OFFER) {
            return false;
        }
        if (type == Frames.WHOLE) {
            ended = kind == Frames.END;
            markers.onMarker(kind, frame.next(), frame);
            return true;
        }
        return assembler.take(type, kind, frame);
    }

    /** Returns the credit that is due, and tells the peer how much the application has been given. */
    public void returnCredit() {
        if (window.owesCredit() || deliveredSinceReport) {
            deliveredSinceReport = false;
            window.report(counters.get(Metric.MESSAGES_RECEIVED), counters.get(Metric.BYTES_RECEIVED));
        }
    }

    /** A number that changes whenever the sink takes something, or the queue in which it waits for memory moves. */
    public long progress() {
        return window.consumed()
                - assembler.waitingCount()
                + (assembler.claim().isWaitingUrgently() ? budget.grants() : 0);
    }

    /** Whether the next payload waits for the node's budget. Any thread. */
    public boolean awaitsBudget() {
        return assembler.claim().isWaiting();
    }

    /** The bytes that the peer still owes of a payload whose memory is taken, or zero if it waits for this end. */
    public long missingBytes() {
        return backlog.isEmpty() ? assembler.missingBytes() : 0;
    }

    public Undelivered discarded() {
        return delivery.discarded();
    }

    /** Another thread may see it a little late. */
    public long backlogBytes() {
        return backlog.bytes();
    }

    /** Whether something has arrived that the sink has not taken. */
    public boolean isBehind() {
        return !backlog.isEmpty() || assembler.waitingCount() > 0;
    }

    /** Whether the sink is being given a payload just now. Another thread may see it a little late. */
    public boolean isDelivering() {
        return delivery.isDelivering();
    }

    /** Drops every payload from now on, so that a close need not wait for an application that has stopped. */
    public void discardRest() {
        delivery.discardRest();
        scheduler.pumpSoon();
    }

    public boolean isDiscarding() {
        return delivery.isDiscarding();
    }

    /** Whether the peer's last item has been taken. */
    public boolean hasEnded() {
        return ended;
    }

    /** Frees what was never delivered. The link is closed. */
    public void end() {
        assembler.end();
        window.endLoan();
        delivery.end();
        backlog.clear();
    }
}
