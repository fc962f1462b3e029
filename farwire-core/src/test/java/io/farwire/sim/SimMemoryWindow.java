package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.MemoryWindow;

/** A memory window of type 2. */
final class SimMemoryWindow extends Resource implements MemoryWindow {
    final SimProtectionDomain domain;

    private int stagedKey;
    private int boundKey;
    private KeyRights bound;

    SimMemoryWindow(SimProtectionDomain domain) {
        super("window", domain.host, 0, domain);
        this.domain = domain;
        stagedKey = host.newKeyIndex() << 8;
    }

    int nextKey() {
        stagedKey = (stagedKey & ~0xff) | ((stagedKey + 1) & 0xff);
        return stagedKey;
    }

    boolean bind(int key, KeyRights opening) {
        SimMemoryRegion memory = opening.memory();
        boolean valid = expect(!isClosed(), "was closed while its bind was outstanding")
                && expect(bound == null, "was bound twice")
                && expect(domain.equals(memory.domain) && domain.equals(opening.only().domain), "is of another domain")
                && expect(
                        memory.covers(opening.address(), opening.length(), AccessFlags.BIND), "lacks BIND or the range")
                && expect(
                        SimProtectionDomain.isBacked(opening.rights(), memory.rights), "needs LOCAL_WRITE beneath it");
        expect(
                !sim.demandsIsolation
                        || !opening.isRemote()
                        || !host.model().has(Quirk.IGNORES_WINDOW_RANGE)
                        || opening.length() == memory.bytes(),
                "reaches more than its range");
        if (valid) {
            bound = opening;
            boundKey = key;
            memory.windows++;
            domain.openings.put(key, opening);
        }
        return valid;
    }

    void unbind() {
        if (bound != null) {
            bound.memory().windows--;
            domain.revoke(boundKey);
            bound = null;
        }
    }

    @Override
    void destroy() {
        unbind();
    }
}
