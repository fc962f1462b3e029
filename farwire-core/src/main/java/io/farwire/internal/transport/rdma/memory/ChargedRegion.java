package io.farwire.internal.transport.rdma.memory;

import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.transport.rdma.device.MemoryRegion;

/** A registration, with what was charged for it. Only a worker may close it. */
public record ChargedRegion(MemoryRegion registration, MemlockQuota quota, long bytes, MemlockQuota.Need need) {

    public void close() {
        RefCountedScope.quietly(this::revoke);
    }

    /** For a region whose remote key must be known to be dead. If this throws, only the end of its queue pair makes sure. */
    public void revoke() {
        try {
            registration.close();
        } finally {
            quota.refund(bytes, need);
        }
    }
}
