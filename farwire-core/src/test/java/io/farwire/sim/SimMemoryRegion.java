package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.MemoryRegion;
import java.lang.foreign.MemorySegment;

/** Registered memory, and who is using it. */
final class SimMemoryRegion extends Resource implements MemoryRegion {
    final SimProtectionDomain domain;
    final int rights;
    /** Requests that name it, and whose completion has not been polled. */
    int requests;

    int windows;

    private final MemorySegment range;
    private final int localKey;
    private final int remoteKey;

    SimMemoryRegion(SimProtectionDomain domain, MemorySegment range, int rights, long lockedBytes) {
        super("registration", domain.host, lockedBytes, domain);
        this.domain = domain;
        this.range = range;
        this.rights = rights;
        // Most cards make the two keys equal, which would hide a mix-up.
        localKey = host.newKeyIndex() << 8;
        remoteKey = host.newKeyIndex() << 8;
        domain.registrations.put(localKey, this);
        domain.openings.put(remoteKey, new KeyRights(this, range.address(), range.byteSize(), rights, null, null));
    }

    @Override
    public int localKey() {
        return localKey;
    }

    @Override
    public int remoteKey() {
        return remoteKey;
    }

    boolean covers(long address, long length, int needed) {
        return (rights & needed) == needed
                && address >= range.address()
                && length <= range.byteSize() - (address - range.address());
    }

    long bytes() {
        return range.byteSize();
    }

    boolean liesIn(MemorySegment memory) {
        return range.address() >= memory.address() && range.address() - memory.address() < memory.byteSize();
    }

    boolean isAllocated() {
        return !isClosed() && isBacked();
    }

    private boolean isBacked() {
        return expect(range.scope().isAlive(), "had its memory freed while it was registered");
    }

    @Override
    void destroy() {
        isBacked();
        expect(requests == 0, "was closed under an outstanding request");
        expect(windows == 0, "was closed while a window was bound to it");
        domain.registrations.remove(localKey);
        domain.revoke(remoteKey);
    }
}
