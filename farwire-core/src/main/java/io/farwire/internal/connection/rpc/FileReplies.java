package io.farwire.internal.connection.rpc;

import io.farwire.FarwireException;
import io.farwire.SendResult;
import io.farwire.internal.connection.send.FileRange;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.SendOperations;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.blocking.AccessGuard;
import io.farwire.internal.runtime.blocking.Promise;
import io.farwire.internal.runtime.blocking.Promises;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.wire.Frames;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Replies that are still to be read from their files. Each takes memory only when there is space for it to leave. */
public final class FileReplies {
    private record Job(long id, FileRange range, AccessGuard guard, Promise<Void> promise) {}

    private final Responder responder;
    private final SendLane lane;
    private final SendOperations items;
    private final ConnectionScheduler scheduler;
    private final Promises promises;
    private final MemoryBudget budget;
    private final Executor workers;

    /** The bytes that may be loading or queued before another file is read. */
    private final long limit;

    private final ArrayDeque<Job> waiting = new ArrayDeque<>(1);
    private final AtomicLong loadingBytes = new AtomicLong();

    /** From the call until the reply is in its lane, so that a close waits for it. */
    private final AtomicInteger unfinished = new AtomicInteger();

    public FileReplies(
            Responder responder,
            SendLane lane,
            SendOperations items,
            ConnectionScheduler scheduler,
            Promises promises,
            MemoryBudget budget,
            Executor workers,
            long maxRetained) {
        this.responder = responder;
        this.lane = lane;
        this.items = items;
        this.scheduler = scheduler;
        this.promises = promises;
        this.budget = budget;
        this.workers = workers;
        this.limit = Math.min(maxRetained, budget.limit() / Responder.BUDGET_PARTS);
    }

    /** Any thread. */
    public CompletableFuture<Void> reply(long id, FileRange range) {
        AccessGuard guard = new AccessGuard();
        Job job = new Job(id, range, guard, promises.ofNothing(guard));
        unfinished.incrementAndGet();
        if (!scheduler.onLoop(() -> enqueue(job))) {
            finish(job, scheduler.refusedAsClosed());
        }
        return job.promise.future();
    }

    private void enqueue(Job job) {
        SendResult result = responder.check(job.id, job.range.length());
        if (result == SendResult.ACCEPTED) {
            waiting.add(job);
            scheduler.pumpSoon();
        } else {
            finish(job, lane.refusal(result));
        }
    }

    public void pump() {
        for (Job job; scheduler.isOpen() && (job = waiting.peek()) != null; ) {
            if (!responder.isOwed(job.id)) {
                finish(waiting.remove(), null);
                continue;
            }
            Memory block = hasSpace() ? items.block(job.range.length()) : null;
            if (block == null) {
                return;
            }
            load(waiting.remove(), block);
        }
    }

    private boolean hasSpace() {
        return loadingBytes.get() + lane.queuedBytes() < budget.bound(limit);
    }

    private void load(Job job, Memory block) {
        long length = job.range.length();

        loadingBytes.addAndGet(length);
        var _ = job.range.load(block, workers, job.guard).whenComplete((_, unread) -> {
            FarwireException failure = null;
            try {
                if (unread != null) {
                    block.release();
                    failure = Failures.of(unread);
                    responder.replyError(job.id, failure.getMessage());
                } else if (responder.submit(items.inBlock(Frames.REPLY, job.id, block, length))
                        != SendResult.ACCEPTED) {
                    failure = scheduler.refusedAsClosed();
                }
            } catch (RuntimeException | Error thrown) {
                failure = Failures.of(thrown);
            } finally {
                loadingBytes.addAndGet(-length);
                finish(job, failure);
            }
        });
    }

    private void finish(Job job, @Nullable FarwireException failure) {
        unfinished.decrementAndGet();
        scheduler.wake();
        job.promise.onComplete(0, failure);
    }

    public boolean isCongested() {
        return !waiting.isEmpty() && !hasSpace();
    }

    /** Any thread. */
    public boolean isIdle() {
        return unfinished.get() == 0;
    }

    public void end(FarwireException cause) {
        while (!waiting.isEmpty()) {
            FarwireException failure = Failures.endedBy(cause, true);
            finish(waiting.remove(), failure);
        }
    }
}
