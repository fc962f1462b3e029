package io.farwire.internal.transport.rdma.memory;

import java.lang.foreign.MemorySegment;

/**
 * The unit in which Linux locks memory.
 *
 * @param bytes a power of two: 4 KiB on x86-64, and often 64 KiB on aarch64
 */
public record Pages(int bytes) {
    /** What registering a range is charged: every page that it touches. */
    public long costOf(MemorySegment range) {
        return roundUp((range.address() & (bytes - 1)) + range.byteSize());
    }

    public long roundUp(long size) {
        return (size + bytes - 1) & -bytes;
    }
}
