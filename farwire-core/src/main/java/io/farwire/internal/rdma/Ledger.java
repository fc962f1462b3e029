package io.farwire.internal.rdma;

import io.farwire.FarwireException;
import io.farwire.internal.memory.Pool;
import java.lang.foreign.MemorySegment;

/** Where locked memory is charged: the node's budget, or one connection's part of it. Any thread may use it. */
sealed interface Ledger permits Budget, Account {
    /** What locked memory is for. */
    enum Need {
        /** A connection cannot work without it. */
        ESSENTIAL,
        /** It saves a copy, or opens a grant. */
        OPTIONAL
    }

    /** Whether a charge would succeed just now. It takes no lock. */
    boolean hasRoom(long bytes, Need need);

    boolean tryCharge(long bytes, Need need);

    void refund(long bytes, Need need);

    /** Explains why a charge failed. */
    FarwireException shortage(long bytes, Need need);

    default void charge(long bytes, Need need) throws FarwireException {
        if (!tryCharge(bytes, need)) {
            throw shortage(bytes, need);
        }
    }

    /** What Linux charges for registering a range: every page that it touches. */
    static long costOf(MemorySegment range) {
        return wholePages((range.address() & (Pool.PAGE_BYTES - 1)) + range.byteSize());
    }

    static long wholePages(long bytes) {
        return (bytes + Pool.PAGE_BYTES - 1) & -Pool.PAGE_BYTES;
    }
}
