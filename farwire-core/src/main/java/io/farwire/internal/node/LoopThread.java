package io.farwire.internal.node;

import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.concurrent.Threads;
import io.farwire.internal.runtime.log.Log;

/** A thread of the node's own, which drives one loop until that has closed. */
final class LoopThread extends Thread {
    private final NodeLoop nodeLoop;

    LoopThread(NodeLoop nodeLoop, int number) {
        super(Threads.rootGroup(), null, "farwire-loop-" + number, 0, false);
        this.nodeLoop = nodeLoop;
        Threads.detach(this, false);
    }

    @Override
    public void run() {
        while (!nodeLoop.closed().isDone()) {
            try {
                if (!nodeLoop.finishIfEmpty()) {
                    nodeLoop.eventLoop().poll(Deadlines.FOREVER_NANOS);
                }
            } catch (Throwable failure) {
                Log.error("A Farwire loop failed, and goes on.", failure);
            }
            // A handler may have set it, and it would turn every sleep into a spin.
            Thread.interrupted();
        }
    }
}
