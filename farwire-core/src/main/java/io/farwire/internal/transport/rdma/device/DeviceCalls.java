package io.farwire.internal.transport.rdma.device;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.concurrent.Threads;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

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
            workers.execute(() -> {
                try {
                    T result = work.call();
                    bringBack(needs, () -> continueWith(result, then), () -> dispose.accept(result));
                } catch (FarwireException | RuntimeException | Error failure) {
                    bringBackFailure(needs, failure, otherwise);
                } finally {
                    transport.release();
                }
            });
        } catch (OutOfMemoryError notHandedOver) {
            running--;
            transport.release();
            needs.release();
            throw notHandedOver;
        }
    }

    /** An owner that never heard of it would wait until its deadline. */
    private void bringBackFailure(RefCountedScope needs, Throwable failure, Consumer<FarwireException> otherwise) {
        for (int tries = 1; ; tries++) {
            try {
                FarwireException cause = RdmaFailures.of(failure);
                bringBack(needs, () -> otherwise.accept(cause), () -> {});
                return;
            } catch (OutOfMemoryError full) {
                Threads.awaitHeap(tries, full);
            }
        }
    }

    private void bringBack(RefCountedScope needs, Runnable ifWanted, Runnable ifNot) {
        boolean accepted = loop.submit(() -> {
            running--;
            if (cancelled) {
                discard(ifNot, needs);
            } else {
                needs.release();
                ifWanted.run();
            }
        });
        if (!accepted) {
            RefCountedScope.quietly(ifNot);
            needs.release();
        }
    }

    private void discard(Runnable dispose, RefCountedScope needs) {
        RefCountedScope unwanted = new RefCountedScope(workers);
        unwanted.onRelease(needs::release);
        unwanted.onRelease(dispose);
        unwanted.release();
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
