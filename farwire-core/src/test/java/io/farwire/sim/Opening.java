package io.farwire.sim;

/**
 * What a remote key allows.
 *
 * @param only the queue pair that a window is bound to, or null for a registration's own key
 */
record Opening(SimRegistration memory, long address, long length, int rights, SimQueuePair only, SimWindow window) {
    boolean admits(SimQueuePair queuePair, long start, long bytes, int right) {
        return (only == null || only.equals(queuePair))
                && (rights & right) != 0
                && start >= address
                && bytes <= length - (start - address)
                && memory.isAllocated();
    }
}
