package io.farwire.internal.rdma;

import io.farwire.internal.card.Registration;

/** A registration, with what was charged for it. */
record Locked(Registration registration, Ledger ledger, long bytes, Ledger.Need need) {
    /** Registering or deregistering more than this takes too long for a loop. */
    static final long MOST_ON_A_LOOP = 4 << 20;

    void close() {
        Holds.quietly(registration::close);
        ledger.refund(bytes, need);
    }
}
