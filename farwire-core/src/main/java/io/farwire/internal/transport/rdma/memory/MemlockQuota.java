package io.farwire.internal.transport.rdma.memory;

import io.farwire.FarwireException;

/** Where locked memory is charged: the node's budget, or one connection's part of it. Any thread may use it. */
public sealed interface MemlockQuota permits NodeMemlockQuota, ConnectionMemlockQuota {
    /** What locked memory is for. */
    enum Need {
        /** A connection cannot work without it. */
        ESSENTIAL,
        /** It saves a copy, or opens a grant. */
        OPTIONAL
    }

    /** Whether a charge would succeed just now. It takes no lock. */
    boolean hasSpace(long bytes, Need need);

    boolean tryCharge(long bytes, Need need);

    void refund(long bytes, Need need);

    /** Explains why a charge failed. */
    FarwireException shortage(long bytes, Need need);

    default void charge(long bytes, Need need) throws FarwireException {
        if (!tryCharge(bytes, need)) {
            throw shortage(bytes, need);
        }
    }
}
