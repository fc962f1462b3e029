package io.farwire.internal.runtime.os;

import io.farwire.internal.runtime.concurrent.RefCounted;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A memory file's mapping. An application can keep a segment of it by mistake, so unmapping it could crash the JVM, and
 * a shared arena prevents that only by stopping every thread. So its last release, which is slow, puts empty memory in
 * its place, and the next mapping of that size takes the addresses over.
 */
public final class Mapping extends RefCounted {

    private static final int PROT_READ_WRITE = 3;
    private static final int MAP_SHARED = 1;

    /** MAP_PRIVATE, MAP_ANONYMOUS and MAP_NORESERVE. */
    private static final int MAP_EMPTY = 0x2 | 0x20 | 0x4000;

    private static final int MREMAP_MAYMOVE = 1;
    private static final int MREMAP_FIXED = 2;

    /** By size. There are never more than the process has had mappings at once. */
    private static final Map<Long, Spares> SPARES = new ConcurrentHashMap<>();

    /** A stack that needs no heap, so that a release cannot fail. */
    private static final class Spares {
        private @Nullable Mapping top;

        synchronized void push(Mapping spare) {
            spare.next = top;
            top = spare;
        }

        synchronized @Nullable Mapping pop() {
            Mapping spare = top;
            top = spare == null ? null : spare.next;
            return spare;
        }
    }

    private final MemorySegment memory;
    private final Spares spares;
    private @Nullable Mapping next;

    @SuppressWarnings("restricted") // The addresses stay mapped for good.
    private Mapping(long address, long bytes, Spares spares) {
        this.spares = spares;
        memory = MemorySegment.ofAddress(address).reinterpret(bytes);
    }

    static Mapping of(Kernel kernel, int file, long bytes) throws OsException {
        Spares spares = sparesOf(bytes);
        long address = Kernel.check(
                Syscall.MMAP,
                kernel.call(Syscall.MMAP, MemorySegment.NULL, 0, bytes, PROT_READ_WRITE, MAP_SHARED, file, 0));
        return adopt(address, bytes, spares);
    }

    /** Maps so many bytes of the same file, which takes no descriptor. Returns null if the host refuses. The caller holds a reference. */
    public @Nullable Mapping mapAgain(long bytes) {
        Spares ofSize = sparesOf(bytes);
        long address =
                Kernel.attempt(Syscall.MREMAP, MemorySegment.NULL, memory.address(), 0, bytes, MREMAP_MAYMOVE, 0);
        return address == Kernel.FAILED ? null : adopt(address, bytes, ofSize);
    }

    private static Spares sparesOf(long bytes) {
        return SPARES.computeIfAbsent(bytes, _ -> new Spares());
    }

    private static Mapping adopt(long address, long bytes, Spares spares) {
        Mapping spare = spares.pop();
        if (spare != null && spare.replaceWith(address)) {
            spare.resetReferences();
            return spare;
        }
        try {
            return new Mapping(address, bytes, spares);
        } catch (OutOfMemoryError thrown) {
            unmap(address, bytes);
            throw thrown;
        }
    }

    /**
     * Moves other memory to these addresses. If that fails they may have become a hole, and must not be used again. MAP_FIXED
     * would take one call, but a peer's seal could make it fail.
     */
    private boolean replaceWith(long address) {
        long bytes = memory.byteSize();
        return Kernel.attempt(
                        Syscall.MREMAP,
                        MemorySegment.NULL,
                        address,
                        bytes,
                        bytes,
                        MREMAP_MAYMOVE | MREMAP_FIXED,
                        memory.address())
                != Kernel.FAILED;
    }

    private static void unmap(long address, long bytes) {
        Kernel.attempt(Syscall.MUNMAP, MemorySegment.NULL, address, bytes, 0, 0, 0);
    }

    public MemorySegment memory() {
        return memory;
    }

    @Override
    protected void recycle() {
        long bytes = memory.byteSize();
        long empty = Kernel.attempt(Syscall.MMAP, MemorySegment.NULL, 0, bytes, PROT_READ_WRITE, MAP_EMPTY, -1);
        // With no empty memory to be had, the file stays until the next mapping replaces it.
        if (empty == Kernel.FAILED || replaceWith(empty)) {
            spares.push(this);
        } else {
            unmap(empty, bytes);
        }
    }
}
