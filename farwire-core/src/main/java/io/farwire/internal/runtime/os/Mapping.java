package io.farwire.internal.runtime.os;

import io.farwire.internal.runtime.concurrent.RefCounted;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;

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

    /** MREMAP_MAYMOVE and MREMAP_FIXED. */
    private static final int MREMAP_TO = 1 | 2;

    /** Addresses by size. There are never more than the process has had mappings at once. */
    private static final Map<Long, Queue<Long>> SPARE = new ConcurrentHashMap<>();

    private final MemorySegment memory;

    @SuppressWarnings("restricted") // The addresses stay mapped for good.
    private Mapping(long address, long bytes) {
        memory = MemorySegment.ofAddress(address).reinterpret(bytes);
    }

    static Mapping of(Kernel kernel, int file, long bytes) throws OsException {
        Long spare = spares(bytes).poll();
        long address;
        try {
            address = map(kernel, bytes, MAP_SHARED, file);
        } catch (OsException failure) {
            if (spare != null) {
                spares(bytes).add(spare);
            }
            throw failure;
        }
        if (spare != null) {
            move(kernel, address, bytes, spare);
        }
        return new Mapping(spare != null ? spare : address, bytes);
    }

    private static Queue<Long> spares(long bytes) {
        return SPARE.computeIfAbsent(bytes, _ -> new ConcurrentLinkedQueue<>());
    }

    private static long map(Kernel kernel, long bytes, int flags, int file) throws OsException {
        return Kernel.check(
                Syscall.MMAP, kernel.call(Syscall.MMAP, MemorySegment.NULL, 0, bytes, PROT_READ_WRITE, flags, file, 0));
    }

    /** MAP_FIXED would take one call, but when it fails, as a peer's seal can make it, it leaves a hole. */
    private static void move(Kernel kernel, long from, long bytes, long to) throws OsException {
        long result = kernel.call(Syscall.MREMAP, from, bytes, bytes, MREMAP_TO, to);
        if (result < 0) {
            Kernel.attempt(Syscall.MUNMAP, MemorySegment.NULL, from, bytes, 0, 0);
        }
        Kernel.check(Syscall.MREMAP, result);
    }

    public MemorySegment memory() {
        return memory;
    }

    @Override
    protected void recycle() {
        long bytes = memory.byteSize();
        try {
            Kernel kernel = new Kernel();
            move(kernel, map(kernel, bytes, MAP_EMPTY, -1), bytes, memory.address());
            spares(bytes).add(memory.address());
        } catch (OsException | OutOfMemoryError _) {
            // The process is out of mappings or of memory, and must not keep the file.
            Kernel.attempt(Syscall.MUNMAP, MemorySegment.NULL, memory.address(), bytes, 0, 0);
        }
    }
}
