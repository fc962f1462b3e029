package io.farwire.internal.runtime.loop;

/** Work for the end of an iteration, done once however often it was asked for. This is where batching comes from. */
public abstract class DeferredTask {
    boolean due;

    protected abstract void run();

    public final boolean isDue() {
        return due;
    }

    public static DeferredTask of(Runnable action) {
        return new DeferredTask() {
            @Override
            protected void run() {
                action.run();
            }
        };
    }
}
