package io.farwire.verbs;

import io.farwire.verbs.internal.Function;
import io.farwire.verbs.internal.VerbsStructs.IbvMr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Registered memory. Safe for any thread. Once it is closed its keys are dead, and a request that still names them
 * completes with an error. If the device will not let it go while windows are bound to it, those are closed too.
 */
public final class MemoryRegion extends Resource {
    final ProtectionDomain domain;

    private final MemorySegment memory;
    private final @Nullable Arena owned;
    private final int localKey;
    private final int remoteKey;

    MemoryRegion(ProtectionDomain domain, long handle, MemorySegment memory, @Nullable Arena owned) {
        super(handle);
        this.domain = domain;
        this.memory = memory;
        this.owned = owned;
        this.localKey = IbvMr.LKEY.get(handle);
        this.remoteKey = IbvMr.RKEY.get(handle);
    }

    /** The memory. If the library allocated it, access throws once the region is closed. */
    public MemorySegment segment() {
        return memory;
    }

    /** The address of the first byte, for local and remote requests alike. */
    public long address() {
        return memory.address();
    }

    /** The key that this side's requests present. */
    public int localKey() {
        return localKey;
    }

    /** The key that a peer presents. It is valid on every queue pair of the domain. */
    public int remoteKey() {
        return remoteKey;
    }

    @Override
    void destroy() {
        // If the card still holds the memory, this throws, and leaking is the lesser harm.
        domain.destroyDespiteWindows(Function.IBV_DEREG_MR, this);
    }

    @Override
    void afterDestroy() {
        if (owned != null) {
            owned.close();
        } else {
            domain.device.arenas.forget(this);
        }
    }
}
