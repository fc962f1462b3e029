package io.farwire.internal.transport.rdma.datapath;

import io.farwire.internal.runtime.config.QueuePairSettings;
import io.farwire.internal.transport.rdma.device.DeviceInfo;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.memory.Pages;
import io.farwire.internal.transport.rdma.probe.Capabilities;
import io.farwire.internal.transport.rdma.route.RetryPolicy;
import io.farwire.internal.wire.Hello;
import java.time.Duration;

/**
 * The sizes of one link: the settings, cut down to what the card allows. Its floor holds three small receive buffers, one to send
 * pieces from, and a word for each send slot. While it is busy it also has a block of receive buffers, and a staging ring.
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
        long largestMessage,
        boolean packing,
        boolean isIwarp,
        boolean probesForLoss,
        Duration idleRelease) {
    /** Packets leave an eighth of the send queue free, which must hold a bind and the two requests of its fence. */
    private static final int LEAST_DEPTH_FOR_FENCED_BINDS = 8 * 3;

    /** The send queue is most of what an idle link locks. This is the least that can spare slots for probes. */
    private static final int CROWDED_SEND_DEPTH = 32;

    private static final int CACHE_LINE = 64;
    /** The ring's argument for progress needs this many packets' worth: see {@link SendRing}. */
    private static final int LEAST_STAGED_PACKETS = 4;

    /** For a port that states no limit, as Azure's does up to Linux 6.12. Later it states this. */
    private static final long UNSTATED_MESSAGE_BYTES = 16 << 20;

    /** ConnectX leaves space for a bind in every request ({@code _sq_overhead}). */
    private static final int REQUEST_HEADER_BYTES = 192;

    private static final int GATHER_ENTRY_BYTES = 16;

    /** A crowded node, whose locked memory is scarce, gets a shorter send queue. */
    public static QueuePairConfig of(
            QueuePairSettings settings,
            Hello hello,
            Capabilities can,
            Port port,
            RetryPolicy retry,
            boolean isCrowded) {
        DeviceInfo card = can.info();
        long largestMessage = port.maxMessageBytes() == 0 ? UNSTATED_MESSAGE_BYTES : port.maxMessageBytes();
        int deepest = Math.min(card.maxQueueDepth(), card.maxCompletionEntries() / 2);
        int credits = Math.min(hello.credits(), deepest - Packet.RESERVE);
        int readDepth = settings.readDepth();
        int sendDepth = Math.max(
                Math.min(settings.sendQueueDepth(), isCrowded ? CROWDED_SEND_DEPTH : Integer.MAX_VALUE),
                can.windows() && card.repeatsBinds() ? LEAST_DEPTH_FOR_FENCED_BINDS : 0);
        return new QueuePairConfig(
                hello.bufferBytes(),
                credits,
                new QueuePair.Shape(
                        Math.min(sendDepth, deepest),
                        credits + Packet.RESERVE,
                        Math.min(settings.gatherLength(), can.maxGather()),
                        Math.min(settings.inlineSize(), can.maxInlineBytes())),
                Math.min(readDepth, card.maxInitiatorDepth()),
                Math.min(readDepth, card.maxResponderDepth()),
                (int) Math.min(settings.maxTransfer(), largestMessage),
                largestMessage,
                settings.packing(),
                port.iwarp(),
                retry.needsProbes() && !port.iwarp(),
                settings.idleRelease());
    }

    int bufferStride() {
        return wholeLines(bufferBytes);
    }

    /** The send slots, rounded up to a power of two so that a mask finds a request's place. */
    int slotPlaces() {
        return powerOfTwo(shape.sendDepth());
    }

    /** Where in the floor a piece is put together. */
    long pieceOffset() {
        return (long) Packet.FLOOR_BUFFERS * Packet.FLOOR_BYTES;
    }

    long wordsOffset() {
        return pieceOffset() + Packet.FLOOR_BYTES;
    }

    public long floorBytes() {
        return wordsOffset() + (long) slotPlaces() * Long.BYTES;
    }

    public long receiveBytes() {
        return (long) shape.receiveDepth() * bufferStride();
    }

    /** It covers all the credits of a peer with these settings. */
    public long ringBytes() {
        return Math.max(receiveBytes(), (long) LEAST_STAGED_PACKETS * bufferStride());
    }

    public int completionEntries() {
        return shape.sendDepth() + shape.receiveDepth();
    }

    /** What the queue pair locks. No call tells, so this follows ConnectX, whose requests are the largest. */
    public long queueBytes(Pages pages) {
        int request = wholeLines(REQUEST_HEADER_BYTES
                + Math.max(Integer.BYTES + shape.inlineBytes(), shape.gather() * GATHER_ENTRY_BYTES));
        long rings =
                powerOfTwo(shape.sendDepth() * request) + (long) powerOfTwo(shape.receiveDepth()) * GATHER_ENTRY_BYTES;
        return pages.roundUp(rings);
    }

    private static int wholeLines(int bytes) {
        return (bytes + CACHE_LINE - 1) & -CACHE_LINE;
    }

    private static int powerOfTwo(int atLeast) {
        return Integer.highestOneBit(2 * atLeast - 1);
    }
}
