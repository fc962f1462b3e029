package io.farwire.internal.transport.rdma.device;

/**
 * What a card says of itself, and what is known of its driver that no query or probe can show. Cards claim features that
 * they lack, so its windows and paging are only worth trying.
 *
 * @param driver the provider in rdma-core, such as {@code mlx5}
 * @param iwarp whether queue pairs come up only through the connection manager
 * @param maxGather the longest gather list of a SEND or WRITE
 * @param maxReadGather the longest scatter list of a READ
 * @param maxQueueDepth the most requests in a send or a receive queue
 * @param maxInitiatorDepth the most READs and atomics that a queue pair can have on the wire; more wait their turn
 * @param maxResponderDepth the most that it can serve at once
 * @param claimsWindows memory windows of type 2
 * @param claimsImplicitPaging for SEND and WRITE
 */
public record DeviceInfo(
        String driver,
        String firmware,
        int vendorId,
        int partId,
        boolean iwarp,
        int maxGather,
        int maxReadGather,
        int maxQueueDepth,
        int maxCompletionEntries,
        int maxInitiatorDepth,
        int maxResponderDepth,
        long maxRegistrationBytes,
        boolean atomics,
        boolean claimsWindows,
        boolean claimsImplicitPaging) {

    /** The field has five bits. */
    public static final int LONGEST_ACK_TIMEOUT = 31;

    /** Whether a SEND or WRITE completes only once the peer's card has placed it. On iWARP it may merely have left. */
    public boolean completionMeansPlaced() {
        return !iwarp;
    }

    /** Whether a READ's local key needs {@link AccessFlags#REMOTE_WRITE}, as on iWARP hardware. */
    public boolean readSinkNeedsRemoteWrite() {
        return iwarp && !driver.equals("siw");
    }

    /**
     * Azure's provider grants any inline size and ignores the flag. Broadcom's, from rdma-core 47 to 56, garbles inline data
     * when the firmware lets it push requests ({@code bnxt_re_copy_data_to_pb}), which one trial need not show.
     */
    public boolean breaksInlineData() {
        return driver.equals("mana") || driver.equals("bnxt_re");
    }

    /** Before rdma-core 61, Azure's provider takes a request's first buffer for each of the others ({@code gdma_write_sge}). */
    public boolean breaksGatherLists() {
        return driver.equals("mana");
    }

    /**
     * Whether sending a packet again also runs the binds behind it again, which fails the queue pair with nothing but flushes.
     * Such a card runs an invalidation only once all before it has completed.
     */
    public boolean repeatsBinds() {
        return driver.equals("rxe");
    }

    /** Whether a window's key reaches all of the registration beneath it ({@code check_rkey}). */
    public boolean ignoresWindowRange() {
        return driver.equals("rxe");
    }

    /** Whether a request that finds its TCP connection reset fails as inconsistent, with a fatal event, rather than flushed ({@code siw_qp_sq_process}). */
    public boolean blamesSendForReset() {
        return driver.equals("siw");
    }

    /** Whether a retry count of 7 means for ever. Other cards retry seven times. */
    public boolean sevenRetriesAreEndless() {
        return driver.equals("rxe");
    }

    /** The largest {@link QueuePairRoute#ackTimeout()}. HiSilicon's HIP08 ignores more ({@code check_qp_timeout_cfg_range}). */
    public int longestAckTimeout() {
        return driver.equals("hns") ? 20 : LONGEST_ACK_TIMEOUT;
    }
}
