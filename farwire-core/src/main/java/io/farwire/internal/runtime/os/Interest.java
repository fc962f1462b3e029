package io.farwire.internal.runtime.os;

import io.farwire.internal.runtime.loop.Poller;

/** A socket's registration with a poller. Readiness is level-triggered, and reading is always of interest. */
public interface Interest extends Poller.Watch {
    /** Whether to report space to write, which is also how the end of a connect shows. */
    void wantWritable(boolean wanted);

    /** What a poller calls. A socket that has failed counts as readable. */
    interface Callback {
        void onReady(boolean readable, boolean writable);

        /** Comes just before {@link #onReady}, from a poller that can tell that the socket has failed. */
        default void onTrouble() {}
    }
}
