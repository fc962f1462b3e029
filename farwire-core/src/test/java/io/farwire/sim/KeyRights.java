package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.AccessFlags;
import java.lang.foreign.MemorySegment;

/**
 * What a remote key allows.
 *
 * @param only the queue pair that a window is bound to, or null for a registration's own key
 */
record KeyRights(
        SimMemoryRegion memory, long address, long length, int rights, SimQueuePair only, SimMemoryWindow window) {
    boolean admits(SimQueuePair queuePair, long start, long bytes, int right) {
        return (only == null || only.equals(queuePair))
                && (rights & right) != 0
                && ((window != null && memory.host.model().has(Quirk.IGNORES_WINDOW_RANGE))
                        ? memory.covers(start, bytes, 0)
                        : (start >= address && bytes <= length - (start - address)))
                && (memory.isAllocated() || memory.host.model().has(Quirk.KEEPS_DEAD_KEYS));
    }

    boolean isRemote() {
        return (rights & (AccessFlags.REMOTE_READ | AccessFlags.REMOTE_WRITE | AccessFlags.REMOTE_ATOMIC)) != 0;
    }

    boolean reaches(MemorySegment bytes) {
        return isRemote() && address < bytes.address() + bytes.byteSize() && bytes.address() < address + length;
    }
}
