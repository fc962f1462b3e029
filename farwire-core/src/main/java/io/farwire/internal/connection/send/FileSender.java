package io.farwire.internal.connection.send;

import io.farwire.FarwireException;
import io.farwire.SendResult;
import io.farwire.internal.lane.Precondition;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.lane.SendOperations;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.WaitingOperations;
import io.farwire.internal.runtime.blocking.AccessGuard;
import io.farwire.internal.runtime.blocking.Promise;
import io.farwire.internal.runtime.blocking.Promises;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.WaitingBytes;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdAllocator;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** Sends ranges of files as messages. Each takes memory, and is read, only when the lane has room for it. Any thread may use it. */
public final class FileSender {
    private final SendLane lane;
    private final SendOperations items;
    private final WaitingOperations waiting;
    private final ConnectionScheduler scheduler;
    private final Promises promises;
    private final Executor workers;

    public FileSender(
            SendLane lane,
            SendOperations items,
            WaitingOperations waiting,
            ConnectionScheduler scheduler,
            Promises promises,
            Executor workers) {
        this.lane = lane;
        this.items = items;
        this.waiting = waiting;
        this.scheduler = scheduler;
        this.promises = promises;
        this.workers = workers;
    }

    public CompletableFuture<Void> send(FileRange range) {
        Job job = new Job(range);
        SendResult result = lane.checkIgnoringBound(range.length());
        if (result == SendResult.ACCEPTED && waiting.isEmpty() && job.tryAcquire()) {
            result = lane.submitIgnoringBound(job.load());
        } else if (result == SendResult.ACCEPTED) {
            waiting.tryAdd(job, job.promise.future());
        }
        if (result != SendResult.ACCEPTED) {
            job.fail(lane.refusal(result));
        }
        return job.promise.future();
    }

    private final class Job extends WaitingOperations.Operation {
        final AccessGuard guard = new AccessGuard();
        final Promise<Void> promise = promises.ofNothing(guard);
        final FileRange range;

        @Nullable
        Memory block;

        Job(FileRange range) {
            super(WaitingBytes.LEAST, waiting.never());
            this.range = range;
        }

        @Override
        protected boolean isMessage() {
            return true;
        }

        @Override
        protected boolean tryAcquire() {
            block = lane.isFull() ? null : items.block(range.length());
            return block != null;
        }

        @Override
        protected void start() {
            SendOperation item;
            try {
                item = load();
            } catch (OutOfMemoryError exhausted) {
                fail(Failures.of(exhausted));
                return;
            }
            lane.append(item);
        }

        SendOperation load() {
            Memory into = Objects.requireNonNull(block);
            SendOperation item = items.inBlock(Frames.MESSAGE, IdAllocator.NONE, into, range.length());
            CompletableFuture<Void> loading = range.load(into, workers, guard);
            item.done = promise;
            item.precondition = new Loading(loading);
            var _ = loading.whenComplete((_, _) -> scheduler.wake());
            return item;
        }

        @Override
        protected void fail(FarwireException why) {
            promise.fail(why);
        }
    }

    private record Loading(CompletableFuture<Void> loaded) implements Precondition {
        @Override
        public Status check() {
            return !loaded.isDone() ? Status.WAITING : loaded.isCompletedExceptionally() ? Status.FAILED : Status.MET;
        }

        @Override
        public FarwireException failure() {
            return Failures.of(loaded.exceptionNow());
        }
    }
}
