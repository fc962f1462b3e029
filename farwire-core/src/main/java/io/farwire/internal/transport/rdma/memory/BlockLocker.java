package io.farwire.internal.transport.rdma.memory;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.concurrent.RefCountedScope;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.MemoryRegion;
import io.farwire.internal.transport.rdma.memory.MemlockQuota.Need;
import java.lang.foreign.MemorySegment;

/** Makes pool blocks usable by one link's card. Only a worker may use it. */
public final class BlockLocker {
    /** A block that the card may use until this is closed, which only a worker may do. */
    public record Locked(Memory block, MemoryRegion region, RefCountedScope scope) {
        public void close() {
            scope.release();
        }
    }

    private static final int RIGHTS = AccessFlags.LOCAL_WRITE | AccessFlags.RELAXED_ORDERING;

    private final RegistrationCache domain;
    private final boolean isShared;
    private final ConnectionMemlockQuota quota;
    private final NodeMemlockQuota nodeQuota;

    /** @param isShared whether the domain is the node's, where a block keeps its registration for the next link */
    public BlockLocker(
            RegistrationCache domain, boolean isShared, ConnectionMemlockQuota quota, NodeMemlockQuota nodeQuota) {
        this.domain = domain;
        this.isShared = isShared;
        this.quota = quota;
        this.nodeQuota = nodeQuota;
    }

    /**
     * Takes over a reference to the block, even if it throws.
     *
     * @param isGrowth whether the link can do without, and so must leave room for new ones
     */
    public Locked lock(Memory block, boolean isGrowth) throws FarwireException {
        RefCountedScope scope = RefCountedScope.owning(block);
        try {
            if (isGrowth && !(isShared && domain.registrationOf(block.slab()).isReady())) {
                nodeQuota.requireRoomToGrow(block.capacity());
            }
            return new Locked(block, isShared ? useCached(block, scope) : register(block, scope), scope);
        } catch (FarwireException | RuntimeException | Error failure) {
            scope.release();
            throw failure;
        }
    }

    private MemoryRegion useCached(Memory block, RefCountedScope scope) throws FarwireException {
        quota.include(block.capacity(), scope);
        return domain.registrationOf(block.slab()).establish(Need.ESSENTIAL).registration();
    }

    private MemoryRegion register(Memory block, RefCountedScope scope) throws FarwireException {
        MemorySegment range = block.base().asSlice(block.offset(), block.capacity());
        return scope.own(domain.lock(range, RIGHTS, quota, Need.ESSENTIAL), ChargedRegion::close)
                .registration();
    }
}
