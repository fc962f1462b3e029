package io.farwire.internal.runtime.concurrent;

import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A bounded, lock-free stock of reusable objects, which any thread may take from and give to. */
public final class ObjectPool<T> {
    private static final int CAPACITY = 4096;

    private final Supplier<T> factory;
    private final @Nullable Object[] items = new Object[CAPACITY];
    /** For each place, the ticket that may use it next: a giver's own, or one more than a taker's. */
    private final AtomicLongArray turns = new AtomicLongArray(CAPACITY);

    private final AtomicLong given = new AtomicLong();
    private final AtomicLong taken = new AtomicLong();

    public ObjectPool(Supplier<T> factory) {
        this.factory = factory;
        for (int place = 0; place < CAPACITY; place++) {
            turns.setPlain(place, place);
        }
    }

    /** Makes a new one if none is in stock. */
    @SuppressWarnings("unchecked") // Only give() stores.
    public T take() {
        long ticket = ticket(taken, 1);
        if (ticket < 0) {
            return factory.get();
        }
        int place = (int) (ticket % CAPACITY);
        T item = (T) Objects.requireNonNull(items[place]);
        items[place] = null;
        turns.setRelease(place, ticket + CAPACITY);
        return item;
    }

    /** Leaves it to the collector if the stock is full. */
    public void give(T item) {
        long ticket = ticket(given, 0);
        if (ticket >= 0) {
            int place = (int) (ticket % CAPACITY);
            items[place] = item;
            turns.setRelease(place, ticket + 1);
        }
    }

    private long ticket(AtomicLong counter, int lead) {
        while (true) {
            long ticket = counter.get();
            long ahead = turns.getAcquire((int) (ticket % CAPACITY)) - (ticket + lead);
            if (ahead < 0) {
                return -1;
            }
            if (ahead == 0 && counter.compareAndSet(ticket, ticket + 1)) {
                return ticket;
            }
        }
    }
}
