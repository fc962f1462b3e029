package io.farwire.internal.transport.rdma.device;

/**
 * A key to part of a registration, for one queue pair. It belongs to that queue pair's thread while it is bound.
 * Soft-RoCE does not enforce the range: there the key reaches the whole registration.
 */
public interface MemoryWindow extends AutoCloseable {
    /** Frees the window, bound or not, and its key dies. No bind or invalidation of it may be outstanding. */
    @Override
    void close();
}
