package io.farwire.internal.runtime.concurrent;

import io.farwire.SendResult;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLongFieldUpdater;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * How any thread hands work to one consumer, with no lock and no allocation: a linked queue behind a gate.
 *
 * <p>The gate is one word that holds the weight inside and a closed bit. So an item that was accepted is always seen
 * by a consumer that closes the gate and then drains.
 */
public final class MpscQueue<T extends MpscQueue.Item> {
    private static final long CLOSED = Long.MIN_VALUE;
    private static final AtomicReferenceFieldUpdater<Item, @Nullable Item> NEXT =
            AtomicReferenceFieldUpdater.newUpdater(Item.class, Item.class, "next");

    @SuppressWarnings("rawtypes") // A class literal has no type arguments.
    private static final AtomicLongFieldUpdater<MpscQueue> GATE =
            AtomicLongFieldUpdater.newUpdater(MpscQueue.class, "gate");

    /** Something that can wait in one queue at a time. */
    public static class Item {
        volatile @Nullable Item next;
        private long weight;
    }

    private volatile long gate;
    /** Keeps the list from ever being empty, so that an item is free for reuse once it is polled. */
    private final Item stub = new Item();

    private final AtomicReference<Item> tail = new AtomicReference<>(stub);
    private Item head = stub;

    /** Accepts the item if the weight already inside is below {@code limit}. The weight must be positive. */
    public SendResult offer(T item, long weight, long limit) {
        for (long inside = gate; ; inside = gate) {
            if (inside < 0) {
                return SendResult.CLOSED;
            }
            if (inside >= limit) {
                return SendResult.FULL;
            }
            if (GATE.compareAndSet(this, inside, inside + weight)) {
                ((Item) item).weight = weight;
                link(item);
                return SendResult.ACCEPTED;
            }
        }
    }

    private void link(Item item) {
        Objects.requireNonNull(tail.getAndSet(item)).next = item;
    }

    /** Otherwise the stub, or any item that is kept, would hold on to every item that came after it. */
    private static void unlink(Item item) {
        NEXT.lazySet(item, null);
    }

    /** The next item, or null if there is none or its producer is still linking it. Consumer only. */
    @SuppressWarnings({"unchecked", "ReferenceEquality"}) // Everything but the stub came through offer().
    public @Nullable T poll() {
        if (head == stub) {
            Item first = stub.next;
            if (first == null) {
                return null;
            }
            head = first;
            unlink(stub);
        }
        Item item = head;
        if (item.next == null && tail.get() == item) {
            link(stub);
        }
        Item next = item.next;
        if (next == null) {
            return null;
        }
        head = next;
        unlink(item);
        GATE.addAndGet(this, -item.weight);
        return (T) item;
    }

    /** As {@link #poll()}, but waits out a producer that is between two instructions. Null means empty. */
    public @Nullable T take() {
        while (!isEmpty()) {
            T item = poll();
            if (item != null) {
                return item;
            }
            letProducerRun();
        }
        return null;
    }

    @SuppressWarnings("ThreadPriorityCheck") // The producer may have lost its core to this very thread.
    private static void letProducerRun() {
        Thread.yield();
    }

    public long weight() {
        return gate & ~CLOSED;
    }

    public boolean isEmpty() {
        return weight() == 0;
    }

    public boolean isOpenAndEmpty() {
        return gate == 0;
    }

    public boolean isClosed() {
        return gate < 0;
    }

    /** Refuses every later offer. Any thread. */
    public void close() {
        GATE.getAndUpdate(this, inside -> inside | CLOSED);
    }
}
