package io.farwire.internal.transport.rdma.device;

/** Registered memory. Any thread may use it. */
public interface MemoryRegion extends AutoCloseable {
    int localKey();

    /** Valid on every queue pair of the domain, for the remote rights that were registered. */
    int remoteKey();

    /**
     * Deregisters; no peer's access lands afterwards. No window may be bound to it, and every local request that names
     * it must have completed, unless its queue pair has been closed.
     */
    @Override
    void close();
}
