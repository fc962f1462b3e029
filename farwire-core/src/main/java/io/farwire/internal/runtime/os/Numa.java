package io.farwire.internal.runtime.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.BitSet;
import java.util.OptionalInt;

/** The machine's NUMA nodes, and the CPUs that a thread may run on. */
public final class Numa {
    /** For 8,192 CPUs, the most that Linux can be built for. */
    private static final int MASK_BYTES = 1024;

    private Numa() {}

    /** The node of the core that the calling thread is on, if the kernel tells. */
    public static OptionalInt currentNode() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment node = arena.allocate(ValueLayout.JAVA_INT);
            return Kernel.attempt(Syscall.GETCPU, node, 0, node.address(), 0, 0, 0) == 0
                    ? OptionalInt.of(node.get(ValueLayout.JAVA_INT, 0))
                    : OptionalInt.empty();
        }
    }

    /** The CPUs of the process's first thread, which no loop runs on. Empty if the kernel does not tell. */
    static BitSet processCpus() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask = arena.allocate(MASK_BYTES, Long.BYTES);
            Kernel.attempt(
                    Syscall.SCHED_GETAFFINITY, mask, ProcessHandle.current().pid(), MASK_BYTES, mask.address(), 0, 0);
            return BitSet.valueOf(mask.toArray(ValueLayout.JAVA_LONG));
        }
    }

    /** Keeps the calling thread to these CPUs, unless the kernel refuses, as it does if there are none. */
    static void confineTo(BitSet cpus) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment mask = arena.allocateFrom(ValueLayout.JAVA_LONG, cpus.toLongArray());
            Kernel.attempt(Syscall.SCHED_SETAFFINITY, mask, 0, mask.byteSize(), mask.address(), 0, 0);
        }
    }
}
