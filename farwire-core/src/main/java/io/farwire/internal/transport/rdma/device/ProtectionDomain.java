package io.farwire.internal.transport.rdma.device;

import java.lang.foreign.MemorySegment;

/** A protection domain: its keys work on its queue pairs and no others. Any thread may use it. */
public interface ProtectionDomain extends AutoCloseable {
    /**
     * Pins and registers native memory, not of a confined arena, which must stay allocated until the result is closed. It takes time in
     * proportion to the size, so register large ranges on a worker. Whole pages are charged to the locked-memory limit,
     * each time; past it the errno is ENOMEM, or EPERM if the limit is zero.
     *
     * @param range a slice that is not empty. Requests, the peer's too, name its bytes by their virtual addresses
     * @param rights bits of {@link AccessFlags}
     */
    MemoryRegion register(MemorySegment range, int rights);

    /** A key for reading any address of this process, locally. Needs {@link Capabilities#implicitPaging()}. */
    MemoryRegion registerEverything();

    /** An unbound window of type 2. Needs {@link Capabilities#windows()}. */
    MemoryWindow newWindow();

    /** A queue pair to bring up with {@link QueuePair#connect}. It can take receives at once. Not on iWARP. */
    QueuePair newQueuePair(int port, CompletionQueue completions, QueuePair.Shape shape);

    @Override
    void close();
}
