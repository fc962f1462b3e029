package io.farwire.internal.connection.rma;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Grant;
import io.farwire.Region;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.Slab;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** A region. Grants and slices each hold a reference to its memory, which is freed after the last. */
public final class LocalRegion implements Region {
    private final Regions regions;
    private final Memory memory;
    private final Set<Grant> grants = new LinkedHashSet<>();
    private final CompletableFuture<Void> revoked = new CompletableFuture<>();
    private final CompletableFuture<Void> freed = new CompletableFuture<>();
    private volatile boolean unused;
    private boolean released;

    LocalRegion(Regions regions, Slab slab) {
        this.regions = regions;

        this.memory = new Memory(slab, 0, slab.segment().byteSize()) {
            @Override
            protected void recycle() {
                unused = true;
                regions.free(slab, () -> freed.complete(null));
            }
        };
    }

    @Override
    public MemorySegment segment() {
        return memory.base();
    }

    @Override
    public Buffer slice(long offset, long length) {
        Objects.checkFromIndexSize(offset, length, memory.capacity());
        return new BufferHandle(share(), offset, length, !segment().isReadOnly());
    }

    @Override
    public Grant announceToAll(long id, long offset, long length, Access... rights) {
        return regions.announce(id, RegionRange.of(this, offset, length, rights));
    }

    private synchronized Memory share() {
        if (released) {
            throw new IllegalStateException("This region has been released.");
        }
        memory.retain();
        return memory;
    }

    /** Returns the memory, with a reference that lasts until {@link #leave}. */
    synchronized Memory join(Grant grant) {
        Memory shared = share();
        grants.add(grant);
        return shared;
    }

    void leave(Grant grant) {
        memory.release();
        synchronized (this) {
            grants.remove(grant);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    boolean belongsTo(Regions owner) {
        return regions == owner;
    }

    @Override
    public CompletableFuture<Void> release() {
        List<Grant> open;
        synchronized (this) {
            if (released) {
                return endOfUse();
            }
            released = true;
            open = List.copyOf(grants);
        }
        var _ = Regions.revokeAll(open).thenRun(() -> {
            memory.release();
            revoked.complete(null);
        });
        return endOfUse();
    }

    private CompletableFuture<Void> endOfUse() {
        return regions.endOfUse(revoked, freed, () -> !unused);
    }

    @Override
    public void close() {
        var _ = release();
        regions.await(revoked);
        if (unused) {
            regions.await(freed);
        }
    }
}
