package io.farwire.internal.node;

import io.farwire.internal.log.Log;
import io.farwire.internal.loop.Deadlines;

/** A thread of the node's own, which drives one loop until that has closed. */
final class LoopThread extends Thread {
    private final Home home;

    LoopThread(Home home, int number) {
        super(Threads.rootGroup(), null, "farwire-loop-" + number, 0, false);
        this.home = home;
        Threads.detach(this, false);
    }

    @Override
    public void run() {
        while (!home.gone.isDone()) {
            try {
                if (!home.finishIfEmpty()) {
                    home.loop.poll(Deadlines.FOREVER_NANOS);
                }
            } catch (Throwable failure) {
                Log.error("A Farwire loop failed, and goes on.", failure);
            }
            // A handler may have set it, and it would turn every sleep into a spin.
            Thread.interrupted();
        }
    }
}
