package io.farwire.internal.transport.rdma.datapath;

import io.farwire.internal.runtime.failure.Protocol;

/** The peer's receive buffers as this end knows them: how many it may fill, and how large the next one is. See {@link ReceiveRing}. */
final class SendCredit {
    private int fullBytes;
    private int mostCredits;

    /** The credits that exist, wherever each is. */
    private int limit;

    private int credits;
    private int reserve;
    private boolean hasLoan;

    /** The floor's buffers that are ahead of the loan's. */
    private int smallAhead;

    /** The packets that it will take to give the loan back. */
    private int toGiveBack;

    void start(int bufferBytes, int peerCredits) {
        fullBytes = bufferBytes;
        mostCredits = peerCredits;
        limit = peerCredits;
        credits = peerCredits;
        reserve = Packet.RESERVE;
        hasLoan = true;
    }

    boolean hasCredit() {
        return credits > 0;
    }

    boolean hasReserve() {
        return reserve > 0;
    }

    int nextBufferBytes() {
        return hasLoan && smallAhead == 0 ? fullBytes : Packet.FLOOR_BYTES;
    }

    /** Counts a packet of this kind. */
    void spend(int kind) {
        if (kind == Packet.CREDIT) {
            reserve--;
        } else {
            credits--;
        }
        smallAhead = Math.max(0, smallAhead - 1);
    }

    /** Takes what a packet from the peer returns, or lends. */
    void refill(long header) {
        credits += Packet.credits(header);
        reserve += Packet.reserve(header);
        Protocol.check(credits <= limit && reserve <= Packet.RESERVE, "more credit than it had been sent packets");
        if (Packet.has(header, Packet.LENDS)) {
            Protocol.check(isAtFloor(), "a loan before the last had been given back");
            hasLoan = true;
            smallAhead = credits + reserve;
            credits += mostCredits - 1;
            limit = mostCredits;
        }
    }

    boolean isAtFloor() {
        return !hasLoan && toGiveBack == 0;
    }

    boolean hasLoan() {
        return hasLoan;
    }

    /** One packet for each credit ends the loan, and two more fill the buffers that were posted for the reserve. */
    void startGivingBack() {
        if (hasLoan) {
            hasLoan = false;
            toGiveBack = mostCredits + Packet.RESERVE;
        }
    }

    boolean isGivingBack() {
        return toGiveBack > 0;
    }

    /** Counts a {@link Packet#GIVE_BACK}, and returns whether its credit will come back. */
    boolean giveBackOne() {
        toGiveBack--;
        boolean returns = limit == 1;
        limit = Math.max(1, limit - 1);
        return returns;
    }
}
