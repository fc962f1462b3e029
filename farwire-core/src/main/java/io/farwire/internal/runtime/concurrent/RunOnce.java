package io.farwire.internal.runtime.concurrent;

import org.jspecify.annotations.Nullable;

/** An action that the first caller performs. Any other waits until that has finished. */
public final class RunOnce implements Runnable {
    private @Nullable Runnable action;

    public RunOnce(Runnable action) {
        this.action = action;
    }

    @Override
    public synchronized void run() {
        Runnable first = action;
        action = null;
        if (first != null) {
            first.run();
        }
    }
}
