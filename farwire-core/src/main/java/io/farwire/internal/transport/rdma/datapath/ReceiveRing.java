package io.farwire.internal.transport.rdma.datapath;

import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.memory.LinkBlock;
import java.lang.foreign.MemorySegment;

/**
 * A link's receive buffers, and the credit that they stand for. Each is posted and known to the peer, or being read, or spent, or reposted
 * and not yet announced.
 *
 * <p>A quiet peer has the floor: one credit, and small buffers. A busy one has a loan of all the credits, with buffers of the full size.
 * A buffer cannot be taken off a queue, so the peer gives a loan back by filling its buffers with empty packets.
 */
public final class ReceiveRing {
    /** Below this, waiting for a reply to carry the credit saves more than returning it at once gains. */
    private static final int LEAST_EAGER_THRESHOLD = 4;

    private final QueuePair queuePair;
    private final long owner;
    private final Floor floor;
    private final LinkBlock block;
    private final int stride;
    private final int bufferBytes;
    private final int depth;
    private final int mostCredits;

    private MemorySegment blockMemory = MemorySegment.NULL;
    private long blockOffset;
    private int blockKey;
    private int nextInBlock;
    private int nextInFloor;

    /** The block's buffers that are posted, or being read. */
    private int usedInBlock;

    private boolean lending;
    private boolean loanWanted;

    /** The credits that exist, wherever each is. */
    private int limit;

    private int threshold;
    private int nextSequence;
    private int peerCredits;
    private int peerReserve = Packet.RESERVE;
    private int spentCredits;
    private int spentReserve;
    private int repostedCredits;
    private int repostedReserve;
    private boolean acknowledgementWanted;

    /** It starts with the loan, since a new path is proved with a packet of the full size. */
    public ReceiveRing(QueuePair queuePair, long owner, QueuePairConfig config, Floor floor, LinkBlock block) {
        this.queuePair = queuePair;
        this.owner = owner;
        this.floor = floor;
        this.block = block;
        stride = config.bufferStride();
        bufferBytes = config.bufferBytes();
        depth = config.shape().receiveDepth();
        mostCredits = config.credits();
        peerCredits = mostCredits;
        startLending();
        post(depth);
    }

    private void startLending() {
        blockMemory = block.memory().base();
        blockOffset = block.memory().offset();
        blockKey = block.localKey();
        lending = true;
        loanWanted = false;
        setLimit(mostCredits);
    }

    private void setLimit(int credits) {
        limit = credits;
        threshold = (credits + 1) / 2;
    }

    /** The floor's buffers have the first numbers. */
    MemorySegment memoryOf(int buffer) {
        return buffer < Packet.FLOOR_BUFFERS ? floor.memory() : blockMemory;
    }

    long offsetOf(int buffer) {
        return buffer < Packet.FLOOR_BUFFERS
                ? (long) buffer * Packet.FLOOR_BYTES
                : blockOffset + (long) (buffer - Packet.FLOOR_BUFFERS) * stride;
    }

    /** Checks that the peer was entitled to send this packet. */
    void admit(long header) {
        Protocol.check(Packet.sequence(header) == nextSequence++, "a packet out of sequence");
        if (Packet.kind(header) == Packet.CREDIT) {
            Protocol.check(peerReserve-- > 0, "more returns of credit than its reserve allows");
        } else {
            Protocol.check(peerCredits-- > 0, "a packet for which it had no credit");
        }
        if (!lending && Packet.has(header, Packet.WANTS_LOAN)) {
            loanWanted = true;
            block.lockSoon();
        }
    }

    public boolean hasHeard() {
        return nextSequence != 0;
    }

    /** The packet has been read, so what it cost can go back. That acknowledges its frames. */
    void spend(int buffer, long header) {
        usedInBlock -= buffer >= Packet.FLOOR_BUFFERS ? 1 : 0;
        int kind = Packet.kind(header);
        if (kind == Packet.CREDIT) {
            spentReserve++;
        } else if (kind != Packet.GIVE_BACK) {
            spentCredits++;
            acknowledgementWanted |= Packet.has(header, Packet.ACKNOWLEDGE_NOW);
        } else if (limit > 1) {
            setLimit(limit - 1);
        } else {
            spentCredits++;
            lending = false;
        }
        if (!lending && !loanWanted && usedInBlock == 0) {
            block.release();
            blockMemory = MemorySegment.NULL;
        }
    }

    /** Whether the peer needs a packet from this end before it can return more credit by itself. */
    boolean isPeerOutOfReserve() {
        return peerReserve == 0;
    }

    /** Whether the peer is owed enough to be told even with nothing else to say. Returned reserve never counts. */
    public boolean isCreditDue() {
        return spentCredits + repostedCredits >= threshold || acknowledgementWanted || isLoanDue();
    }

    boolean isLoanDue() {
        return loanWanted && block.isLocked();
    }

    /** Whether a streaming peer would run dry if its credit waited for the end of the iteration. */
    public boolean isCreditUrgent() {
        return threshold >= LEAST_EAGER_THRESHOLD && isCreditDue();
    }

    public boolean isRepostDue() {
        return 2 * spentCredits >= threshold;
    }

    /**
     * Gives the reposted buffers back to the peer, as {@link Packet#returns}. Reposting is normally kept off the way to a send, but the peer
     * must not be left short, and every packet must return all of the reserve that is spent.
     */
    int takeReturns() {
        if (spentReserve > 0 || isCreditDue()) {
            repost();
        }
        int returns = Packet.returns(repostedCredits, repostedReserve);
        peerCredits += repostedCredits;
        peerReserve += repostedReserve;
        repostedCredits = 0;
        repostedReserve = 0;
        acknowledgementWanted = false;
        return returns;
    }

    /** Straight after {@link #takeReturns()}, so that the peer knows of every small buffer that is ahead of these. */
    void lend() {
        startLending();
        post(mostCredits - 1);
        peerCredits += mostCredits - 1;
    }

    public void repost() {
        int spent = spentCredits + spentReserve;
        if (spent > 0) {
            post(spent);
            repostedCredits += spentCredits;
            repostedReserve += spentReserve;
            spentCredits = 0;
            spentReserve = 0;
        }
    }

    /** Buffers fill in the order in which they were posted, so the floor and the block are each used in a circle. */
    private void post(int buffers) {
        for (int staged = 1; staged <= buffers; staged++) {
            if (lending) {
                stage(Packet.FLOOR_BUFFERS + nextInBlock, bufferBytes, blockKey);
                nextInBlock = nextInBlock + 1 == depth ? 0 : nextInBlock + 1;
                usedInBlock++;
            } else {
                stage(nextInFloor, Packet.FLOOR_BYTES, floor.localKey());
                nextInFloor = (nextInFloor + 1) % Packet.FLOOR_BUFFERS;
            }
            if (staged == buffers || staged % QueuePair.MAX_STAGED == 0) {
                queuePair.postReceives();
            }
        }
    }

    private void stage(int buffer, int bytes, int localKey) {
        queuePair.receive(
                owner | WorkId.RECEIVE | buffer, memoryOf(buffer).address() + offsetOf(buffer), bytes, localKey);
    }
}
