package io.farwire.verbs;

import io.farwire.verbs.internal.Memory;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.WeakHashMap;

/**
 * Closes a device's regions before their arena frees the memory.
 *
 * <p>A shared arena runs its clean-up actions newest first, so a hook added after an allocation runs before that
 * allocation is freed. Hooks cannot be removed. To keep them few, one is added only for a range that no earlier hook
 * covers; registering slices of a region again and again adds none.
 *
 * <p>A confined arena frees its first allocation before any hook, so its memory is refused.
 */
final class ArenaGuard {
    /** Never started. Whatever this thread could not reach is confined. */
    private static final Thread UNAUTHENTICATED = unstartedThread();

    private final Map<MemorySegment.Scope, Watch> watches = Collections.synchronizedMap(new WeakHashMap<>());

    private static Thread unstartedThread() {
        // It lives as long as this class, so it must not keep the thread group or class loader of the first caller.
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread thread = new Thread(root, null, "farwire-unstarted", 0, false);
        thread.setContextClassLoader(null);
        return thread;
    }

    static void requireGuardable(MemorySegment memory) {
        requireAlive(memory);
        if (!memory.isAccessibleBy(UNAUTHENTICATED)) {
            throw new IllegalArgumentException("A confined arena could free this memory while the card uses it."
                    + " Allocate it from Arena.ofShared() or Arena.ofAuto().");
        }
    }

    private static void requireAlive(MemorySegment memory) {
        if (!memory.scope().isAlive()) {
            throw new IllegalStateException("The segment's arena is closed.");
        }
    }

    void watch(MemoryRegion region) {
        MemorySegment.Scope scope = region.segment().scope();
        if (!scope.equals(Arena.global().scope())) {
            watches.computeIfAbsent(scope, _ -> new Watch()).add(region);
        }
    }

    void forget(MemoryRegion region) {
        Watch watch = watches.get(region.segment().scope());
        if (watch != null) {
            watch.remove(region);
        }
    }

    /** Refers to its scope only through open regions, which is what keeps an automatic arena alive for them. */
    private static final class Watch {
        private final Set<MemoryRegion> regions = new HashSet<>();
        /** Disjoint ranges, from start to end, that were allocated before the newest hook. */
        private final TreeMap<Long, Long> covered = new TreeMap<>();

        synchronized void add(MemoryRegion region) {
            MemorySegment memory = region.segment();
            long start = memory.address();
            long end = start + memory.byteSize();
            Map.Entry<Long, Long> below = covered.floorEntry(start);
            if (below == null || below.getValue() < end) {
                Memory.onClose(memory.scope(), this::closeRegions);
                cover(start, end);
            }
            // Alive under this lock means that the hook is still to come, and will see the region.
            requireAlive(memory);
            if (!region.isClosed()) {
                regions.add(region);
            }
        }

        private void cover(long start, long end) {
            for (var near = covered.floorEntry(end);
                    near != null && near.getValue() >= start;
                    near = covered.floorEntry(end)) {
                start = Math.min(start, near.getKey());
                end = Math.max(end, near.getValue());
                covered.remove(near.getKey());
            }
            covered.put(start, end);
        }

        synchronized void remove(MemoryRegion region) {
            regions.remove(region);
        }

        private void closeRegions() {
            List<Runnable> steps = new ArrayList<>();
            synchronized (this) {
                regions.forEach(region -> steps.add(region::close));
            }
            Resource.runAll(steps);
        }
    }
}
