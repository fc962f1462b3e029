package io.farwire.internal.transport.rdma.datapath;

import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.SendHistory;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;

/**
 * Packs frames into packets in the staging ring, and sends those as credit allows. A packet is open while it takes
 * frames, then sealed while it waits for credit and a slot, then sent. Its bytes are free once the card has finished with them and the peer
 * has returned its credit, so the ring is also the replay buffer.
 *
 * <p>A position counts bytes since the link began, and an offset is a place in the link's block. A send is signalled
 * whenever a quarter of the ring would otherwise go unreported. It asks for its credit at once whenever a quarter would otherwise go unacknowledged. The ring
 * holds at least four packets, so once all those have been answered there is space for any claim.
 */
public final class SendRing implements SendHistory {
    /** A packet starts on one, so that a small one is written and read without a split. */
    private static final int CACHE_LINE = 64;

    private final SendQueue sends;
    private final QueuePair queuePair;
    private final ReceiveRing receiveRing;
    private final MemorySegment memory;
    private final long address;
    private final int localKey;
    private final int inlineBytes;
    private final boolean packing;
    private final long ringOffset;
    private final long ringBytes;
    private final PacketQueue sealed;

    /** In the open packet. With none open, its position and its limit are zero. */
    private final FrameCursor cursor;

    private long openOffset;
    /** The position of the open packet, or of the next. */
    private long head;
    /** The position that lies at the start of the ring. */
    private long lap;
    /** Everything before this position was free when the ring was last rewound. */
    private long rewound;

    private long stagedUntil;
    private long signalledUntil;
    private long borrowedUntil;
    private long askedUntil;
    private long acknowledgedUntil;
    private long endedBytes;
    private long acknowledgedBytes;
    private PacketQueue unacknowledged = new PacketQueue(1);

    /** Whether the last claim found the ring full. */
    private boolean full;

    private boolean flushed;

    private int packetBytes;
    private int mostCredits;
    private int credits;
    private int reserve;
    private int sequence;

    public SendRing(
            QueuePair queuePair,
            SendQueue sends,
            ReceiveRing receiveRing,
            QueuePairConfig config,
            MemorySegment memory,
            int localKey) {
        this.sends = sends;
        this.receiveRing = receiveRing;
        this.queuePair = queuePair;
        this.memory = memory;
        cursor = new FrameCursor(memory);
        address = memory.address();
        this.localKey = localKey;
        inlineBytes = config.shape().inlineBytes();
        packing = config.packing();
        ringOffset = config.ringOffset();
        ringBytes = config.blockBytes() - ringOffset;
        packetBytes = (int) Math.min(config.bufferBytes(), config.largestMessage()) & -Long.BYTES;
        sealed = new PacketQueue(config.slotPlaces());
    }

    /** Takes the peer's receive limits. */
    public void start(int peerBufferBytes, int peerCredits) {
        packetBytes = Math.min(packetBytes, peerBufferBytes & -Long.BYTES);
        mostCredits = peerCredits;
        unacknowledged = new PacketQueue(peerCredits);
        credits = peerCredits;
        reserve = Packet.RESERVE;
    }

    public int maxFrameBytes() {
        return packetBytes - Packet.HEADER_BYTES - Wire.HEADER_BYTES;
    }

    /** Without packing, each frame has to be seen here. */
    public FrameCursor cursor() {
        return packing ? cursor : FrameCursor.NONE;
    }

    /** Claims space in the open packet, if there is one and the frame fits. */
    public long tryClaim(int length) {
        return cursor.fits(length) ? cursor.body() : Link.NO_SPACE;
    }

    /** Seals the open packet, and claims space in a new one. */
    public long claimInNewPacket(int length) {
        if (length < 0 || length > maxFrameBytes()) {
            throw new IllegalArgumentException("A frame holds at most " + maxFrameBytes() + " bytes, not " + length);
        }
        seal();
        return open(Packet.HEADER_BYTES + Wire.footprint(length)) ? cursor.body() : Link.NO_SPACE;
    }

    public void commit(int tag, int length) {
        cursor.begin(tag, length);
        cursor.advance(length);
        if (!packing) {
            seal();
        }
    }

    private boolean open(int leastBytes) {
        if (sealed.size() == sealed.capacity()) {
            return false;
        }
        if (sealed.size() == 0 && unacknowledged.size() == 0 && borrowedUntil <= tail()) {
            // Inline sends borrow nothing from the card, so there is no completion to wait for.
            rewound = head;
            lap = head;
        }
        long line = (head + CACHE_LINE - 1) & -CACHE_LINE;
        long start = line + leastBytes <= lap + ringBytes ? line : lap + ringBytes;
        long free = tail() + ringBytes - start;
        full = free < leastBytes;
        if (full) {
            return false;
        }
        if (start == lap + ringBytes) {
            lap = start;
        }
        head = start;
        openOffset = ringOffset + start - lap;
        cursor.position = openOffset + Packet.HEADER_BYTES;
        cursor.limit = openOffset + Math.min(packetBytes, Math.min(free, lap + ringBytes - start));
        return true;
    }

    private long tail() {
        return Math.max(rewound, Math.min(sends.freedRingPosition(), acknowledgedUntil));
    }

    private boolean hasOpenFrames() {
        return cursor.position > openOffset + Packet.HEADER_BYTES;
    }

    private void seal() {
        int bytes = end();
        if (bytes > 0) {
            sealed.add(openOffset, bytes, head);
        }
    }

    /** Ends the open packet, and returns its size, or zero if it has no frames. */
    private int end() {
        int bytes = hasOpenFrames() ? (int) (cursor.position - openOffset) : 0;
        endedBytes = sentBytes();
        head += bytes;
        cursor.position = 0;
        cursor.limit = 0;
        return bytes;
    }

    /** Whether so much is sealed that the card should start on it while the rest of the ring fills. */
    public boolean isFillingUp() {
        return 2 * sealed.size() >= sealed.capacity() || (sealed.size() > 0 && head - stagedUntil >= ringBytes / 4);
    }

    /** Lets the open packet go as soon as it can. Until then it takes more frames. */
    public void flush() {
        flushed = hasOpenFrames();
    }

    public boolean hasWaiting() {
        return sealed.size() > 0 || flushed;
    }

    /** Whether a packet that is flushed now would be staged at once. */
    public boolean canStageNow() {
        return !hasWaiting() && credits > 0 && sends.hasSlot();
    }

    /** Stages all that may go. The caller must post before the next claim, which may reuse an inline send's bytes. */
    public void stage() {
        while (hasWaiting() && credits > 0 && sends.hasSlot()) {
            if (sealed.size() > 0) {
                stageSealed();
            } else {
                stageOpen();
            }
        }
        if (full && receiveRing.isPeerOutOfReserve() && canStageNow()) {
            // The peer cannot acknowledge until it has its reserve back, and there is no space for a frame to carry
            // that.
            credits--;
            unacknowledged.add(0, Packet.HEADER_BYTES, stagedUntil);
            stageBare(Packet.FRAMES, false);
        }
        if (receiveRing.isCreditDue() && reserve > 0 && sends.hasSlot()) {
            reserve--;
            stageBare(Packet.CREDIT, false);
        }
    }

    private void stageSealed() {
        long offset = sealed.firstOffset();
        int bytes = sealed.firstBytes();
        long end = sealed.firstEnd();
        sealed.remove();
        stageFrames(offset, bytes, end);
    }

    private void stageOpen() {
        flushed = false;
        int bytes = end();
        if (bytes > 0) {
            stageFrames(openOffset, bytes, head);
        }
    }

    private void stageFrames(long offset, int bytes, long endPosition) {
        stagedUntil = endPosition;
        credits--;
        if (bytes > inlineBytes) {
            borrowedUntil = stagedUntil;
        }
        int flags = sends.flags(stagedUntil - Math.max(signalledUntil, rewound) >= ringBytes / 4, bytes);
        if (flags != 0) {
            signalledUntil = stagedUntil;
        }
        boolean asks = stagedUntil - Math.max(askedUntil, Math.max(acknowledgedUntil, rewound)) >= ringBytes / 4;
        if (asks) {
            askedUntil = stagedUntil;
        }
        unacknowledged.add(offset, bytes, endPosition);
        send(asks ? Packet.FRAMES | Packet.ACKNOWLEDGE_NOW : Packet.FRAMES, flags, offset, bytes);
    }

    /** Stages the last packet, and returns true, unless it has to wait. */
    public boolean stageFarewell() {
        if (!canStageNow()) {
            return false;
        }
        credits--;
        stageBare(Packet.FAREWELL, true);
        return true;
    }

    private void stageBare(int kind, boolean signal) {
        send(kind, sends.flags(signal), sends.nextWord(), Packet.HEADER_BYTES);
    }

    private void send(int kind, int flags, long offset, int bytes) {
        memory.set(Wire.LONG, offset, Packet.header(kind, receiveRing.takeReturns(), sequence++));
        int inline = bytes <= inlineBytes ? QueuePair.INLINE : 0;
        queuePair.send(sends.nextId(WorkId.SEND), flags | inline, address + offset, bytes, localKey);
        sends.staged(flags, stagedUntil);
    }

    /** Takes what a packet from the peer returns. */
    public void refill(long header) {
        credits += Packet.credits(header);
        reserve += Packet.reserve(header);
        Protocol.check(
                credits <= mostCredits && reserve <= Packet.RESERVE, "more credit than it had been sent packets");
        for (int left = Math.min(Packet.credits(header), unacknowledged.size()); left > 0; left--) {
            acknowledgedUntil = unacknowledged.firstEnd();
            acknowledgedBytes += unacknowledged.firstBytes() - Packet.HEADER_BYTES;
            unacknowledged.remove();
        }
    }

    @Override
    public long sentBytes() {
        return endedBytes + Math.max(0, cursor.position - openOffset - Packet.HEADER_BYTES);
    }

    @Override
    public long acknowledgedBytes() {
        return acknowledgedBytes;
    }

    @Override
    public void forEachUnacknowledged(Visitor visitor) {
        unacknowledged.forEachFrame(memory, visitor);
        sealed.forEachFrame(memory, visitor);
        PacketQueue.forEachFrame(memory, openOffset, cursor.position, visitor);
    }

    /** Leaves no space in the open packet. */
    public void shut() {
        cursor.limit = 0;
    }
}
