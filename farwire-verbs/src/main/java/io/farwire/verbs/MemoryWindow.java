package io.farwire.verbs;

import io.farwire.verbs.internal.Function;
import io.farwire.verbs.internal.VerbsStructs.IbvContext;
import io.farwire.verbs.internal.VerbsStructs.IbvMw;
import org.jspecify.annotations.Nullable;

/**
 * A type-2 memory window: a remote key for part of a region, valid on one queue pair. {@link SendList#bindWindow} opens
 * it and {@link SendList#invalidate} shuts it, after which it can be bound again. One thread at a time may bind it; any
 * may close it, which also kills its key. Closing the region or the queue pair that it is still bound to may close it
 * too.
 */
public final class MemoryWindow extends Resource {
    private static final int TAG = 0xff;

    final ProtectionDomain domain;

    private int key;
    private volatile @Nullable MemoryRegion region;
    private volatile @Nullable QueuePair pair;

    MemoryWindow(ProtectionDomain domain, long handle) {
        super(handle);
        this.domain = domain;
        this.key = IbvMw.RKEY.get(handle);
    }

    /** Only the low byte of a key is ours to choose. */
    int nextKey() {
        key = (key & ~TAG) | ((key + 1) & TAG);
        return key;
    }

    /** Providers read the present key from the struct at the next bind, but leave updating it to the caller. */
    void bound(MemoryRegion to, QueuePair on, int boundKey) {
        IbvMw.RKEY.set(handle, boundKey);
        region = to;
        pair = on;
    }

    boolean wasLastBoundTo(Resource candidate) {
        return candidate.equals(region) || candidate.equals(pair);
    }

    @Override
    void destroy() {
        long function = IbvContext.DEALLOC_MW.get(domain.device.handle);
        Calls.checkDestroyed(Function.IBV_DEALLOC_MW, Calls.attemptAt(function, Function.IBV_DEALLOC_MW, handle));
    }
}
