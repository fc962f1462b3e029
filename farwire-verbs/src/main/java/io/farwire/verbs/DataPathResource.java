package io.farwire.verbs;

import io.farwire.verbs.internal.Barrier;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/**
 * A resource whose owning thread calls it too often to pay for an atomic instruction.
 *
 * <p>The owner raises {@code busy} and then reads {@code closed}; a closer raises {@code closed} and then reads {@code
 * busy}. One must see the other, which takes a fence between each one's store and load. The closer, being rare, issues
 * both fences.
 */
abstract class DataPathResource extends Resource {
    private static final VarHandle BUSY;

    static {
        try {
            BUSY = MethodHandles.lookup().findVarHandle(DataPathResource.class, "busy", boolean.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    private volatile boolean busy;

    DataPathResource(long handle) {
        super(handle);
    }

    final void enter() {
        BUSY.setOpaque(this, true);
        if (isClosed()) {
            exit();
            throw closedException();
        }
    }

    final void exit() {
        BUSY.setRelease(this, false);
    }

    @Override
    final void awaitCalls() {
        super.awaitCalls();
        Barrier.fenceAllThreads();
        while (busy) {
            pause();
        }
    }
}
