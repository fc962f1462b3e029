package io.farwire.internal.lane;

import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.internal.lane.bulk.OfferFetcher;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.runtime.config.LaneSettings;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.BudgetClaim;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryBudget.Use;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Finds memory for one lane's payloads that are not delivered from their frames, and fills it from pieces, slots or a rendezvous. */
final class PayloadAssembler {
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

    private final boolean isForReplies;

    /** A payload of up to this size never waits for the budget. */
    private final int share;

    private final long maxMessage;
    private final int largeMessage;
    private final PayloadDelivery delivery;
    private final OfferFetcher fetcher;
    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;
    private final MemoryPool pool;
    private final Counters counters;
    private final Runnable onLongCopy;
    private final BudgetClaim claim;
    private final ArrayDeque<Reassembly> fetches = new ArrayDeque<>(1);
    private final ArrayDeque<Reassembly> spareReassemblies = new ArrayDeque<>(1);

    @SuppressWarnings("NullAway.Init") // By deliverTo, before the first frame.
    private ReceiveLane.Sink sink;

    private @Nullable Reassembly assembling;
    private long fetchingBytes;
    private long copiedFromSlots;

    /** Whether the sink has chosen pooled memory for the next payload, so that it need not be asked again. */
    private boolean awaitsMemory;

    private boolean claimRenewed;

    /** @param onLongCopy runs when it has copied enough for one iteration */
    PayloadAssembler(
            boolean isForReplies,
            int share,
            LaneSettings settings,
            PayloadDelivery delivery,
            OfferFetcher fetcher,
            ControlFrameWriter control,
            ConnectionScheduler scheduler,
            MemoryPool pool,
            Counters counters,
            Runnable onLongCopy) {
        this.isForReplies = isForReplies;
        this.share = share;
        this.maxMessage = settings.maxMessage();
        this.largeMessage = settings.largeMessage();
        this.delivery = delivery;
        this.fetcher = fetcher;
        this.control = control;
        this.scheduler = scheduler;
        this.pool = pool;
        this.counters = counters;
        this.onLongCopy = onLongCopy;
        claim = new BudgetClaim(pool, isForReplies ? Use.INCOMING_REPLIES : Use.INCOMING_MESSAGES, scheduler::wake);
    }

    void deliverTo(ReceiveLane.Sink payloads) {
        sink = payloads;
    }

    /** Whether a payload has begun whose pieces are still to come. */
    boolean isAssembling() {
        return assembling != null;
    }

    /** The payloads that wait for a rendezvous, or for the sink. */
    int waitingCount() {
        return fetches.size();
    }

    long missingBytes() {
        return assembling == null ? 0 : assembling.missing;
    }

    BudgetClaim claim() {
        return claim;
    }

    void beginPump() {
        copiedFromSlots = 0;
        claimRenewed = false;
    }

    /** The lane has taken all that it can. */
    void endPump() {
        if (!claimRenewed) {
            // The sink has stopped, and other connections must not wait behind it.
            claim.withdraw();
        }
    }

    /** Acts on a piece or a descriptor, or returns false if it has to wait. */
    boolean take(int type, int kind, Fields frame) {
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

    /** Delivers the next payload that waited for its bytes or for the sink, if it can. */
    boolean deliverFetched() {
        Reassembly first = fetches.peek();
        if (first == null || first.missing > 0 || !takesPayloads(first.kind)) {
            return false;
        }
        fetchingBytes -= first.length;
        deliver(fetches.remove());
        return true;
    }

    /** With a low {@code large-message}, one frame can hold a payload that the sink has to be asked about. */
    boolean takeLargeWhole(int kind, long id, Fields body) {
        Reassembly payload = prepare(kind, id, body.remaining());
        if (payload != null) {
            takePiece(payload, body);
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
            onLongCopy.run();
        }
    }

    private boolean hasSpaceAheadFor(long length) {
        // Without a second payload on its way, the link would idle while the application takes the first.
        boolean fitsAsSecond = fetches.size() == 1 && fetchingBytes + length <= maxMessage;
        return fitsAsSecond || (fetches.size() < MAX_FETCHES && fetchingBytes < FETCH_AHEAD_BYTES);
    }

    boolean takesPayloads(int kind) {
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
        if (length <= share) {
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
        fetcher.fetch(payload.memory, payload.rangeId, offer, payload);
    }

    private void deliver(Reassembly payload) {
        try {
            if (delivery.isDiscarding()) {
                delivery.discard(payload.kind, payload.length);
                return;
            }
            delivery.fromBlock(sink, payload.kind, payload.id, payload.memory);
            if (isForReplies && payload.memory.memory(0) instanceof BudgetClaim.Overdraft overdraft) {
                // The application may keep a reply for ever.
                overdraft.repay();
            }
        } finally {
            payload.memory.clear();
            spareReassemblies.push(payload);
        }
    }

    /** Frees what was never delivered. */
    void end() {
        claim.close();
        if (assembling != null) {
            assembling.memory.clear();
        }
        while (!fetches.isEmpty()) {
            fetches.remove().memory.clear();
        }
    }
}
