package io.farwire.internal.runtime.os;

import io.farwire.verbs.libc.Downcall;
import java.lang.foreign.MemorySegment;

/** Gives memory back to the kernel, and keeps its addresses. Both calls can block, so a loop makes neither. */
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

    private static boolean advise(MemorySegment memory, int advice) {
        long start = Math.ceilDiv(memory.address(), Size.BYTES) * Size.BYTES;
        long end = (memory.address() + memory.byteSize()) & -Size.BYTES;
        return end <= start
                || Kernel.attempt(Syscall.MADVISE, memory, start, end - start, advice, 0, 0) != Kernel.FAILED;
    }
}
