package io.farwire.internal.lane;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.SendResult;
import io.farwire.internal.lane.bulk.BulkSender;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.LaneWriter;
import io.farwire.internal.lane.flow.MessageRun;
import io.farwire.internal.lane.flow.SendWindow;
import io.farwire.internal.lane.flow.WaitingOperations;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.concurrent.MpscQueue;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import io.farwire.internal.wire.Wire;
import io.farwire.internal.wire.WireText;
import io.farwire.spi.StreamConnection;
import java.lang.foreign.MemorySegment;

/** The sending end of a lane. On the loop, a small item goes straight to the link when nothing is ahead of it. All else waits in a {@link LaneQueue}. */
public final class SendLane {

    private static final byte[] NO_TEXT = {};

    private final LaneWriter writer;
    private final BulkSender bulk;
    private final SendOperations items;
    private final Writability writability;
    private final ConnectionScheduler scheduler;
    private final long maxMessage;
    private final Counters counters;
    private final Confirmations.Tally confirmations;
    private final WaitingOperations waiting;
    private final MemoryBudget budget;
    private final SendWindow window;
    private final long bound;

    private final MpscQueue<SendOperation> handoff = new MpscQueue<>();
    private final MessageRun run;
    private final LaneQueue queue;
    private final LiveOperations live;

    private long directLimit;
    private long entered;
    private long largeItems;
    private long departed;

    private long heldUpAt = -1;
    private boolean finished;

    /** @param bound the bytes that may be queued
     * @param maxMessage the peer's limit */
    public SendLane(
            LaneWriter writer,
            SendWindow window,
            BulkSender bulk,
            SendOperations items,
            Confirmations.Tally confirmations,
            WaitingOperations waiting,
            Writability writability,
            ConnectionScheduler scheduler,
            MemoryPool pool,
            Counters counters,
            long bound,
            long maxMessage) {
        this.writer = writer;
        this.window = window;
        this.bulk = bulk;
        this.items = items;
        this.confirmations = confirmations;
        this.waiting = waiting;
        this.writability = writability;
        this.scheduler = scheduler;
        this.counters = counters;
        this.bound = bound;
        this.maxMessage = maxMessage;
        this.budget = pool.budget();
        this.queue = new LaneQueue(pool);
        this.live = new LiveOperations(items, scheduler);
        this.run = new MessageRun(
                writer.tag(Frames.WHOLE, Frames.MESSAGE), window, handoff, waiting, scheduler.loop(), this::onRunEnded);
    }

    /** Reads what the link allows. The loop calls it before the first pump, too. */
    public void onPathChange() {
        scheduler.endRun();
        writer.onPathChange();
        directLimit = Math.min(writer.maxFrameBytes() - Long.BYTES, maxMessage);
    }

    /** Whether an item of this size would be accepted now. Any thread. */
    public SendResult check(long length) {
        SendResult result = checkIgnoringBound(length);
        return result == SendResult.ACCEPTED && (isFull() || !waiting.isEmpty())
                ? writability.full(Writability.QUEUE)
                : result;
    }

    /** As {@link #check}, for replies and for senders that have waited for their turn. */
    public SendResult checkIgnoringBound(long length) {
        if (length > maxMessage) {
            return SendResult.TOO_LARGE;
        }
        return handoff.isClosed() ? SendResult.CLOSED : SendResult.ACCEPTED;
    }

    /** Any thread. */
    public long queuedBytes() {
        return queue.bytes() + handoff.weight();
    }

    /** Any thread. */
    public boolean isFull() {
        long queuedBytes = queuedBytes();
        return queuedBytes > 0 && queuedBytes >= budget.bound(bound);
    }

    /** Whether there is enough space to be worth waking a sender for. */
    public boolean hasAmpleSpace() {
        long queuedBytes = queuedBytes();
        return waiting.isEmpty() && (queuedBytes == 0 || 2 * queuedBytes <= budget.bound(bound));
    }

    /** Whether it waits for the peer's application. Any thread, which may see this and the next a little late. */
    public boolean awaitsPeer() {
        return window.isStalled() || window.isPeerBehind();
    }

    /** Whether the link has refused what is next in the queue. */
    public boolean awaitsLink() {
        return !queue.isEmpty() && !window.isStalled() && heldUpAt == movedBytes();
    }

    /** Any thread. */
    public boolean awaitsBudget() {
        return items.awaitsBudget();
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
        return scheduler.inLoop() && writer.fitsOneFrame(kind, length) && handoff.isEmpty();
    }

    /** The fast path: puts a small item straight on the link, if the caller is the loop and nothing is in the way. */
    public boolean tryWrite(int kind, long id, MemorySegment source, long offset, long length) {
        return length <= directLimit
                && scheduler.inLoop()
                && handoff.isOpenAndEmpty()
                && waiting.isEmpty()
                && writeToLink(kind, id, source, offset, (int) length);
    }

    /** As {@link #tryWrite}, for a plain message. One that is not the first of its iteration starts a run. */
    public boolean tryWriteMessage(MemorySegment source, long offset, long length) {
        boolean follows = scheduler.isFlushDue();
        if (!tryWrite(Frames.MESSAGE, IdAllocator.NONE, source, offset, length)) {
            return false;
        }
        if (follows) {
            scheduler.startRun(run, writer.cursor(), directLimit);
        }
        return true;
    }

    /** Any thread. */
    public MessageRun run() {
        return run;
    }

    private void onRunEnded(long messages, long bytes, long copiedBytes) {
        counters.add(Metric.BYTES_COPIED, copiedBytes);
        entered += messages;
        departed += messages;
        confirmations.submitted(Frames.MESSAGE, messages, bytes);
    }

    /** Sends a small item from the loop, with no check of the bound. */
    public void write(int kind, long id, MemorySegment source, long offset, int length) {
        if (!writeToLink(kind, id, source, offset, length)) {
            queue.addWhole(writer.tag(Frames.WHOLE, kind), kind, id, source, offset, length);
            queuedWhole(kind, length);
        }
    }

    void queueMessage(StreamConnection.Bytes source, int length) {
        queue.addMessage(source, length);
        queuedWhole(Frames.MESSAGE, length);
    }

    private void queuedWhole(int kind, int length) {
        counters.add(Metric.BYTES_COPIED, length);
        count(kind, length);
        queue.publish();
        scheduler.pumpSoon();
    }

    private boolean writeToLink(int kind, long id, MemorySegment source, long offset, int length) {
        if (!queue.isEmpty() || !writer.tryWriteWhole(kind, id, source, offset, length)) {
            return false;
        }
        wroteToLink(kind, length);
        return true;
    }

    void wroteToLink(int kind, int payloadBytes) {
        departed++;
        counters.add(Metric.BYTES_COPIED, payloadBytes);
        count(kind, payloadBytes);
    }

    private void count(int kind, long length) {
        scheduler.endRun();
        entered++;
        confirmations.submitted(kind, 1, length);
    }

    /** Sends a marker from the loop, behind everything accepted so far. Nothing follows an {@code END}. */
    public void mark(int kind, long id) {
        if (finished || !scheduler.isOpen()) {
            return;
        }
        finished = kind == Frames.END;
        admitHandedOver();
        scheduler.endRun();
        enqueueMarker(kind, id, NO_TEXT);
        scheduler.pumpSoon();
    }

    /** Puts the marker that names the lane at its very start. For the thread that makes it, before any other knows of it. */
    public void open(int priority, String name) {
        enqueueMarker(Frames.OPEN, priority, WireText.encode(name));
    }

    private void enqueueMarker(int kind, long id, byte[] text) {
        queue.addMarker(writer.tag(Frames.WHOLE, kind), id, text);
        entered++;
    }

    /** Queues an item that has waited for its turn, from the loop. It was accepted before any close. */
    public void append(SendOperation item) {
        admitHandedOver();
        admit(item);
    }

    /** Queues an item that {@link #check} has allowed, or discards it if the lane has closed or filled since. Any thread. */
    public SendResult submit(SendOperation item) {
        // Threads that all passed the check at once must not all add a large item.
        long limit = items.isWithinShare(item.length()) ? Long.MAX_VALUE : bound;
        SendResult result = offer(item, limit);
        return result == SendResult.FULL ? writability.full(Writability.QUEUE) : result;
    }

    /** As {@link #submit}, for an item that {@link #checkIgnoringBound} has allowed. */
    public SendResult submitIgnoringBound(SendOperation item) {
        return offer(item, Long.MAX_VALUE);
    }

    private SendResult offer(SendOperation item, long limit) {
        SendResult result = handoff.offer(item, LaneQueue.weight(item), limit);
        if (result != SendResult.ACCEPTED) {
            items.discard(item);
        } else {
            scheduler.onQueued();
        }
        return result;
    }

    /** Gives what other threads have handed over its place in the queue. */
    public void admitHandedOver() {
        // Only what is there now: producers that keep pace with the loop must not hold it.
        for (long left = handoff.weight(); left > 0; ) {
            SendOperation item = handoff.take();
            if (item == null) {
                return;
            }
            left -= LaneQueue.weight(item);
            admit(item);
        }
    }

    private void admit(SendOperation item) {
        if (item.admission != null && !item.admission.admit(item)) {
            items.discard(item);
            return;
        }
        largeItems += item.length() > ConnectionScheduler.QUANTUM_BYTES ? 1 : 0;
        if (item.precondition != null) {
            item.precondition.onQueued();
        }
        live.add(item);
        item.lane = this;
        queue.add(item);
        counters.add(Metric.BYTES_COPIED, item.copied ? item.length() : 0);
        count(item.kind, item.length());
        // Last, as it may run out of memory, and the end of the connection has to find the item.
        if (scheduler.isOpen()) {
            queue.addPlaceholder();
        }
        queue.publish();
    }

    /** Moves as much to the link as credit, space and this iteration allow. */
    public void pump() {
        items.watchGrant();
        admitHandedOver();
        for (long left = ConnectionScheduler.QUANTUM_BYTES; !queue.isEmpty() && scheduler.isOpen(); ) {
            if (left <= 0) {
                scheduler.pumpSoon();
                break;
            }
            SendOperation item = queue.firstOperation();
            long moved = item != null ? moveItem(item) : moveFrame();
            if (moved == 0) {
                heldUpAt = movedBytes();
                break;
            }
            left -= moved;
        }
        queue.publish();
    }

    private long moveFrame() {
        int length = queue.moveFrame(writer);
        if (length < 0) {
            return 0;
        }
        departed++;
        counters.add(Metric.BYTES_COPIED, length);
        return Wire.footprint(length);
    }

    /** Returns what it cost this iteration, or zero if the item has to wait. */
    private long moveItem(SendOperation item) {
        Precondition precondition = item.precondition;
        if (precondition != null) {
            Precondition.Status status = precondition.check();
            if (status == Precondition.Status.WAITING) {
                return 0;
            }
            if (status == Precondition.Status.FAILED) {
                FarwireException failure = precondition.failure();
                dequeue();
                live.finish(item, failure);
                return LaneQueue.MIN_WEIGHT;
            }
            item.precondition = null;
        }
        if (item.length() > directLimit) {
            scheduler.keepSpinning();
        }
        if (!bulk.advance(item)) {
            return 0;
        }
        long cost = item.isInUse() ? LaneQueue.MIN_WEIGHT : LaneQueue.weight(item);
        dequeue();
        finishIfDone(item);
        return cost;
    }

    private void dequeue() {
        queue.removeOperation();
        departed++;
    }

    void finishIfDone(SendOperation item) {
        if (!item.queued && !item.isInUse()) {
            live.finish(item, null);
            scheduler.pumpSoon();
        }
    }

    public void onCredit(Fields frame) {
        // A steady stream needs no pump, which runs too seldom to be compiled or in the cache.
        if (!queue.isEmpty() || writability.isWanted(Writability.QUEUE) || finished || !isAccepting()) {
            scheduler.pumpSoon();
        }
        scheduler.endRun();
        window.onCredit(frame);
        confirmations.onReport(frame);
    }

    /** The peer has changed the window. */
    public void onResize(Fields frame) {
        window.onResize(frame);
        scheduler.pumpSoon();
    }

    /** As {@link SendWindow#tryShrink()}. */
    public boolean tryShrinkWindow() {
        return window.tryShrink();
    }

    /** The peer has given back the slots that it has finished with. */
    public void onSlotsSynced() {
        bulk.onSynced();
        scheduler.pumpSoon();
    }

    /** The failure for an offer that was not accepted. Any thread. */
    public FarwireException refusal(SendResult result) {
        return SendRefusals.of(result, budget, maxMessage, scheduler);
    }

    /** A number that grows with the bytes that leave, by whichever method. */
    long movedBytes() {
        return window.sent() + bulk.bytesByCard();
    }

    /** How many items have entered that a long transfer in another lane could hold up. */
    long smallItems() {
        return entered - largeItems;
    }

    /** Makes way for other lanes' small items, for a while. */
    void pace() {
        bulk.pace();
    }

    /** The place that the next item will have. After this the lane's tally is exact too. */
    public long nextPlace() {
        scheduler.endRun();
        return entered;
    }

    /** Whether the item with this place has wholly left, so that the peer may have seen it. */
    public boolean hasDeparted(long place) {
        return place < departed;
    }

    /** Refuses every later item but markers. Any thread. */
    public void stopAccepting() {
        waiting.stopAccepting();
        handoff.close();
    }

    public boolean isAccepting() {
        return !handoff.isClosed();
    }

    /** Whether everything has left, and neither the card nor the peer still reads any of it. */
    public boolean isIdle() {
        return isQueueEmpty() && live.isEmpty();
    }

    /** Whether the peer has reported taking everything. */
    public boolean isAllTaken() {
        return queue.isEmpty() && window.isAllConsumed();
    }

    /** A number that changes whenever the lane gets anywhere. */
    public long progress() {
        return departed + window.consumed() + live.finishedItems();
    }

    /** The bytes that are queued, or that the peer has yet to fetch. */
    public long liveBytes() {
        return queuedBytes() + bulk.offeredBytes() + waiting.bytes().total();
    }

    public void onBeat() {
        window.onBeat();
    }

    public long oldestNanos(long now) {
        return Math.max(live.oldestNanos(now), window.countStall(now));
    }

    /** Fails what is left. The link is closed, and the lane has stopped accepting. */
    public void end(FarwireException cause) {
        scheduler.endRun();
        waiting.end(cause);
        items.end();
        admitHandedOver();
        queue.clear();
        live.end(cause);
    }
}
