package io.farwire.internal.transport.rdma.device;

import java.lang.foreign.MemorySegment;

/** A protection domain: its keys work on its queue pairs and no others. Any thread may use it. */
public interface ProtectionDomain extends AutoCloseable {
    /**
     * Pins and registers native memory, not of a confined arena, which must stay allocated until the result is closed.  Whole pages are charged to the locked-memory limit,
     * each time; past it the errno is ENOMEM, or EPERM if the limit is zero.
     *
     * @param range a slice that is not empty. Requests, the peer's too, name its bytes by their virtual addresses
     * @param rights bits of {@link AccessFlags}
     */
    MemoryRegion register(MemorySegment range, int rights);

    /** A key for reading any address of this process, locally. Needs implicit on-demand paging. */
    MemoryRegion registerEverything();

    /** An unbound window of type 2, if the card has those. */
    MemoryWindow newWindow();

    /** A queue pair to bring up with {@link QueuePair#connect}. It can take receives at once. */
    QueuePair newQueuePair(int port, CompletionQueue completions, QueuePair.Shape shape);

    @Override
    void close();
}
