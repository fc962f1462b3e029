package io.farwire.internal.transport.rdma.device;

/**
 * What a card can do.
 *
 * @param maxInlineBytes the most that a queue pair may ask for
 * @param maxGather the longest gather list of a SEND or WRITE
 * @param maxReadGather the longest scatter list of a READ
 * @param maxQueueDepth the most requests in a send or a receive queue
 * @param maxInitiatorDepth the most READs and atomics that a queue pair can have on the wire; more wait their turn
 * @param maxResponderDepth the most that it can serve at once
 * @param windows whether it has memory windows of type 2
 * @param repeatsBinds whether sending a packet again also runs the binds behind it again, which fails the queue pair
 *     with nothing but flushes, as on Soft-RoCE. Such a card runs an invalidation only once all before it has completed
 * @param implicitPaging whether {@link ProtectionDomain#registerEverything()} works, for SEND and WRITE
 * @param readSinkNeedsRemoteWrite whether a READ's local key needs {@link AccessFlags#REMOTE_WRITE}, as on iWARP hardware
 * @param completionMeansPlaced whether a SEND or WRITE completes only once the peer's card has placed it. On iWARP it
 *     may merely have left, and only a later READ or the peer's answer proves more
 * @param sevenRetriesAreEndless whether a retry count of 7 means for ever, as on Soft-RoCE. Other cards retry seven times
 */
public record Capabilities(
        int maxInlineBytes,
        int maxGather,
        int maxReadGather,
        int maxQueueDepth,
        int maxCompletionEntries,
        int maxInitiatorDepth,
        int maxResponderDepth,
        long maxRegistrationBytes,
        boolean atomics,
        boolean windows,
        boolean repeatsBinds,
        boolean completionQueueResize,
        boolean implicitPaging,
        boolean readSinkNeedsRemoteWrite,
        boolean completionMeansPlaced,
        boolean sevenRetriesAreEndless) {}
