package io.farwire.internal.connection.rma;

import io.farwire.Access;
import io.farwire.internal.transport.RemoteWindow;
import java.lang.foreign.MemorySegment;

/** A checked range of a region, with the rights to be granted on it. */
record RegionRange(LocalRegion region, long offset, long length, int rights) {
    static RegionRange of(LocalRegion region, long offset, long length, Access... rights) {
        MemorySegment range = region.segment().asSlice(offset, length);
        int bits = AccessBits.bits(rights);
        if (length == 0 || bits == 0) {
            throw new IllegalArgumentException("A grant needs at least one byte and one right.");
        }
        if (range.isReadOnly() && bits != RemoteWindow.READ) {
            throw new IllegalArgumentException("This region is read-only, so it can be granted for READ alone.");
        }
        if ((bits & RemoteWindow.ATOMIC) != 0 && range.address() % Long.BYTES != 0) {
            throw new IllegalArgumentException("A range with the ATOMIC right must start on an 8-byte boundary.");
        }
        return new RegionRange(region, offset, length, bits);
    }
}
