package io.farwire.internal.connection.receive;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.internal.lane.Payload;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.lane.flow.DirectCalls;
import io.farwire.internal.runtime.blocking.Waits;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.wire.Frames;
import io.farwire.spi.BufferingHandler;
import java.time.Duration;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** The blocking style: a handler that keeps messages for {@link Connection#receive()}, until it has enough. */
public final class ReceiveQueue implements BufferingHandler {
    private static final long MIN_WEIGHT = 256;

    /** The connection, as its receive queue sees it. Any thread may call it. */
    public interface Owner {
        /** The receive queue was full, and has space again. */
        void onSpace();

        /** A reader has found it empty. */
        void onWanted();

        /** A message could not be kept. Called on the loop. */
        void crash(Throwable thrown);
    }

    /** Messages, and last the cause, which each reader puts back for the next. */
    private final LinkedTransferQueue<Object> queue = new LinkedTransferQueue<>();

    private final AtomicLong added = new AtomicLong();
    private final AtomicLong taken = new AtomicLong();
    private final EventLoop loop;
    private final DirectCalls direct;
    private final LongSupplier limit;
    private final Owner owner;
    private volatile boolean full;
    private volatile boolean wanted;
    private volatile boolean shut;
    private Undelivered dropped = Undelivered.NOTHING;

    public ReceiveQueue(EventLoop loop, DirectCalls direct, LongSupplier limit, Owner owner) {
        this.loop = loop;
        this.direct = direct;
        this.limit = limit;
        this.owner = owner;
    }

    @Override
    public void onMessage(Connection connection, Message message) {
        try {
            add(message.retain());
        } catch (RuntimeException | Error unkept) {
            // Going on would skip it.
            owner.crash(unkept);
        }
    }

    void add(Message kept) {
        if (!wanted) {
            // The reader is behind, so the loop's thread does better to read ahead of it.
            loop.lease().keepSpinning();
        }
        wanted = false;
        added.lazySet(added.get() + weight(kept));
        queue.add(kept);
        if (inside() >= limit.getAsLong()) {
            full = true;
            // A reader may have emptied the queue just before it could see the flag.
            reopenIfDrained();
        }
        if (shut) {
            dropAll();
        }
    }

    @Override
    public void onRequest(Connection connection, Message request) {
        onMessage(connection, request);
    }

    @Override
    public void onClosed(Connection connection, FarwireException cause) {
        queue.add(cause);
    }

    private static long weight(Message message) {
        return Math.max(message.length(), MIN_WEIGHT);
    }

    private long inside() {
        return added.get() - taken.get();
    }

    private void reopenIfDrained() {
        if (full && 2 * inside() < limit.getAsLong()) {
            full = false;
            owner.onSpace();
        }
    }

    /** Whether delivery has to wait for the reader. */
    boolean isFull() {
        return full;
    }

    /** Whether a reader has found it empty, and would take the next message at once. */
    boolean isWanted() {
        return wanted || queue.hasWaitingConsumer();
    }

    /** It passes over the requests that were cancelled, or whose time ran out, while they were here. */
    public @Nullable Message take(Duration timeout) throws FarwireException, InterruptedException {
        direct.shareCarrier();
        for (long left = Deadlines.nanos(timeout); ; ) {
            Object next = queue.poll();
            if (next == null) {
                wanted = true;
                owner.onWanted();
                long deadline = Deadlines.after(System.nanoTime(), left);
                next = await(left, deadline);
                left = Math.max(0, deadline - System.nanoTime());
            }
            if (!(next instanceof Message message)) {
                return end(next, timeout);
            }
            taken.addAndGet(weight(message));
            reopenIfDrained();
            if (!(message instanceof Payload payload && payload.isWithdrawn())) {
                return message;
            }
            message.close();
        }
    }

    private @Nullable Object await(long timeoutNanos, long deadline) throws InterruptedException {
        if (timeoutNanos > 0 && !tryPoll(timeoutNanos)) {
            direct.awaitBriefly(() -> !queue.isEmpty(), deadline - System.nanoTime());
        }
        Object next = queue.poll();
        return next != null
                ? next
                : Waits.await(loop, deadline - System.nanoTime(), nanos -> queue.poll(nanos, TimeUnit.NANOSECONDS));
    }

    private boolean tryPoll(long timeoutNanos) {
        if (!direct.tryEnterToPoll()) {
            return false;
        }
        try {
            // The loop may have delivered one just before it slept.
            return !queue.isEmpty() || direct.poll(ReceiveQueue::isSmallPayload, timeoutNanos);
        } finally {
            direct.exit();
        }
    }

    private static boolean isSmallPayload(int tag) {
        return Frames.type(tag) == Frames.WHOLE
                && !Frames.isReplyLane(Frames.lane(tag))
                && Frames.kind(tag) <= Frames.REQUEST;
    }

    /** @param last the cause of the connection's end, or null if the time is up */
    private @Nullable Message end(@Nullable Object last, Duration timeout) throws FarwireException {
        if (!(last instanceof FarwireException cause)) {
            throw new FarwireException(
                    FarwireException.Code.TIMED_OUT, "No message arrived within " + timeout.toMillis() + " ms.");
        }
        queue.add(cause);
        if (cause.code() == FarwireException.Code.CLOSED && !shut) {
            return null;
        }
        throw Failures.rethrown(cause);
    }

    /** This end has closed the connection: drops what nobody will read, and wakes the readers. Any thread. */
    public void shut() {
        shut = true;
        dropAll();
    }

    /** Under a lock, so that the loop cannot report the count while another thread is still adding to it. */
    private synchronized void dropAll() {
        for (Object next = queue.poll(); next != null; next = queue.poll()) {
            if (next instanceof Message message) {
                dropped = dropped.plus(Undelivered.of(message.isRequest(), message.length()));
                message.close();
            }
        }
        queue.add(new FarwireException(FarwireException.Code.CLOSED, "This end has closed the connection."));
    }

    @Override
    public long taken() {
        return taken.get();
    }

    synchronized Undelivered dropped() {
        return dropped;
    }
}
