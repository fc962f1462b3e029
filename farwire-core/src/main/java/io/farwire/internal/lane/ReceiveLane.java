package io.farwire.internal.lane;

import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.internal.connection.rma.RmaOperation;
import io.farwire.internal.connection.rma.RmaOperations;
import io.farwire.internal.lane.bulk.ReceiveSlotPool;
import io.farwire.internal.lane.flow.FrameQueue;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.BudgetClaim;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryBudget.Use;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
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
        /** Whether it takes a payload of this kind now. Once that may have changed, the line is woken. */
        boolean isReady(int kind);

        void deliver(int kind, long id, Payload payload);

        void onMarker(int kind, long id);

        /** Whether a payload would reach the application, rather than a queue that it is not reading. */
        default boolean isWanted() {
            return true;
        }

        /** The peer's last item has arrived, though it may have to wait behind others. */
        default void onEndInSight() {}

        /** Where a large payload should go, or null for pooled memory. */
        default @Nullable BufferHandle destination(long length) {
            return null;
        }
    }

    private static final int MAX_FETCHES = RmaOperations.MAX_FETCHES / 2;
    /** Enough to keep a link busy. More would only delay each release, which queues behind the READs that are out. */
    private static final long FETCH_AHEAD_BYTES = 3 << 20;

    /** A payload on its way into memory of its own, in pieces or by a READ. */
    private final class Arrival implements Completion {
        final GatherList memory = new GatherList();
        int kind;
        long id;
        long openingId;
        long length;
        long missing;

        @Override
        public void onComplete(long value, @Nullable FarwireException failure) {
            if (failure == null) {
                missing = 0;
                line.control.begin(Frames.RELEASE).word(openingId).send();
            }
        }
    }

    private final Line line;
    private final int lane;
    private final Sink sink;
    private final PayloadDelivery delivery;
    private final RmaOperations operations;
    private final BudgetClaim claim;
    private final FrameQueue backlog;
    private final Fields fields = new Fields();
    private final ArrayDeque<Arrival> fetches = new ArrayDeque<>(1);
    private final ArrayDeque<Arrival> spareArrivals = new ArrayDeque<>(1);
    private final int window;
    private final long maxMessage;
    private final int largeMessage;

    private @Nullable Arrival assembling;
    /** The longest whole frame that needs no further check, or -1 while anything is ahead of it. */
    private int clearFor = -1;

    private long fetchingBytes;
    private long arrived;
    private long consumed;
    private long reported;
    private boolean ended;
    private boolean deliveredSinceReport;

    /** Whether the sink has chosen pooled memory for the next payload, so that it need not be asked again. */
    private boolean awaitsMemory;

    private boolean claimRenewed;
    private boolean yielding;

    public ReceiveLane(
            Line line, int lane, RetainedBytes holdings, ReceiveSlotPool arena, RmaOperations operations, Sink sink) {
        this.line = line;
        this.lane = lane;
        this.sink = sink;
        this.delivery = new PayloadDelivery(line, holdings, arena, sink);
        this.operations = operations;
        this.backlog = new FrameQueue(line.pool);
        this.claim = new BudgetClaim(
                line.pool, lane == Frames.MESSAGE_LANE ? Use.INCOMING_MESSAGES : Use.INCOMING_REPLIES, line::wake);
        this.window = line.window;
        this.maxMessage = line.config.get(AllSettings.MAX_MESSAGE);
        this.largeMessage = line.config.get(AllSettings.LARGE_MESSAGE);
    }

    /** The fast path, for a whole payload. If it returns false, the frame goes to {@link #onFrame}. */
    public boolean tryDeliver(int kind, MemorySegment memory, long offset, int length) {
        int idBytes = Frames.idBytes(kind);
        if (length > clearFor || length < idBytes || !sink.isReady(kind)) {
            return false;
        }
        arrived += Wire.footprint(length);
        long id = idBytes == 0 ? IdAllocator.NONE : memory.get(Wire.LONG, offset);
        delivery.inPlace(kind, id, memory, offset + idBytes, length - idBytes);
        consume(length);
        yieldIfSlow();
        return true;
    }

    /** Behind slow callbacks, heartbeats and credit would wait too. So the rest of the turn's frames go to the backlog. */
    private void yieldIfSlow() {
        if (line.loop.takeOverrun()) {
            yielding = true;
            clearFor = -1;
            line.pumpSoon();
        }
    }

    /** Under a quarter of the window is ever unreported, so a frame of half of it cannot be more than the peer may send. */
    private void survey() {
        boolean clear = backlog.isEmpty() && fetches.isEmpty() && assembling == null && !ended && !yielding;
        clearFor = clear ? (int) Math.min(Math.min(maxMessage, largeMessage), window / 2) : -1;
    }

    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        arrived += Wire.footprint(length);
        Protocol.check(arrived - reported <= window, "more than its window allows");
        if (yielding || !backlog.isEmpty() || !take(tag, memory, offset, length)) {
            backlog.add(tag, memory, offset, length);
            line.pumpSoon();
            if (Frames.kind(tag) == Frames.END) {
                sink.onEndInSight();
            }
        } else {
            yieldIfSlow();
        }
        survey();
    }

    /** Delivers what has been waiting, for one turn. Returns whether it stopped only to let others have theirs. */
    public boolean pump() {
        if (yielding) {
            yielding = false;
            survey();
        }
        claimRenewed = false;
        long pause = consumed + Line.TURN_BYTES;
        while (line.cause() == null && (deliverFetched() || takeFromBacklog())) {
            survey();
            if (consumed >= pause || line.loop.takeOverrun()) {
                line.pumpSoon();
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
        Arrival first = fetches.peek();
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
                delivery.inPlace(kind, id, memory, offset + idBytes, length - idBytes);
            } else if (!takeLargeWhole(kind, id, fields.of(memory, offset + idBytes, length - idBytes))) {
                return false;
            }
        } else if (!takeOther(type, kind, fields.of(memory, offset, length))) {
            return false;
        }
        consume(length);
        return true;
    }

    private void consume(int length) {
        consumed += Wire.footprint(length);
        if (4 * (consumed - reported) >= window) {
            report();
        }
    }

    /** With a low {@code large-message}, one frame can hold a payload that the sink has to be asked about. */
    private boolean takeLargeWhole(int kind, long id, Fields payload) {
        Arrival arrival = prepare(kind, id, payload.remaining());
        if (arrival != null) {
            takePiece(arrival, payload);
        }
        return arrival != null;
    }

    private boolean takeOther(int type, int kind, Fields frame) {
        Protocol.check(!ended, "more after its last frame");
        Protocol.check((type == Frames.PIECE) == (assembling != null), "the pieces of a message out of place");
        Protocol.check(type == Frames.WHOLE || !Frames.isMarker(kind), "a marker with a payload");
        if (!fetches.isEmpty() && type != Frames.OFFER) {
            return false;
        }
        if (type == Frames.WHOLE) {
            ended = kind == Frames.END;
            sink.onMarker(kind, frame.next());
            return true;
        }
        if (assembling != null) {
            // Its memory is taken already, so only the piece that completes it has to wait.
            boolean takes = frame.remaining() < assembling.missing || takesPayloads(assembling.kind);
            if (takes) {
                takePiece(assembling, frame);
            }
            return takes;
        }
        if (!takesPayloads(kind)) {
            return false;
        }
        long id = frame.next();
        long length = frame.next(1, maxMessage, "a message length");
        if (type == Frames.SLOT) {
            delivery.fromSlot(kind, id, frame.next(), frame.next(), length);
            return true;
        }
        Arrival arrival = hasSpaceAheadFor(length) ? prepare(kind, id, length) : null;
        if (arrival != null && type == Frames.OFFER) {
            fetch(arrival, frame);
        } else {
            assembling = arrival;
        }
        return arrival != null;
    }

    private boolean hasSpaceAheadFor(long length) {
        // Without a second payload on its way, the link would idle while the application takes the first.
        boolean fitsAsSecond = fetches.size() == 1 && fetchingBytes + length <= maxMessage;
        return fitsAsSecond || (fetches.size() < MAX_FETCHES && fetchingBytes < FETCH_AHEAD_BYTES);
    }

    private boolean takesPayloads(int kind) {
        return sink.isReady(kind) || delivery.isDiscarding();
    }

    /** Finds memory for a payload, or returns null if the application has deferred it or the budget has no room. */
    private @Nullable Arrival prepare(int kind, long id, long length) {
        boolean asks = length > largeMessage && !delivery.isDiscarding() && !awaitsMemory;
        BufferHandle chosen = asks ? sink.destination(length) : null;
        if (chosen == null && !takesPayloads(kind)) {
            return null;
        }
        if (spareArrivals.isEmpty()) {
            spareArrivals.push(new Arrival());
        }
        Arrival arrival = spareArrivals.element();
        if (chosen != null) {
            chosen.addTo(arrival.memory, length);
        } else if (!delivery.isDiscarding()) {
            Memory block = takeBlock(length);
            awaitsMemory = block == null;
            if (block == null) {
                return null;
            }
            arrival.memory.add(block, block.offset(), length);
        }
        arrival.kind = kind;
        arrival.id = id;
        arrival.length = length;
        arrival.missing = length;
        return spareArrivals.pop();
    }

    private @Nullable Memory takeBlock(long length) {
        if (!fetches.isEmpty()) {
            return claim.takeIfSpare(length);
        }
        if (length <= window) {
            return line.pool.take(length);
        }
        boolean wanted = sink.isWanted();
        Memory block = claim.take(length, wanted);
        claimRenewed = block == null;
        // A reader that came just now may not have seen the claim waiting.
        if (block == null && !wanted && sink.isWanted()) {
            line.pumpSoon();
        }
        return block;
    }

    private void takePiece(Arrival arrival, Fields piece) {
        int length = piece.remaining();
        Protocol.check(length <= arrival.missing, "more pieces than its message holds");
        if (!delivery.isDiscarding()) {
            arrival.memory.write(arrival.length - arrival.missing, piece.memory(), piece.position(), length);
            line.counters.add(Metric.BYTES_COPIED, length);
        }
        arrival.missing -= length;
        if (arrival.missing == 0) {
            assembling = null;
            deliver(arrival);
        }
    }

    private void fetch(Arrival arrival, Fields offer) {
        fetches.add(arrival);
        fetchingBytes += arrival.length;
        arrival.openingId = offer.next();
        long address = offer.next();
        int key = (int) offer.next();
        if (delivery.isDiscarding()) {
            arrival.onComplete(0, null);
            return;
        }
        RmaOperation read = operations.create();
        arrival.memory.memory(0).retain();
        read.parts.add(arrival.memory.memory(0), arrival.memory.offset(0), arrival.missing);
        operations.fetch(read, arrival.openingId, address, key, arrival);
    }

    private void deliver(Arrival arrival) {
        try {
            if (delivery.isDiscarding()) {
                delivery.discard(arrival.kind, arrival.length);
                return;
            }
            delivery.fromBlock(arrival.kind, arrival.id, arrival.memory);
            if (lane == Frames.REPLY_LANE && arrival.memory.memory(0) instanceof BudgetClaim.Overdraft overdraft) {
                // The application may keep a reply for ever.
                overdraft.repay();
            }
        } finally {
            arrival.memory.clear();
            spareArrivals.push(arrival);
        }
    }

    /** Returns the credit that is due, and tells the peer how much the application has been given. */
    public void report() {
        if (consumed != reported || deliveredSinceReport) {
            reported = consumed;
            deliveredSinceReport = false;
            line.control
                    .begin(Frames.tag(Frames.CREDIT, lane, 0))
                    .word(consumed)
                    .word(line.counters.get(Metric.MESSAGES_RECEIVED))
                    .word(line.counters.get(Metric.BYTES_RECEIVED))
                    .send();
        }
    }

    /** A number that changes whenever the sink takes something, or the queue in which it waits for memory moves. */
    public long progress() {
        return consumed
                - fetches.size()
                + (claim.isWaitingUrgently() ? line.pool.budget().grants() : 0);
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

    /** Whether something has arrived that the sink has not taken. */
    public boolean isBehind() {
        return !backlog.isEmpty() || !fetches.isEmpty();
    }

    /** Drops every payload from now on, so that a close need not wait for an application that has stopped. */
    public void discardRest() {
        delivery.discardRest();
        line.pumpSoon();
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
