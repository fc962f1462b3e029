package io.farwire.internal.runtime.os;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.OptionalInt;

/** The machine's NUMA nodes. */
public final class Numa {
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
}
