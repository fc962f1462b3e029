package io.farwire.internal.loop;

/** Work for the end of a turn, done once however often it was asked for. This is where batching comes from. */
public abstract class Chore {
    boolean due;

    protected abstract void run();

    public final boolean isDue() {
        return due;
    }

    public static Chore of(Runnable action) {
        return new Chore() {
            @Override
            protected void run() {
                action.run();
            }
        };
    }
}
