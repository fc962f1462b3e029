package io.farwire.internal.connection.rpc;

import io.farwire.FarwireException;
import io.farwire.SendResult;
import io.farwire.internal.connection.Session;
import io.farwire.internal.connection.send.FileRange;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.blocking.AccessGuard;
import io.farwire.internal.runtime.blocking.Promise;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.wire.Frames;
import java.util.ArrayDeque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Replies that are still to be read from their files. Each takes memory only when there is room for it to leave. */
public final class FileReplies {
    private record Job(long id, FileRange range, AccessGuard guard, Promise<Void> promise) {}

    private final Session session;
    private final Line line;
    private final long limit;
    private final ArrayDeque<Job> waiting = new ArrayDeque<>(1);
    private final AtomicLong loadingBytes = new AtomicLong();

    /** From the call until the reply is in its lane, so that a close waits for it. */
    private final AtomicInteger unfinished = new AtomicInteger();

    /** @param limit the bytes that may be loading or queued before another file is read */
    FileReplies(Session session, Line line, long limit) {
        this.session = session;
        this.line = line;
        this.limit = limit;
    }

    /** Any thread. */
    public CompletableFuture<Void> reply(long id, FileRange range) {
        AccessGuard guard = new AccessGuard();
        Job job = new Job(id, range, guard, Promise.ofNothing(line, guard));
        unfinished.incrementAndGet();
        if (!line.onLoop(() -> enqueue(job))) {
            finish(job, line.refusedAsClosed());
        }
        return job.promise.future();
    }

    private void enqueue(Job job) {
        SendResult result = session.responder.check(job.id, job.range.length());
        if (result == SendResult.ACCEPTED) {
            waiting.add(job);
            line.pumpSoon();
        } else {
            finish(job, line.refusal(result));
        }
    }

    void pump() {
        for (Job job; line.cause() == null && (job = waiting.peek()) != null; ) {
            if (!session.responder.isOwed(job.id)) {
                finish(waiting.remove(), null);
                continue;
            }
            Memory block = hasSpace() ? session.repliesOut.items.block(job.range.length()) : null;
            if (block == null) {
                return;
            }
            load(waiting.remove(), block);
        }
    }

    private boolean hasSpace() {
        return loadingBytes.get() + session.repliesOut.queuedBytes()
                < line.pool.budget().bound(limit);
    }

    private void load(Job job, Memory block) {
        long length = job.range.length();
        SendLane lane = session.repliesOut;
        loadingBytes.addAndGet(length);
        var _ = job.range.load(block, line.node.workers(), job.guard).whenComplete((_, unread) -> {
            FarwireException failure = null;
            try {
                if (unread != null) {
                    block.release();
                    failure = Failures.of(unread);
                    session.responder.replyError(job.id, failure.getMessage());
                } else if (lane.submitIgnoringBound(lane.items.inBlock(Frames.REPLY, job.id, block, length))
                        != SendResult.ACCEPTED) {
                    failure = line.refusedAsClosed();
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
        line.wake();
        job.promise.onComplete(0, failure);
    }

    boolean isCongested() {
        return !waiting.isEmpty() && !hasSpace();
    }

    /** Any thread. */
    boolean isIdle() {
        return unfinished.get() == 0;
    }

    void end(FarwireException cause) {
        while (!waiting.isEmpty()) {
            FarwireException failure = Failures.endedBy(cause, true);
            finish(waiting.remove(), failure);
        }
    }
}
