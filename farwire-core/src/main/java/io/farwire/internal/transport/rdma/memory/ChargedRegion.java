package io.farwire.internal.transport.rdma.memory;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.transport.rdma.device.MemoryRegion;

/** A registration, with what was charged for it. */
public record ChargedRegion(MemoryRegion registration, MemlockQuota quota, long bytes, MemlockQuota.Need need) {
    /** Registering or deregistering more than this takes too long for a loop. */
    public static final long MOST_ON_A_LOOP = 4 << 20;

    public void close() {
        RefCountedScope.quietly(registration::close);
        quota.refund(bytes, need);
    }
}
