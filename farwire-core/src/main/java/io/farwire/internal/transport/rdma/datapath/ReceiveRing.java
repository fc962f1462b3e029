package io.farwire.internal.transport.rdma.datapath;

import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.transport.rdma.device.QueuePair;

/**
 * A link's receive buffers, and the credit that they stand for. Buffers fill and are reposted in one circular order.
 * Each is posted and known to the peer, or being read, or spent, or reposted and not yet announced.
 */
public final class ReceiveRing {
    /** Below this, waiting for a reply to carry the credit saves more than returning it at once gains. */
    private static final int LEAST_EAGER_THRESHOLD = 4;

    private final QueuePair queuePair;
    private final long owner;
    private final long address;
    private final int localKey;
    private final int stride;
    private final int bufferBytes;
    private final int depth;
    private final int threshold;
    private final int batch;

    private int nextToPost;
    private int nextSequence;
    private int peerCredits;
    private int peerReserve = Packet.RESERVE;
    private int spentCredits;
    private int spentReserve;
    private int repostedCredits;
    private int repostedReserve;
    private boolean acknowledgementWanted;

    public ReceiveRing(QueuePair queuePair, long owner, QueuePairConfig config, long address, int localKey) {
        this.queuePair = queuePair;
        this.owner = owner;
        this.address = address;
        this.localKey = localKey;
        stride = config.bufferStride();
        bufferBytes = config.bufferBytes();
        depth = config.shape().receiveDepth();
        peerCredits = config.credits();
        threshold = (peerCredits + 1) / 2;
        batch = (threshold + 1) / 2;
        post(depth);
    }

    public long offsetOf(int buffer) {
        return (long) buffer * stride;
    }

    /** Checks that the peer was entitled to send this packet. */
    public void admit(long header) {
        Protocol.check(Packet.sequence(header) == nextSequence++, "a packet out of sequence");
        if (Packet.kind(header) == Packet.CREDIT) {
            Protocol.check(peerReserve-- > 0, "more returns of credit than its reserve allows");
        } else {
            Protocol.check(peerCredits-- > 0, "a packet for which it had no credit");
        }
    }

    public boolean hasHeard() {
        return nextSequence != 0;
    }

    /** The packet's frames have been delivered, so its credit can go back, which acknowledges them. */
    public void spendCredit(long header) {
        spentCredits++;
        acknowledgementWanted |= Packet.wantsAcknowledgement(header);
    }

    /** Whether the peer needs a packet from this end before it can return more credit by itself. */
    boolean isPeerOutOfReserve() {
        return peerReserve == 0;
    }

    /** Takes a packet that carries no frames, and returns whether it says that the peer has closed. */
    public boolean admitBare(long header, int bytes) {
        Protocol.check(bytes == Packet.HEADER_BYTES, "frames in a packet that carries none");
        if (Packet.kind(header) == Packet.FAREWELL) {
            return true;
        }
        Protocol.check(Packet.kind(header) == Packet.CREDIT, "a packet of an unknown kind");
        Protocol.check(Packet.credits(header) > 0, "a return of no credit");
        spentReserve++;
        return false;
    }

    /** Whether the peer is owed enough to be told even with nothing else to say. Returned reserve never counts. */
    public boolean isCreditDue() {
        return spentCredits + repostedCredits >= threshold || acknowledgementWanted;
    }

    /** Whether a streaming peer would run dry if its credit waited for the end of the iteration. */
    public boolean isCreditUrgent() {
        return threshold >= LEAST_EAGER_THRESHOLD && isCreditDue();
    }

    public boolean isRepostDue() {
        return spentCredits >= batch;
    }

    /**
     * Gives the reposted buffers back to the peer, as {@link Packet#returns}. Reposting is normally kept off the way
     * to a send, but the peer must not be left short, and every packet must return all of the reserve that is spent.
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

    private void post(int buffers) {
        for (int staged = 1; staged <= buffers; staged++) {
            queuePair.receive(
                    owner | WorkId.RECEIVE | nextToPost, address + offsetOf(nextToPost), bufferBytes, localKey);
            nextToPost = nextToPost + 1 == depth ? 0 : nextToPost + 1;
            if (staged == buffers || staged % QueuePair.MAX_STAGED == 0) {
                queuePair.postReceives();
            }
        }
    }
}
