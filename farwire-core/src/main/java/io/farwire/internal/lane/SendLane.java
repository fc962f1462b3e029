package io.farwire.internal.lane;

import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.SendListener;
import io.farwire.SendResult;
import io.farwire.internal.connection.rma.RmaOperations;
import io.farwire.internal.lane.bulk.BulkSender;
import io.farwire.internal.lane.bulk.ExposedRanges;
import io.farwire.internal.lane.bulk.SendSlotPool;
import io.farwire.internal.lane.flow.FrameQueue;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.lane.flow.SendWindow;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.concurrent.MpscQueue;
import io.farwire.internal.runtime.concurrent.ObjectPool;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdMap;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The sending end of a lane. On the loop, a small item goes straight to the link when nothing is ahead of it.
 * Otherwise it waits in one queue of frames, where a placeholder keeps the place of each {@link SendOperation}.
 */
public final class SendLane {
    /** The last look at an {@link SendOperation}, on the loop, before it takes its place. */
    public interface Admission {
        /** Returns false to drop it. */
        boolean admit(SendOperation item);
    }

    /** The id of the marker that asks the peer to give back the slots it has finished with. */
    public static final long SLOT_SYNC = 0;

    private static final int PLACEHOLDER = Wire.FIRST_LINK_TYPE;
    /** The least that an {@link SendOperation} counts against the queue's bound, as it takes a block and an object. */
    private static final long MIN_WEIGHT = 256;

    public final SendOperations items;
    public final WriteThrough writeThrough;
    final BulkSender paths;

    private final Line line;
    // The line's own, kept here since each step through it shows in the cost of a message.
    private final EventLoop loop;
    private final Link link;
    private final FrameCursor cursor;
    private final Counters counters;

    private final int lane;
    private final Admission admission;
    private final RmaOperations operations;
    private final Confirmations confirmations;
    private final MemoryBudget budget;
    private final SendWindow window;
    private final long bound;
    private final long directLimit;
    private final MpscQueue<SendOperation> handoff = new MpscQueue<>();
    private final FrameQueue queue;
    private final ArrayDeque<SendOperation> queued = new ArrayDeque<>(1);
    private final IdMap<SendOperation> live = new IdMap<>();
    /** The loop's share of the bound, for other threads to read. */
    private final AtomicLong publishedBytes = new AtomicLong();

    private long queuedWeight;
    private long entered;
    private long departed;
    private long finishedItems;
    private boolean finished;

    /** What the two lanes of a connection share. */
    public record Shared(
            SendSlotPool arena,
            ExposedRanges openings,
            RmaOperations operations,
            Confirmations confirmations,
            ObjectPool<SendOperation> spares) {}

    public SendLane(Line line, int lane, Shared shared, Admission admission) {
        this.line = line;
        this.loop = line.loop;
        this.link = line.link;
        this.cursor = link.cursor();
        this.counters = line.counters;
        this.lane = lane;
        this.admission = admission;
        this.operations = shared.operations();
        this.confirmations = shared.confirmations();
        this.budget = line.pool.budget();
        this.items = new SendOperations(line, this, lane, shared.spares());
        this.window = new SendWindow(line);
        this.paths = new BulkSender(line, this, lane, window, shared.arena(), shared.openings());
        this.writeThrough = new WriteThrough(line, this, window);
        this.queue = new FrameQueue(line.pool);
        this.bound = line.config.get(AllSettings.SEND_QUEUE);
        this.directLimit = Math.min(paths.frameLimit - Long.BYTES, line.peer.maxMessageBytes());
    }

    /** Whether an item of this size would be accepted now. Any thread. */
    public SendResult check(long length) {
        SendResult result = checkIgnoringBound(length);
        return result == SendResult.ACCEPTED && isFull() ? line.space.full(Writability.QUEUE) : result;
    }

    /** As {@link #check}, for replies and for senders that have waited for their turn. */
    public SendResult checkIgnoringBound(long length) {
        if (length > line.peer.maxMessageBytes()) {
            return SendResult.TOO_LARGE;
        }
        return handoff.isClosed() ? SendResult.CLOSED : SendResult.ACCEPTED;
    }

    /** Any thread. */
    public long queuedBytes() {
        return publishedBytes.get() + handoff.weight();
    }

    /** Any thread. */
    public boolean isFull() {
        long queuedBytes = queuedBytes();
        return queuedBytes > 0 && queuedBytes >= budget.bound(bound);
    }

    /** Whether there is enough room to be worth waking a sender for. */
    public boolean hasAmpleSpace() {
        long queuedBytes = queuedBytes();
        return (queuedBytes == 0 || 2 * queuedBytes <= budget.bound(bound)) && !writeThrough.isBlocked();
    }

    /** Whether the loop has yet to see something that another thread sent. Any thread. */
    public boolean hasHandedOver() {
        return !handoff.isEmpty();
    }

    boolean isQueueEmpty() {
        return handoff.isEmpty() && queue.isEmpty();
    }

    /** Whether the caller can use {@link #write} for an item of this size. */
    public boolean canWrite(int kind, long length) {
        return loop.inLoop() && paths.fitsOneFrame(kind, length) && handoff.isEmpty();
    }

    /** The fast path: puts a small item straight on the link, if the caller is the loop and nothing is in the way. */
    public boolean tryWrite(int kind, long id, MemorySegment source, long offset, long length) {
        return length <= directLimit
                && loop.inLoop()
                && handoff.isOpenAndEmpty()
                && writeToLink(kind, id, source, offset, (int) length);
    }

    /** Sends a small item from the loop, with no check of the bound. */
    public void write(int kind, long id, MemorySegment source, long offset, int length) {
        if (!writeToLink(kind, id, source, offset, length)) {
            int bytes = Frames.idBytes(kind) + length;
            long at = queue.claim(bytes);
            fill(queue.claimed(), at, Frames.idBytes(kind), id, source, offset, length);
            queue.commit(Frames.tag(Frames.WHOLE, lane, kind), bytes);
            counters.add(Metric.BYTES_COPIED, length);
            count(kind, length);
            publish();
            line.pumpSoon();
        }
    }

    private boolean writeToLink(int kind, long id, MemorySegment source, long offset, int length) {
        int bytes = Frames.idBytes(kind) + length;
        if (!queue.isEmpty() || !window.allows(bytes)) {
            return false;
        }
        if (cursor.fits(bytes)) {
            // The header goes first, so that the compiler checks the link's memory only once.
            cursor.begin(Frames.tag(Frames.WHOLE, lane, kind), bytes);
            fill(cursor.memory, cursor.body(), Frames.idBytes(kind), id, source, offset, length);
            cursor.advance(bytes);
        } else if (!claimAndWrite(kind, id, source, offset, length)) {
            return false;
        }
        wroteToLink(kind, bytes, length);
        line.flushSoon();
        return true;
    }

    void wroteToLink(int kind, int frameBytes, int payloadBytes) {
        window.charge(frameBytes);
        departed++;
        counters.add(Metric.BYTES_COPIED, payloadBytes);
        count(kind, payloadBytes);
    }

    private boolean claimAndWrite(int kind, long id, MemorySegment source, long offset, int length) {
        int bytes = Frames.idBytes(kind) + length;
        long at = link.claim(bytes);
        if (at == Link.NO_SPACE) {
            return false;
        }
        fill(link.claimed(), at, Frames.idBytes(kind), id, source, offset, length);
        link.commit(Frames.tag(Frames.WHOLE, lane, kind), bytes);
        return true;
    }

    private static void fill(
            MemorySegment frame, long at, int idBytes, long id, MemorySegment source, long offset, int length) {
        if (idBytes > 0) {
            frame.set(Wire.LONG, at, id);
        }
        Segments.copy(source, offset, frame, at + idBytes, length);
    }

    private void count(int kind, long length) {
        entered++;
        if (!Frames.isMarker(kind)) {
            confirmations.submitted(kind, length);
        }
    }

    /** Sends a marker from the loop, behind everything accepted so far. Nothing follows an {@code END}. */
    public void mark(int kind, long id) {
        if (finished || line.cause() != null) {
            return;
        }
        finished = kind == Frames.END;
        admitHandedOver();
        long at = queue.claim(Long.BYTES);
        queue.claimed().set(Wire.LONG, at, id);
        queue.commit(Frames.tag(Frames.WHOLE, lane, kind), Long.BYTES);
        count(kind, 0);
        line.pumpSoon();
    }

    /** Queues an item that {@link #check} has allowed, or discards it if the lane has closed or filled since. Any thread. */
    public SendResult submit(SendOperation item) {
        // Threads that all passed the check at once must not all add a large item.
        long limit = items.isWithinShare(item.length()) ? Long.MAX_VALUE : bound;
        SendResult result = offer(item, limit);
        return result == SendResult.FULL ? line.space.full(Writability.QUEUE) : result;
    }

    /** As {@link #submit}, for an item that {@link #checkIgnoringBound} has allowed. */
    public SendResult submitIgnoringBound(SendOperation item) {
        return offer(item, Long.MAX_VALUE);
    }

    private SendResult offer(SendOperation item, long limit) {
        SendResult result = handoff.offer(item, weight(item), limit);
        if (result != SendResult.ACCEPTED) {
            items.discard(item);
        } else {
            line.wake();
        }
        return result;
    }

    private static long weight(SendOperation item) {
        return Math.max(item.length(), MIN_WEIGHT);
    }

    /** Gives what other threads have handed over its place in the queue. */
    public void admitHandedOver() {
        // Only what is there now: producers that keep pace with the loop must not hold it.
        for (long left = handoff.weight(); left > 0; ) {
            SendOperation item = handoff.take();
            if (item == null) {
                return;
            }
            left -= weight(item);
            admit(item);
        }
    }

    private void admit(SendOperation item) {
        if (!admission.admit(item)) {
            items.discard(item);
            return;
        }
        queuedWeight += weight(item);
        if (item.prelude != null) {
            operations.enrol(item.prelude);
        }
        item.liveId = live.add(item);
        item.holders = 1;
        queued.add(item);
        counters.add(Metric.BYTES_COPIED, item.copied ? item.length() : 0);
        count(item.kind, item.length());
        // Last, as it may run out of memory, and the end of the connection has to find the item.
        if (line.cause() == null) {
            queue.claim(0);
            queue.commit(PLACEHOLDER, 0);
        }
        publish();
    }

    private void publish() {
        publishedBytes.lazySet(queue.bytes() + queuedWeight);
    }

    /** Moves as much to the link as credit, room and this turn allow. */
    public void pump() {
        items.watchGrant();
        admitHandedOver();
        for (long left = Line.TURN_BYTES; !queue.isEmpty() && line.cause() == null; ) {
            if (left <= 0) {
                line.pumpSoon();
                break;
            }
            long header = queue.header();
            long moved = Wire.tag(header) == PLACEHOLDER ? moveItem(queued.element()) : moveFrame(Wire.length(header));
            if (moved == 0) {
                break;
            }
            left -= moved;
        }
        publish();
    }

    private long moveFrame(int length) {
        if (!window.await(length) || !queue.copyTo(link)) {
            return 0;
        }
        window.charge(length);
        queue.remove();
        departed++;
        counters.add(Metric.BYTES_COPIED, length);
        return Wire.footprint(length);
    }

    /** Returns what it cost this turn, or zero if the item has to wait. */
    private long moveItem(SendOperation item) {
        CompletableFuture<Void> loading = item.loading;
        if (loading != null && !loading.isDone()) {
            return 0;
        }
        if (loading != null && loading.isCompletedExceptionally()) {
            return drop(item, Failures.of(loading.exceptionNow()));
        }
        if (item.prelude != null) {
            RmaOperations.Step step = operations.issue(item.prelude);
            if (step == RmaOperations.Step.WAITING) {
                return 0;
            }
            item.prelude = null;
            if (step == RmaOperations.Step.REFUSED) {
                return drop(item, null);
            }
        }
        if (!paths.advance(item)) {
            return 0;
        }
        long cost = item.holders > 1 ? MIN_WEIGHT : weight(item);
        dequeue(item);
        letGo(item);
        return cost;
    }

    private long drop(SendOperation item, @Nullable FarwireException failure) {
        dequeue(item);
        finish(item, failure);
        return MIN_WEIGHT;
    }

    private void dequeue(SendOperation item) {
        queued.remove();
        queue.remove();
        queuedWeight -= weight(item);
        departed++;
        publish();
    }

    public void letGo(SendOperation item) {
        if (--item.holders == 0) {
            finish(item, null);
            line.pumpSoon();
        }
    }

    private void finish(SendOperation item, @Nullable FarwireException failure) {
        Completion done = item.done;
        SendListener listener = item.listener;
        BufferHandle buffer = item.buffer;
        finishedItems++;
        live.remove(item.liveId);
        items.discard(item);
        try {
            if (listener != null && buffer != null) {
                buffer.handBack();
                listener.onReusable(buffer, failure);
            } else if (done != null) {
                done.onComplete(0, failure);
            }
        } catch (Throwable thrown) {
            line.callbackFailed(thrown);
        }
    }

    public void onCredit(Fields frame) {
        window.onCredit(frame);
        confirmations.onReport(frame);
        line.pumpSoon();
    }

    /** The peer has answered a marker. Returns false if it was this lane's own, rather than the caller's. */
    public boolean onSynced(long id) {
        if (id == SLOT_SYNC) {
            paths.onSynced();
            line.pumpSoon();
        }
        return id != SLOT_SYNC;
    }

    /** The place that the next item will have. */
    public long nextPlace() {
        return entered;
    }

    /** Whether the item with this place has wholly left, so that the peer may have seen it. */
    public boolean hasDeparted(long place) {
        return place < departed;
    }

    /** Refuses every later item but markers. Any thread. */
    public void stopAccepting() {
        handoff.close();
    }

    public boolean isAccepting() {
        return !handoff.isClosed();
    }

    /** Whether everything has left, and neither the card nor the peer still reads any of it. */
    public boolean isIdle() {
        return isQueueEmpty() && live.size() == 0;
    }

    /** Whether the peer has reported taking everything. */
    public boolean isAllTaken() {
        return queue.isEmpty() && window.isAllConsumed();
    }

    /** A number that changes whenever the lane gets anywhere. */
    public long progress() {
        return departed + window.consumed() + finishedItems;
    }

    /** The bytes that are queued, or that the peer has yet to fetch. */
    public long liveBytes() {
        return queuedBytes() + paths.offeredBytes();
    }

    public long oldestNanos(long now) {
        return Math.max(live.oldestNanos(now), window.countStall(now));
    }

    /** Fails what is left. The link is closed, and the lane has stopped accepting. */
    public void end(FarwireException cause) {
        items.end();
        admitHandedOver();
        queue.clear();
        Set<SendOperation> unsent = new HashSet<>(queued);
        queued.clear();
        for (SendOperation item : live.all()) {
            finish(item, Failures.endedBy(cause, unsent.contains(item)));
        }
    }
}
