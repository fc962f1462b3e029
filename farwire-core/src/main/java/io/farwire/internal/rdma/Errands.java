package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.internal.loop.EventLoop;
import java.util.function.Consumer;

/**
 * Sends one owner's blocking calls to the workers, and brings their results back to its loop. A result that comes after
 * the owner or the loop has closed is disposed of.
 */
final class Errands {
    /** What a worker does. */
    interface Work<T> {
        T call() throws FarwireException;
    }

    /** The same with no result. */
    interface Call {
        void run() throws FarwireException;
    }

    /** What the loop does with the result, which it then owns. */
    interface Sequel<T> {
        void accept(T result) throws FarwireException;
    }

    private final Plant plant;
    private final EventLoop loop;
    private final Consumer<FarwireException> onFailure;
    private int running;
    private boolean cancelled;

    Errands(Plant plant, EventLoop loop, Consumer<FarwireException> onFailure) {
        this.plant = plant;
        this.loop = loop;
        this.onFailure = onFailure;
    }

    <T> void run(Work<T> work, Sequel<T> then, Consumer<T> dispose) {
        run(new Holds(), work, then, dispose, onFailure);
    }

    /** Runs a call that has no result, and then releases {@code needs}. */
    void lend(Holds needs, Call work, Runnable then) {
        Work<Boolean> call = () -> {
            work.run();
            return true;
        };
        run(needs, call, _ -> then.run(), _ -> {}, onFailure);
    }

    /** @param needs a hold on what the work uses, which is released on the loop if that is still open */
    <T> void run(Holds needs, Work<T> work, Sequel<T> then, Consumer<T> dispose, Consumer<FarwireException> otherwise) {
        plant.holds.retain();
        running++;
        plant.workers.execute(() -> {
            try {
                T result = work.call();
                bringBack(needs, () -> continueWith(result, then), () -> dispose.accept(result));
            } catch (FarwireException | RuntimeException | Error failure) {
                bringBack(needs, () -> otherwise.accept(Failures.of(failure)), () -> {});
            } finally {
                plant.holds.release();
            }
        });
    }

    private void bringBack(Holds needs, Runnable ifWanted, Runnable ifNot) {
        boolean accepted = loop.submit(() -> {
            running--;
            if (cancelled) {
                Holds.quietly(ifNot);
                needs.release();
            } else {
                needs.release();
                ifWanted.run();
            }
        });
        if (!accepted) {
            Holds.quietly(ifNot);
            needs.release();
        }
    }

    private <T> void continueWith(T result, Sequel<T> then) {
        try {
            then.accept(result);
        } catch (FarwireException | RuntimeException | Error failure) {
            onFailure.accept(Failures.of(failure));
        }
    }

    boolean isBusy() {
        return running > 0;
    }

    void cancel() {
        cancelled = true;
    }
}
