package io.farwire.sim;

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
                && start >= address
                && bytes <= length - (start - address)
                && memory.isAllocated();
    }
}
