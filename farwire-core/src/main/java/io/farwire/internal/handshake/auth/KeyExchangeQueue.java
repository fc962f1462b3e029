package io.farwire.internal.handshake.auth;

import java.util.LinkedHashSet;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Runs a node's key exchanges on a few of its workers. Strangers can ask for any number, and must not keep the workers from open connections.
 * Each waiting turn belongs to a handshake, which bounds them. Any thread may use it.
 */
public final class KeyExchangeQueue {
    private static final int MOST_RUNNING = 4;
    private final Executor workers;
    private final Runnable work = this::work;
    private final LinkedHashSet<Runnable> waiting = new LinkedHashSet<>();
    private int running;

    public KeyExchangeQueue(Executor workers) {
        this.workers = workers;
    }

    /** The turn must not throw. */
    void add(Runnable turn) {
        if (enqueue(turn)) {
            try {
                workers.execute(work);
            } catch (OutOfMemoryError thrown) {
                leave();
                throw thrown;
            }
        }
    }

    /** Returns whether it takes another worker. */
    private synchronized boolean enqueue(Runnable turn) {
        waiting.add(turn);
        if (running == MOST_RUNNING) {
            return false;
        }
        running++;
        return true;
    }

    synchronized void remove(Runnable turn) {
        waiting.remove(turn);
    }

    private void work() {
        for (Runnable turn = next(); turn != null; turn = next()) {
            turn.run();
        }
    }

    private synchronized @Nullable Runnable next() {
        if (waiting.isEmpty()) {
            leave();
            return null;
        }
        return waiting.removeFirst();
    }

    private synchronized void leave() {
        running--;
    }
}
