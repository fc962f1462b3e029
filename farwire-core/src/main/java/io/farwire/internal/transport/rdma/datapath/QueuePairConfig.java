package io.farwire.internal.transport.rdma.datapath;

import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.transport.rdma.device.Capabilities;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.memory.MemlockQuota;
import io.farwire.internal.transport.rdma.rma.BindFence;
import io.farwire.internal.wire.Hello;

/**
 * The sizes of one link: the settings, cut down to what the card allows. Its block of memory holds the receive
 * buffers, then a word for each send slot, then the staging ring.
 *
 * @param largestTransfer the most bytes in one READ or WRITE
 */
public record QueuePairConfig(
        int bufferBytes,
        int credits,
        QueuePair.Shape shape,
        int initiatorDepth,
        int responderDepth,
        int largestTransfer,
        long largestMessage) {

    private static final int CACHE_LINE = 64;
    /** The ring's argument for progress needs this many packets' worth: see {@link SendRing}. */
    private static final int LEAST_STAGED_PACKETS = 4;

    private static final int REQUEST_HEADER_BYTES = 64;
    private static final int GATHER_ENTRY_BYTES = 16;
    private static final int COMPLETION_BYTES = 64;

    public static QueuePairConfig of(Config config, Hello hello, Capabilities can, long largestMessage) {
        int deepest = Math.min(can.maxQueueDepth(), can.maxCompletionEntries() / 2);
        int credits = Math.min(hello.credits(), deepest - Packet.RESERVE);
        int readDepth = config.get(AllSettings.RDMA_READ_DEPTH);
        int sendDepth = Math.max(
                config.get(AllSettings.RDMA_SEND_QUEUE_DEPTH), can.repeatsBinds() ? BindFence.LEAST_SEND_DEPTH : 0);
        return new QueuePairConfig(
                hello.bufferBytes(),
                credits,
                new QueuePair.Shape(
                        Math.min(sendDepth, deepest),
                        credits + Packet.RESERVE,
                        Math.min(config.get(AllSettings.RDMA_GATHER_LENGTH), can.maxGather()),
                        Math.min(config.get(AllSettings.RDMA_INLINE_SIZE), can.maxInlineBytes())),
                Math.min(readDepth, can.maxInitiatorDepth()),
                Math.min(readDepth, can.maxResponderDepth()),
                (int) Math.min(config.get(AllSettings.RDMA_MAX_TRANSFER), largestMessage),
                largestMessage);
    }

    int bufferStride() {
        return wholeLines(bufferBytes);
    }

    /** The send slots, rounded up to a power of two so that a mask finds a request's place. */
    int slotPlaces() {
        return powerOfTwo(shape.sendDepth());
    }

    long wordsOffset() {
        return (long) shape.receiveDepth() * bufferStride();
    }

    long ringOffset() {
        return wordsOffset() + wholeLines(slotPlaces() * Long.BYTES);
    }

    public long blockBytes() {
        return Math.max(
                wordsOffset() + (long) (shape.receiveDepth() / 2) * bufferStride(),
                ringOffset() + (long) LEAST_STAGED_PACKETS * bufferStride());
    }

    public int completionEntries() {
        return shape.sendDepth() + shape.receiveDepth();
    }

    /** What the queues lock. No call tells, so this follows ConnectX, with a completion queue that is half empty. */
    public long queueBytes() {
        int request = REQUEST_HEADER_BYTES + Math.max(shape.inlineBytes(), shape.gather() * GATHER_ENTRY_BYTES);
        return MemlockQuota.wholePages((long) slotPlaces() * powerOfTwo(request))
                + MemlockQuota.wholePages((long) powerOfTwo(shape.receiveDepth()) * GATHER_ENTRY_BYTES)
                + 2L * completionEntries() * COMPLETION_BYTES;
    }

    private static int wholeLines(int bytes) {
        return (bytes + CACHE_LINE - 1) & -CACHE_LINE;
    }

    private static int powerOfTwo(int atLeast) {
        return Integer.highestOneBit(2 * atLeast - 1);
    }
}
