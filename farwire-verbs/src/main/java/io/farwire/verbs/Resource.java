package io.farwire.verbs;

import io.farwire.verbs.libc.HeapRetry;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;

/**
 * A native object that is destroyed once, after all that depends on it, and never during a call that uses it. Control
 * calls pin it; posts and polls use the cheaper guard in {@link DataPathResource}.
 */
public abstract class Resource implements AutoCloseable {
    private static final long PAUSE_NANOS = 50_000;

    private static final HeapRetry<Resource> PLAN_CLOSING = new HeapRetry<>(Resource::planClosing);
    private static final HeapRetry<Resource> DESTROY = new HeapRetry<>(Resource::destroy);
    private static final HeapRetry<Resource> LEAVE_PARENTS = new HeapRetry<>(gone -> gone.parents.forEach(gone::leave));

    /** The C pointer. It may be followed only while pinned. */
    final long handle;

    private final AtomicInteger pins = new AtomicInteger();
    private final Set<Resource> dependents = Collections.synchronizedSet(LinkedHashSet.newLinkedHashSet(1));
    private final Set<Resource> parents = new CopyOnWriteArraySet<>();
    /** Taken from parent to dependent only, and never by a thread that holds a pin. */
    private final Object closing = new Object();

    private final Pin pin = this::unpin;
    private final List<Runnable> closingSteps = new ArrayList<>();

    private volatile boolean closed;

    Resource(long handle) {
        this.handle = handle;
    }

    /** Frees the native object. Nothing uses it or depends on it any more. It is repeated if it runs out of heap. */
    abstract void destroy();

    /** Frees what had to outlast the native object. */
    void afterDestroy() {}

    /** Whether {@link #close} has begun, on this object or through one that it depends on. */
    public boolean isClosed() {
        return closed;
    }

    /**
     * Closes everything that depends on this object, and then the object. Any thread may call it, any number of times.
     * It waits for calls in progress on other threads; their later calls throw {@link IllegalStateException}.
     *
     * @throws VerbsException if the device refuses; the rest is closed all the same
     */
    @Override
    public void close() {
        synchronized (closing) {
            if (closed) {
                return;
            }
            closed = true;
            PLAN_CLOSING.run(this);
            runAll(closingSteps);
            closingSteps.clear();
        }
    }

    private void planClosing() {
        awaitCalls();
        closingSteps.clear();
        dependents().reversed().forEach(dependent -> closingSteps.add(dependent::close));
        closingSteps.add(() -> {
            DESTROY.run(this);
            afterDestroy();
        });
        closingSteps.add(() -> LEAVE_PARENTS.run(this));
    }

    /** Runs every step, and then throws the first failure. */
    static void runAll(List<Runnable> steps) {
        Throwable first = null;
        // An iterator would take heap.
        for (int i = 0; i < steps.size(); i++) {
            try {
                steps.get(i).run();
            } catch (RuntimeException | Error e) {
                if (first == null) {
                    first = e;
                } else if (!first.equals(e)) {
                    first.addSuppressed(e);
                }
            }
        }
        if (first instanceof Error error) {
            throw error;
        }
        if (first != null) {
            throw (RuntimeException) first;
        }
    }

    void awaitCalls() {
        while (pins.get() != 0) {
            pause();
        }
    }

    static void pause() {
        LockSupport.parkNanos(PAUSE_NANOS);
    }

    final List<Resource> dependents() {
        return new ArrayList<>(dependents);
    }

    /**
     * Makes a native object and its wrapper, and adopts that, so that a full heap cannot come between them. This object must be pinned.
     *
     * @param link tells any others of the wrapper. It and {@code wrap} are repeated if they run out of heap
     */
    final <R extends Resource> R create(LongSupplier make, LongFunction<R> wrap, Consumer<R> link) {
        List<R> wrapper = new ArrayList<>(1);
        long[] made = new long[1];
        HeapRetry<Resource> wrapping = new HeapRetry<>(parent -> {
            if (wrapper.isEmpty()) {
                wrapper.add(wrap.apply(made[0]));
            }
            link.accept(parent.adopt(wrapper.getFirst()));
        });
        made[0] = make.getAsLong();
        wrapping.run(this);
        return wrapper.getFirst();
    }

    final <R extends Resource> R create(LongSupplier make, LongFunction<R> wrap) {
        return create(make, wrap, _ -> {});
    }

    /** Makes closing this object close {@code dependent} first. This object must be pinned. */
    final <R extends Resource> R adopt(R dependent) {
        Resource resource = dependent;
        resource.parents.add(this);
        dependents.add(resource);
        return dependent;
    }

    final void leave(Resource parent) {
        parent.dependents.remove(this);
        parents.remove(parent);
    }

    final boolean tryPin() {
        pins.incrementAndGet();
        if (closed) {
            unpin();
            return false;
        }
        return true;
    }

    final void unpin() {
        pins.decrementAndGet();
    }

    /** Holds off destruction until the result is closed. */
    final Pin pin() {
        if (!tryPin()) {
            throw closedException();
        }
        return pin;
    }

    final IllegalStateException closedException() {
        return new IllegalStateException("This " + getClass().getSimpleName() + " is closed.");
    }

    interface Pin extends AutoCloseable {
        @Override
        void close();
    }
}
