package io.farwire.internal.transport.rdma.datapath;

import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.SendHistory;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.memory.LinkBlock;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * Packs frames into packets in the staging ring, and sends those as credit allows. A packet is open while it takes
 * frames, then sealed while it waits for credit and a slot, then sent. Its bytes are free once the card has finished with them and the peer
 * has returned its credit, so the ring is also the replay buffer.
 *
 * <p>A position counts bytes since the link began, and an offset is a place in the ring's slab. A send is signalled
 * whenever a quarter of the ring would otherwise go unreported. It asks for its credit at once whenever a quarter would otherwise go unacknowledged. The ring
 * holds at least four packets, so once all those have been answered there is space for any claim.
 *
 * <p>A link that is not busy has a small ring instead, which holds one packet, is not locked, and goes back to the pool when it is empty.
 * Each packet from there asks for its credit at once. It goes in pieces through the floor, as does one that is too large for the peer's next
 * buffer.
 */
public final class SendRing implements SendHistory {
    /** A packet starts on one, so that a small one is written and read without a split. */
    private static final int CACHE_LINE = 64;

    private static final int PIECE_BYTES = Packet.FLOOR_BYTES - Packet.HEADER_BYTES;

    private final SendQueue sends;
    private final ReceiveRing receiveRing;
    private final LinkBlock block;
    private final SendLoad load;
    private final SendCredit credit = new SendCredit();
    private final PacketSender sender;
    private final boolean packing;

    private final long blockBytes;
    private final long smallBytes;
    private final MemoryPool pool;
    private final int mostSealed;
    private final PacketQueue sealed = new PacketQueue();
    private final PacketQueue unacknowledged = new PacketQueue();

    /** In the open packet. With none open, its position and its limit are zero. */
    private final FrameCursor cursor;

    /** Whether the ring is the link's locked block. */
    private boolean inBlock;

    /** The ring of a link that has no block, while there is something in it. */
    private @Nullable Memory small;

    private long ringOffset;
    private long ringBytes;

    private long openOffset;

    /** The bytes of frames of the first sealed packet that have gone in pieces. */
    private int pieced;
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

    /** Whether the last claim found the ring full. */
    private boolean full;

    /** Whether it has gone quiet, and its queues are still large. */
    private boolean isShrinking;

    private boolean flushed;

    private int packetBytes;

    public SendRing(
            QueuePair queuePair,
            SendQueue sends,
            ReceiveRing receiveRing,
            QueuePairConfig config,
            Floor floor,
            LinkBlock block,
            SendLoad load,
            MemoryPool pool) {
        this.sends = sends;
        this.receiveRing = receiveRing;
        this.block = block;
        this.load = load;
        sender = new PacketSender(queuePair, sends, receiveRing, credit, load, config, floor);
        this.pool = pool;
        cursor = new FrameCursor(MemorySegment.NULL);
        blockBytes = config.ringBytes();
        smallBytes = config.bufferStride();
        packing = config.packing();
        packetBytes = (int) Math.min(config.bufferBytes(), config.largestMessage()) & -Long.BYTES;
        mostSealed = config.slotPlaces();
    }

    /** Takes the peer's receive limits. */
    public void start(int peerBufferBytes, int peerCredits) {
        packetBytes = Math.min(packetBytes, peerBufferBytes & -Long.BYTES);
        credit.start(packetBytes, peerCredits);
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
        if (sealed.size() == mostSealed) {
            return false;
        }
        sealed.reserve();
        if (isEmpty()) {
            // Inline sends borrow nothing from the card, so there is no completion to wait for.
            rewind();
        } else if (!inBlock && block.isLocked()) {
            // The small ring has to empty before the block can take its place.
            full = true;
            return false;
        }
        long line = (head + CACHE_LINE - 1) & -CACHE_LINE;
        long start = line + leastBytes <= lap + ringBytes ? line : lap + ringBytes;
        long free = tail() + ringBytes - start;
        full = free < leastBytes;
        if (full) {
            load.grow();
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

    /** Whether no frame is kept but those of the open packet. A packet without frames may wait long for its credit, and does not count. */
    private boolean isEmpty() {
        return sealed.size() == 0 && acknowledgedUntil == stagedUntil && borrowedUntil <= tail();
    }

    private void rewind() {
        if (!inBlock && block.isLocked()) {
            freeSmall();
            inBlock = true;
            use(block.memory(), blockBytes);
        } else if (!inBlock && small == null) {
            // The padding of frames must not show what another connection has left there.
            small = pool.takeZeroed(smallBytes);
            use(small, smallBytes);
        }
        head = (head + CACHE_LINE - 1) & -CACHE_LINE;
        rewound = head;
        lap = head;
    }

    private void use(Memory ring, long bytes) {
        cursor.memory = ring.base();
        ringOffset = ring.offset();
        ringBytes = bytes;
    }

    /** Also for when the link has closed. The card never touches it. */
    public void freeSmall() {
        if (small != null) {
            small.release();
            small = null;
        }
    }

    /** Starts to give the peer's loan back, unless something waits to be sent. */
    public boolean tryGiveBack() {
        if (hasWaiting() || hasOpenFrames()) {
            return false;
        }
        credit.startGivingBack();
        isShrinking = true;
        return true;
    }

    /** Never between a claim and its commit. */
    public void releaseIfUnused() {
        if (!load.isBusy() && isEmpty() && !hasOpenFrames()) {
            end();
            freeSmall();
            inBlock = false;
            block.release();
            isShrinking = isShrinking && !(sealed.tryShrink() && unacknowledged.tryShrink());
        }
    }

    /** What the last claim lies in. */
    public MemorySegment memory() {
        return cursor.memory;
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
        return 2 * sealed.size() >= mostSealed || (sealed.size() > 0 && head - stagedUntil >= ringBytes / 4);
    }

    /** Lets the open packet go as soon as it can. Until then it takes more frames. */
    public void flush() {
        flushed = hasOpenFrames();
    }

    public boolean hasWaiting() {
        return sealed.size() > 0 || flushed || credit.isGivingBack();
    }

    /** Whether a packet that is flushed now would be staged at once. */
    public boolean canStageNow() {
        return !hasWaiting() && credit.hasCredit() && sends.hasSlot();
    }

    /** Stages all that may go. The caller must post before the next claim, which may reuse an inline send's bytes. */
    public void stage() {
        while (hasWaiting() && credit.hasCredit() && sends.hasSlot() && stageNext()) {
            if (!inBlock && load.isBusy()) {
                block.lockSoon();
            }
        }
        if (full && receiveRing.isPeerOutOfReserve() && canStageNow()) {
            // The peer cannot acknowledge until it has its reserve back, and there is no space for a frame to carry
            // that.
            unacknowledged.reserve();
            awaitCreditOnly();
            sender.sendBare(Packet.FRAMES, false, stagedUntil);
        }
        if (receiveRing.isCreditDue() && credit.hasReserve() && sends.hasSlot()) {
            sender.sendBare(Packet.CREDIT, false, stagedUntil);
        }
    }

    /** Returns false if it has to wait for the piece before. */
    private boolean stageNext() {
        unacknowledged.reserve();
        if (credit.isGivingBack()) {
            if (credit.giveBackOne()) {
                awaitCreditOnly();
            }
            // The last completion shows that the card has finished with the ring.
            sender.sendBare(Packet.GIVE_BACK, !credit.isGivingBack(), stagedUntil);
        } else if (sealed.size() == 0) {
            stageOpen();
        } else if (pieced == 0 && goesWhole(sealed.firstBytes())) {
            long offset = sealed.firstOffset();
            int bytes = sealed.firstBytes();
            stageWhole(offset, bytes, sealed.remove());
        } else if (sender.canSendPiece()) {
            stagePiece();
        } else {
            return false;
        }
        return true;
    }

    /** For a packet whose credit acknowledges no frames. */
    private void awaitCreditOnly() {
        unacknowledged.add(0, Packet.HEADER_BYTES, stagedUntil);
    }

    /** Even an inline send needs its key, on a card that ignores the flag. */
    private boolean goesWhole(int bytes) {
        return bytes <= credit.nextBufferBytes() && inBlock;
    }

    /** The longest frame that one SEND can carry now: whole, or as a single piece. */
    public int maxImmediateBytes() {
        int bytes = Math.min(packetBytes, usesBlock() ? credit.nextBufferBytes() : Packet.FLOOR_BYTES);
        return bytes - Packet.HEADER_BYTES - Wire.HEADER_BYTES;
    }

    /** Whether a packet with only this frame would be staged at once, in one SEND. */
    public boolean canStageWhole(int length) {
        return length <= maxImmediateBytes() && (usesBlock() || sender.canSendPiece()) && canStageNow();
    }

    /** Such a writer queues nothing here, so only a refusal of most of a piece shows that it needs more than the floor. */
    public void onRefusedImmediate(int length) {
        if (length > PIECE_BYTES / 2) {
            load.grow();
        }
    }

    /** Whether the next packet will lie in the block. */
    private boolean usesBlock() {
        return block.isLocked() && small == null;
    }

    private void stageOpen() {
        flushed = false;
        int bytes = end();
        if (bytes > 0 && goesWhole(bytes)) {
            stageWhole(openOffset, bytes, head);
        } else if (bytes > 0) {
            sealed.add(openOffset, bytes, head);
        }
    }

    private void stageWhole(long offset, int bytes, long end) {
        int marks = awaitAcknowledgement(offset, bytes, end);
        boolean borrows = !sender.goesInline(bytes);
        if (borrows) {
            borrowedUntil = end;
        }
        // A ring that is on its way back must not wait for a later completion.
        boolean signal = end - Math.max(signalledUntil, rewound) >= ringBytes / 4 || (borrows && !load.isBusy());
        int flags = sends.flags(signal, bytes);
        if (flags != 0) {
            signalledUntil = end;
        }
        sender.send(Packet.FRAMES, marks, flags, cursor.memory, offset, bytes, block.localKey(), end);
    }

    private void stagePiece() {
        long from = sealed.firstOffset() + Packet.HEADER_BYTES + pieced;
        int left = sealed.firstBytes() - Packet.HEADER_BYTES - pieced;
        if (left > PIECE_BYTES) {
            pieced += PIECE_BYTES;
            awaitCreditOnly();
            load.onPacket();
            sender.sendPiece(Packet.PIECE, 0, cursor.memory, from, PIECE_BYTES, stagedUntil);
            return;
        }
        long offset = sealed.firstOffset();
        int bytes = sealed.firstBytes();
        pieced = 0;
        int marks = awaitAcknowledgement(offset, bytes, sealed.remove());
        signalledUntil = stagedUntil;
        sender.sendPiece(Packet.FRAMES, marks, cursor.memory, from, left, stagedUntil);
    }

    /** Keeps a packet until its credit is back, and returns the flag with which to ask for that, if any. */
    private int awaitAcknowledgement(long offset, int bytes, long end) {
        stagedUntil = end;
        unacknowledged.add(offset, bytes, end);
        load.onPacket();
        if (inBlock && end - Math.max(askedUntil, Math.max(acknowledgedUntil, rewound)) < ringBytes / 4) {
            return 0;
        }
        askedUntil = end;
        return Packet.ACKNOWLEDGE_NOW;
    }

    /** Stages the last packet, and returns true, unless it has to wait. */
    public boolean stageFarewell() {
        if (!canStageNow()) {
            return false;
        }
        sender.sendBare(Packet.FAREWELL, true, stagedUntil);
        return true;
    }

    /** Takes what a packet from the peer returns. */
    void refill(long header) {
        credit.refill(header);
        load.onPeerShortage(Packet.has(header, Packet.SHORT_OF_MEMORY));
        if (credit.hasLoan()) {
            // A loan that comes late has to be given back too.
            load.grow();
        }
        for (int left = Math.min(Packet.credits(header), unacknowledged.size()); left > 0; left--) {
            acknowledgedBytes += unacknowledged.firstBytes() - Packet.HEADER_BYTES;
            acknowledgedUntil = unacknowledged.remove();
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
        unacknowledged.forEachFrame(cursor.memory, visitor);
        sealed.forEachFrame(cursor.memory, visitor);
        PacketQueue.forEachFrame(cursor.memory, openOffset, cursor.position, visitor);
    }

    /** Leaves no space in the open packet. */
    public void shut() {
        cursor.limit = 0;
    }
}
