package io.farwire.internal.lane;

import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.internal.lane.bulk.Fetcher;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.lane.flow.ReceiveWindow;
import io.farwire.internal.runtime.config.LaneSettings;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.BudgetClaim;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryBudget.Use;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.FrameQueue;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Objects;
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

    private static final int MAX_FETCHES = 8;
    /** Enough to keep a link busy. More would only delay each release, which queues behind the READs that are out. */
    private static final long FETCH_AHEAD_BYTES = 3 << 20;

    /** A payload on its way into memory of its own, in pieces or by a READ. */
    private final class Reassembly implements Completion {
        final GatherList memory = new GatherList();
        int kind;
        long id;
        long rangeId;
        long length;
        long missing;

        @Override
        public void onComplete(long value, @Nullable FarwireException failure) {
            if (failure == null) {
                missing = 0;
                control.begin(Frames.RELEASE).word(rangeId).send();
            }
        }
    }

    private final Fetcher fetcher;
    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;
    private final EventLoop loop;
    private final MemoryPool pool;
    private final Counters counters;
    private final int lane;
    private final PayloadDelivery delivery;
    private final BudgetClaim claim;
    private final FrameQueue backlog;
    private final Fields fields = new Fields();
    private final ArrayDeque<Reassembly> fetches = new ArrayDeque<>(1);
    private final ArrayDeque<Reassembly> spareReassemblies = new ArrayDeque<>(1);
    private final ReceiveWindow window;
    private final long maxMessage;
    private final int largeMessage;

    @SuppressWarnings("NullAway.Init") // By deliverTo, before the first frame.
    private Sink sink;

    @SuppressWarnings("NullAway.Init")
    private MarkerListener markers;

    private @Nullable Reassembly assembling;
    /** The longest whole frame that needs no further check, or -1 while anything is ahead of it. */
    private int fastPathBytes = -1;

    private long fetchingBytes;
    private long copiedFromSlots;

    private boolean ended;
    private boolean deliveredSinceReport;

    /** Whether the sink has chosen pooled memory for the next payload, so that it need not be asked again. */
    private boolean awaitsMemory;

    private boolean claimRenewed;
    private boolean yielding;

    public ReceiveLane(
            int lane,
            ReceiveWindow window,
            LaneSettings settings,
            PayloadDelivery delivery,
            Fetcher fetcher,
            ControlFrameWriter control,
            ConnectionScheduler scheduler,
            EventLoop loop,
            MemoryPool pool,
            Counters counters) {
        this.lane = lane;
        this.window = window;
        this.delivery = delivery;
        this.fetcher = fetcher;
        this.control = control;
        this.scheduler = scheduler;
        this.loop = loop;
        this.pool = pool;
        this.counters = counters;
        this.backlog = new FrameQueue(pool);
        this.claim = new BudgetClaim(
                pool, Frames.isReplyLane(lane) ? Use.INCOMING_REPLIES : Use.INCOMING_MESSAGES, scheduler::wake);
        this.maxMessage = settings.maxMessage();
        this.largeMessage = settings.largeMessage();
    }

    /** Called once, before the first frame. */
    public void deliverTo(Sink payloads, MarkerListener listener) {
        sink = payloads;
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
        if (loop.takeOverrun()) {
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
        boolean clear = backlog.isEmpty() && fetches.isEmpty() && assembling == null && !ended && !yielding;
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
        copiedFromSlots = 0;
        claimRenewed = false;
        long pause = window.consumed() + ConnectionScheduler.QUANTUM_BYTES;
        while (scheduler.isOpen() && (deliverFetched() || takeFromBacklog())) {
            updateFastPath();
            if (window.consumed() >= pause || yielding || loop.takeOverrun()) {
                scheduler.pumpSoon();
                return true;
            }
        }
        if (!claimRenewed) {
            // The sink has stopped, and other connections must not wait behind it.
            claim.withdraw();
        }
        return false;
    }

    private boolean deliverFetched() {
        Reassembly first = fetches.peek();
        if (first == null || first.missing > 0 || !takesPayloads(first.kind)) {
            return false;
        }
        fetchingBytes -= first.length;
        deliveredSinceReport = true;
        deliver(fetches.remove());
        return true;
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
        if (type == Frames.WHOLE && kind <= Frames.ERROR && assembling == null && !ended) {
            if (!fetches.isEmpty() || !takesPayloads(kind)) {
                return false;
            }
            int idBytes = Frames.idBytes(kind);
            Protocol.check(length >= idBytes, "a frame that is too short");
            Protocol.check(length - idBytes <= maxMessage, "a message larger than max-message");
            long id = idBytes == 0 ? IdAllocator.NONE : memory.get(Wire.LONG, offset);
            if (length - idBytes <= largeMessage) {
                delivery.inPlace(sink, kind, id, memory, offset + idBytes, length - idBytes);
            } else if (!takeLargeWhole(kind, id, fields.of(memory, offset + idBytes, length - idBytes))) {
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

    /** With a low {@code large-message}, one frame can hold a payload that the sink has to be asked about. */
    private boolean takeLargeWhole(int kind, long id, Fields body) {
        Reassembly payload = prepare(kind, id, body.remaining());
        if (payload != null) {
            takePiece(payload, body);
        }
        return payload != null;
    }

    private boolean takeOther(int type, int kind, Fields frame) {
        Protocol.check(!ended, "more after its last frame");
        boolean isPiece = type == Frames.PIECE || type == Frames.SLOT_PIECE;
        Protocol.check(isPiece == (assembling != null), "the pieces of a message out of place");
        Protocol.check(type == Frames.WHOLE || !Frames.isMarker(kind), "a marker with a payload");
        if (!fetches.isEmpty() && type != Frames.OFFER) {
            return false;
        }
        if (type == Frames.WHOLE) {
            ended = kind == Frames.END;
            markers.onMarker(kind, frame.next(), frame);
            return true;
        }
        if (assembling != null) {
            return type == Frames.PIECE ? tryPiece(assembling, frame) : trySlotPiece(assembling, frame);
        }
        if (!takesPayloads(kind)) {
            return false;
        }
        long id = frame.next();
        long length = frame.next(1, maxMessage, "a message length");
        if (type == Frames.SLOT) {
            return takeSlot(kind, id, length, frame);
        }
        Reassembly payload = hasSpaceAheadFor(length) ? prepare(kind, id, length) : null;
        if (payload != null && type == Frames.OFFER) {
            fetch(payload, frame);
        } else {
            assembling = payload;
        }
        return payload != null;
    }

    private boolean takeSlot(int kind, long id, long length, Fields descriptor) {
        BufferHandle chosen = askForDestination(length);
        if (chosen != null) {
            takeFromSlot(Objects.requireNonNull(prepare(kind, id, length, chosen)), length, descriptor);
        } else if (takesPayloads(kind)) {
            delivery.fromSlot(sink, kind, id, descriptor.next(), descriptor.next(), length);
        } else {
            return false;
        }
        return true;
    }

    private boolean tryPiece(Reassembly payload, Fields piece) {
        boolean takes = takesPiece(payload, piece.remaining());
        if (takes) {
            takePiece(payload, piece);
        }
        return takes;
    }

    private boolean trySlotPiece(Reassembly payload, Fields descriptor) {
        long length = descriptor.next(1, payload.missing, "a piece's length");
        boolean takes = takesPiece(payload, length);
        if (takes) {
            takeFromSlot(payload, length, descriptor);
        }
        return takes;
    }

    /** Its memory is taken already, so only the piece that completes it has to wait. */
    private boolean takesPiece(Reassembly payload, long length) {
        return length < payload.missing || takesPayloads(payload.kind);
    }

    private void takeFromSlot(Reassembly payload, long length, Fields descriptor) {
        // If the descriptor is false, the connection's end has to find the payload's memory.
        assembling = payload;
        delivery.copyFromSlot(
                descriptor.next(), descriptor.next(), length, payload.memory, payload.length - payload.missing);
        advance(payload, length);
        // A descriptor is small, so credit alone does not bound this copying.
        copiedFromSlots += length;
        if (copiedFromSlots >= ConnectionScheduler.QUANTUM_BYTES) {
            startYielding();
        }
    }

    private boolean hasSpaceAheadFor(long length) {
        // Without a second payload on its way, the link would idle while the application takes the first.
        boolean fitsAsSecond = fetches.size() == 1 && fetchingBytes + length <= maxMessage;
        return fitsAsSecond || (fetches.size() < MAX_FETCHES && fetchingBytes < FETCH_AHEAD_BYTES);
    }

    private boolean takesPayloads(int kind) {
        return sink.isReady(kind) || delivery.isDiscarding();
    }

    /** Finds memory for a payload, or returns null if the application has deferred it or the budget has no space. */
    private @Nullable Reassembly prepare(int kind, long id, long length) {
        BufferHandle chosen = askForDestination(length);
        return chosen == null && !takesPayloads(kind) ? null : prepare(kind, id, length, chosen);
    }

    private @Nullable BufferHandle askForDestination(long length) {
        return length > largeMessage && !delivery.isDiscarding() && !awaitsMemory ? sink.destination(length) : null;
    }

    private @Nullable Reassembly prepare(int kind, long id, long length, @Nullable BufferHandle chosen) {
        if (spareReassemblies.isEmpty()) {
            spareReassemblies.push(new Reassembly());
        }
        Reassembly payload = spareReassemblies.element();
        if (chosen != null) {
            chosen.addTo(payload.memory, length);
        } else if (!delivery.isDiscarding()) {
            Memory block = takeBlock(length);
            awaitsMemory = block == null;
            if (block == null) {
                return null;
            }
            payload.memory.add(block, block.offset(), length);
        }
        payload.kind = kind;
        payload.id = id;
        payload.length = length;
        payload.missing = length;
        return spareReassemblies.pop();
    }

    private @Nullable Memory takeBlock(long length) {
        if (!fetches.isEmpty()) {
            return claim.takeIfSpare(length);
        }
        if (length <= window.least()) {
            return pool.take(length);
        }
        boolean wanted = sink.isWanted();
        Memory block = claim.take(length, wanted);
        claimRenewed = block == null;
        // A reader that came just now may not have seen the claim waiting.
        if (block == null && !wanted && sink.isWanted()) {
            scheduler.pumpSoon();
        }
        return block;
    }

    private void takePiece(Reassembly payload, Fields piece) {
        int length = piece.remaining();
        Protocol.check(length <= payload.missing, "more pieces than its message holds");
        if (!delivery.isDiscarding()) {
            payload.memory.write(payload.length - payload.missing, piece.memory(), piece.position(), length);
            counters.add(Metric.BYTES_COPIED, length);
        }
        advance(payload, length);
    }

    private void advance(Reassembly payload, long length) {
        payload.missing -= length;
        if (payload.missing == 0) {
            assembling = null;
            if (takesPayloads(payload.kind)) {
                deliver(payload);
            } else {
                // The sink paused as it chose the destination.
                fetches.add(payload);
                fetchingBytes += payload.length;
            }
        }
    }

    private void fetch(Reassembly payload, Fields offer) {
        fetches.add(payload);
        fetchingBytes += payload.length;
        payload.rangeId = offer.next();

        if (delivery.isDiscarding()) {
            payload.onComplete(0, null);
            return;
        }
        fetcher.fetch(payload.memory, payload.rangeId, payload);
    }

    private void deliver(Reassembly payload) {
        try {
            if (delivery.isDiscarding()) {
                delivery.discard(payload.kind, payload.length);
                return;
            }
            delivery.fromBlock(sink, payload.kind, payload.id, payload.memory);
            if (Frames.isReplyLane(lane) && payload.memory.memory(0) instanceof BudgetClaim.Overdraft overdraft) {
                // The application may keep a reply for ever.
                overdraft.repay();
            }
        } finally {
            payload.memory.clear();
            spareReassemblies.push(payload);
        }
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
                - fetches.size()
                + (claim.isWaitingUrgently() ? pool.budget().grants() : 0);
    }

    /** Whether the next payload waits for the node's budget. Any thread. */
    public boolean awaitsBudget() {
        return claim.isWaiting();
    }

    /** The bytes that the peer still owes of a payload whose memory is taken, or zero if it waits for this end. */
    public long missingBytes() {
        return assembling != null && backlog.isEmpty() ? assembling.missing : 0;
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
        return !backlog.isEmpty() || !fetches.isEmpty();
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
        claim.close();
        window.endLoan();
        delivery.end();
        backlog.clear();
        if (assembling != null) {
            assembling.memory.clear();
        }
        while (!fetches.isEmpty()) {
            fetches.remove().memory.clear();
        }
    }
}
