package io.farwire.internal.runtime.memory;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The memory of slabs that have been freed, without its pages. Closing a shared arena stops every thread of the JVM, so
 * the addresses are kept for the next slab of their size. Any thread may use it.
 */
final class SpareMemory {

    /** A slab's memory, and the arena that frees it. */
    record Allocation(MemorySegment segment, Arena arena) {}

    private final Map<Long, Deque<Allocation>> bySize = new HashMap<>();
    private volatile Predicate<MemorySegment> discard = _ -> false;
    private volatile boolean works;
    private long bytes;
    private boolean closed;

    void discardWith(Predicate<MemorySegment> given) {
        discard = given;
        works = true;
    }

    /** False once pages could not be dropped, as under {@code mlockall}. */
    boolean works() {
        return works;
    }

    synchronized long bytes() {
        return bytes;
    }

    synchronized @Nullable Allocation take(long size) {
        Deque<Allocation> ofSize = bySize.get(size);
        Allocation spare = ofSize == null ? null : ofSize.poll();
        bytes -= spare == null ? 0 : size;
        return spare;
    }

    /** Returns false if the caller has to close the arena. */
    boolean tryKeep(Allocation freed, long mostBytes) {
        if (!discard.test(freed.segment)) {
            works = false;
            return false;
        }
        return add(freed, mostBytes);
    }

    private synchronized boolean add(Allocation freed, long mostBytes) {
        long size = freed.segment.byteSize();
        // Small slabs have few sizes, so their own peak bounds them.
        if (closed || (size > SizeClass.SLAB_BYTES && bytes + size > mostBytes)) {
            return false;
        }
        bySize.computeIfAbsent(size, _ -> new ArrayDeque<>()).push(freed);
        bytes += size;
        return true;
    }

    /** Keeps no more, and returns what the caller has to close. */
    synchronized List<Allocation> close() {
        closed = true;
        List<Allocation> left = bySize.values().stream().flatMap(Deque::stream).toList();
        bySize.clear();
        bytes = 0;
        return left;
    }
}
