package io.farwire.internal.lane.flow;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.SendResult;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.concurrent.MpscQueue;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.memory.WaitingBytes;
import java.util.LinkedHashSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Operations that wait for room, and start in the order in which they came. Any thread may add or withdraw one, and the loop does the rest.
 * The node's memory budget bounds them.
 */
public final class WaitingOperations {
    /** One of them. Exactly one of {@link #start} and {@link #fail} is called. */
    public abstract static class Operation extends MpscQueue.Item {
        private final long weight;
        private final long deadline;
        private @Nullable Timer timer;

        /** @param weight what the caller has added to {@link WaitingOperations#bytes()} for it */
        protected Operation(long weight, long deadline) {
            this.weight = weight;
            this.deadline = deadline;
        }

        /** Takes the room that it needs, if there is any. {@link #start} follows at once. */
        protected abstract boolean tryAcquire();

        protected abstract void start();

        /** Whether a close has to report it if it never starts. The other kinds are waited for. */
        protected boolean isMessage() {
            return false;
        }

        /** Frees what it holds, and tells whoever waits for it. It runs on the caller's thread if the queue has closed. */
        protected abstract void fail(FarwireException why);
    }

    private final ConnectionScheduler scheduler;
    private final WaitingBytes bytes;
    private final MpscQueue<Operation> handoff = new MpscQueue<>();
    private final LinkedHashSet<Operation> queue = new LinkedHashSet<>();

    /** From before an operation is handed over until after it has started, so that nothing of its thread's can pass it. */
    private final AtomicInteger count = new AtomicInteger();

    private boolean failedMessage;

    public WaitingOperations(ConnectionScheduler scheduler, MemoryBudget budget) {
        this.scheduler = scheduler;
        this.bytes = new WaitingBytes(budget);
    }

    /** Any thread. */
    public boolean isEmpty() {
        return count.get() == 0;
    }

    /** Any thread. */
    public WaitingBytes bytes() {
        return bytes;
    }

    /** The deadline of an operation that has none of its own. Any thread. */
    public long never() {
        return Deadlines.after(scheduler.nanoTime(), Deadlines.FOREVER_NANOS);
    }

    /** Adds an operation that has no payload, or fails it if the budget has no room. Any thread. */
    public void tryAdd(Operation operation, CompletableFuture<?> future) {
        if (bytes.tryAdd(operation.weight, false)) {
            add(operation, future);
        } else {
            operation.fail(WaitingBytes.exhausted());
        }
    }

    /** Adds an operation whose weight has been counted. Ending the future withdraws it. Any thread. */
    public void add(Operation operation, CompletableFuture<?> future) {
        try {
            watch(operation, future);
        } catch (OutOfMemoryError exhausted) {
            bytes.remove(operation.weight);
            operation.fail(scheduler.noHeap);
            return;
        }
        count.incrementAndGet();
        boolean accepted = handoff.offer(operation, 1, Long.MAX_VALUE) == SendResult.ACCEPTED;
        if (!accepted) {
            leave(operation);
        }
        scheduler.onQueued();
        if (!accepted) {
            operation.fail(scheduler.refusedAsClosed());
        }
    }

    private void watch(Operation operation, CompletableFuture<?> future) {
        var _ = future.whenComplete((_, failure) -> {
            if (failure != null && !(failure instanceof FarwireException)) {
                scheduler.onLoop(() ->
                        withdraw(operation, Code.CANCELLED, "The operation was given up while it waited for room."));
            }
        });
    }

    private void withdraw(Operation operation, Code code, String why) {
        admit();
        if (queue.contains(operation)) {
            FarwireException failure = Failures.undelivered(code, why);
            queue.remove(operation);
            leave(operation);
            scheduler.pumpSoon();
            operation.fail(failure);
        }
    }

    private void admit() {
        for (Operation operation = handoff.take(); operation != null; operation = handoff.take()) {
            try {
                queue.add(operation);
            } catch (OutOfMemoryError exhausted) {
                scheduler.crash(exhausted);
                leave(operation);
                operation.fail(scheduler.noHeap);
                continue;
            }
            startTimer(operation);
        }
    }

    private void startTimer(Operation operation) {
        long left = operation.deadline - scheduler.nanoTime();
        if (!Deadlines.isEndless(left)) {
            Timer timer = scheduler.timer(() -> withdraw(
                    operation, Code.TIMED_OUT, "There was no room to send in time: the peer is not keeping up."));
            operation.timer = timer;
            timer.start(left);
        }
    }

    /** Starts those at the front for which there is room. */
    public void pump() {
        if (isEmpty()) {
            return;
        }
        admit();
        while (!queue.isEmpty() && scheduler.isOpen() && queue.getFirst().tryAcquire()) {
            Operation first = queue.removeFirst();
            scheduler.pumpSoon();
            try {
                first.start();
            } finally {
                leave(first);
            }
        }
    }

    private void leave(Operation operation) {
        if (operation.timer != null) {
            operation.timer.cancel();
        }
        bytes.remove(operation.weight);
        count.decrementAndGet();
    }

    /** Refuses later operations. Those that wait keep their places. Any thread. */
    public void stopAccepting() {
        handoff.close();
    }

    /** Fails those that are left, none of which has had any effect. */
    public void end(FarwireException cause) {
        stopAccepting();
        admit();
        while (!queue.isEmpty()) {
            FarwireException failure = Failures.endedBy(cause, true);
            Operation first = queue.removeFirst();
            leave(first);
            failedMessage |= first.isMessage();
            first.fail(failure);
        }
    }

    /** Whether {@link #end} has failed a message. */
    public boolean hasFailedMessage() {
        return failedMessage;
    }
}
