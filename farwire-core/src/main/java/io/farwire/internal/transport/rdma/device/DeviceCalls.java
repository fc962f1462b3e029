package io.farwire.internal.transport.rdma.device;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.verbs.libc.HeapRetry;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends one owner's blocking calls to the workers, and brings their results back to its loop. A result that comes after
 * the owner or the loop has closed is disposed of on a worker.
 */
public final class DeviceCalls {
    /** What a worker does. */
    public interface Work<T> {
        T call() throws FarwireException;
    }

    /** The same with no result. */
    public interface Call {
        void run() throws FarwireException;
    }

    /** What the loop does with the result, which it then owns. */
    public interface Continuation<T> {
        void accept(T result) throws FarwireException;
    }

    /** An owner that never heard of its call would wait until its deadline. */
    private static final HeapRetry<Job<?>> BRING_BACK = new HeapRetry<>(Job::bringBack);

    private final Executor workers;
    private final RefCountedScope transport;
    private final EventLoop loop;
    private final Consumer<FarwireException> onFailure;
    private int running;
    private boolean cancelled;

    /** @param transport kept open while a worker is in a call */
    public DeviceCalls(
            Executor workers, RefCountedScope transport, EventLoop loop, Consumer<FarwireException> onFailure) {
        this.workers = workers;
        this.transport = transport;
        this.loop = loop;
        this.onFailure = onFailure;
    }

    public <T> void run(Work<T> work, Continuation<T> then, Consumer<T> dispose) {
        run(new RefCountedScope(), work, then, dispose, onFailure);
    }

    /** Runs a call that has no result, and then releases {@code needs}. */
    public void runHolding(RefCountedScope needs, Call work, Runnable then) {
        Work<Boolean> call;
        Continuation<Boolean> next;
        try {
            call = () -> {
                work.run();
                return true;
            };
            next = _ -> then.run();
        } catch (OutOfMemoryError exhausted) {
            needs.release();
            throw exhausted;
        }
        run(needs, call, next, _ -> {}, onFailure);
    }

    /** Runs {@code then} on the loop after a pause, which counts as a call. */
    public void runAfter(Duration pause, Runnable then) {
        Runnable resume = () -> {
            running--;
            if (!cancelled) {
                continueWith(then, Runnable::run);
            }
        };
        new Timer(loop, resume).start(pause);
        running++;
    }

    /** Tells the owner, as if a call had failed. */
    public void fail(FarwireException failure) {
        onFailure.accept(failure);
    }

    /**
     * Does the work off the loop, and hands its result to the loop.
     *
     * @param needs a reference to what the work uses, which is released on the loop if that is still open
     */
    public <T> void run(
            RefCountedScope needs,
            Work<T> work,
            Continuation<T> then,
            Consumer<T> dispose,
            Consumer<FarwireException> otherwise) {
        transport.retain();
        running++;
        try {
            workers.execute(new Job<>(needs, work, then, dispose, otherwise));
        } catch (OutOfMemoryError notHandedOver) {
            running--;
            transport.release();
            needs.release();
            throw notHandedOver;
        }
    }

    /** One call. What it needs for the way back is made beforehand, so that a full heap cannot lose its result. */
    private final class Job<T> implements Runnable {
        private final RefCountedScope needs;
        private final Work<T> work;
        private final Continuation<T> then;
        private final Consumer<T> dispose;
        private final Consumer<FarwireException> otherwise;
        private final Runnable onLoop = this::finish;
        private final Runnable discard = this::discard;
        private @Nullable T result;
        private @Nullable Throwable thrown;
        private @Nullable FarwireException failure;
        private boolean isBack;

        Job(
                RefCountedScope needs,
                Work<T> work,
                Continuation<T> then,
                Consumer<T> dispose,
                Consumer<FarwireException> otherwise) {
            this.needs = needs;
            this.work = work;
            this.then = then;
            this.dispose = dispose;
            this.otherwise = otherwise;
        }

        @Override
        public void run() {
            try {
                result = work.call();
            } catch (FarwireException | RuntimeException | Error failed) {
                thrown = failed;
            }
            try {
                BRING_BACK.run(this);
            } finally {
                if (!isBack) {
                    RefCountedScope.quietly(discard);
                }
                transport.release();
            }
        }

        void bringBack() {
            failure = thrown == null ? null : RdmaFailures.of(thrown);
            isBack = loop.submit(onLoop);
        }

        private void finish() {
            running--;
            if (cancelled) {
                RefCountedScope.quietlyOn(workers, discard);
                return;
            }
            needs.release();
            if (failure != null) {
                otherwise.accept(failure);
            } else {
                continueWith(Objects.requireNonNull(result), then);
            }
        }

        private void discard() {
            try {
                if (result != null) {
                    dispose.accept(result);
                }
            } finally {
                needs.release();
            }
        }
    }

    private <T> void continueWith(T result, Continuation<T> then) {
        try {
            then.accept(result);
        } catch (FarwireException | RuntimeException | Error failure) {
            onFailure.accept(RdmaFailures.of(failure));
        }
    }

    public boolean isBusy() {
        return running > 0;
    }

    public void cancel() {
        cancelled = true;
    }
}
