package io.farwire.internal.runtime.os;

import io.farwire.verbs.libc.Downcall;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** Gives memory back to the kernel, and keeps its addresses. That can block, so a loop discards nothing. */
public final class ResidentPages {
    private static final int MADV_DONTNEED = 4;
    private static final int MADV_REMOVE = 9;

    private static final class Size {
        static final long BYTES = Downcall.call("getpagesize", 0, 0, 0);
    }

    private ResidentPages() {}

    /** Drops the whole pages within private memory, which then read as zeroes. Returns false if it cannot. */
    public static boolean discard(MemorySegment memory) {
        return advise(memory, MADV_DONTNEED);
    }

    /** As {@link #discard}, for a memory file, whose other mappings lose the pages too. */
    public static boolean discardShared(MemorySegment memory) {
        return advise(memory, MADV_REMOVE);
    }

    /** Whether none of the whole pages within a mapping takes memory. It touches none. Returns false if it cannot tell. */
    public static boolean areDiscarded(MemorySegment memory) {
        MemorySegment pages = wholePages(memory);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment flags = arena.allocate(pages.byteSize() / Size.BYTES);
            return Kernel.attempt(Syscall.MINCORE, flags, pages.address(), pages.byteSize(), flags.address(), 0, 0)
                            != Kernel.FAILED
                    && flags.mismatch(arena.allocate(flags.byteSize())) == -1;
        }
    }

    private static boolean advise(MemorySegment memory, int advice) {
        MemorySegment pages = wholePages(memory);
        return pages.byteSize() == 0
                || Kernel.attempt(Syscall.MADVISE, memory, pages.address(), pages.byteSize(), advice, 0, 0)
                        != Kernel.FAILED;
    }

    private static MemorySegment wholePages(MemorySegment memory) {
        long start = Math.ceilDiv(memory.address(), Size.BYTES) * Size.BYTES;
        long end = (memory.address() + memory.byteSize()) & -Size.BYTES;
        return end <= start ? MemorySegment.NULL : memory.asSlice(start - memory.address(), end - start);
    }
}
