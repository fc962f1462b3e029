package io.farwire.internal.transport.rdma.datapath;

import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;

/** Puts the header on each packet, and gives it to the queue pair. Its caller has checked that there is credit and a slot. */
final class PacketSender {
    private final QueuePair queuePair;
    private final SendQueue sends;
    private final ReceiveRing receiveRing;
    private final SendCredit credit;
    private final SendLoad load;
    private final Floor floor;
    private final long pieceOffset;
    private final int inlineBytes;

    private int sequence;

    /** How many requests must have completed before the floor can hold another piece. */
    private long pieceFreeAt;

    PacketSender(
            QueuePair queuePair,
            SendQueue sends,
            ReceiveRing receiveRing,
            SendCredit credit,
            SendLoad load,
            QueuePairConfig config,
            Floor floor) {
        this.queuePair = queuePair;
        this.sends = sends;
        this.receiveRing = receiveRing;
        this.credit = credit;
        this.load = load;
        this.floor = floor;
        pieceOffset = config.pieceOffset();
        inlineBytes = config.shape().inlineBytes();
    }

    boolean goesInline(int bytes) {
        return bytes <= inlineBytes;
    }

    /** @param endInRing how much of the staging ring is free once it has completed */
    void sendBare(int kind, boolean signal, long endInRing) {
        send(
                kind,
                0,
                sends.flags(signal),
                floor.memory(),
                sends.nextWord(),
                Packet.HEADER_BYTES,
                floor.localKey(),
                endInRing);
    }

    boolean canSendPiece() {
        return sends.hasCompleted(pieceFreeAt);
    }

    /** Sends a copy of at most a floor buffer's worth of frames, which may lie in any memory. */
    void sendPiece(int kind, int marks, MemorySegment source, long offset, int length, long endInRing) {
        Segments.copy(source, offset, floor.memory(), pieceOffset + Packet.HEADER_BYTES, length);
        pieceFreeAt = sends.staged() + 1;
        send(
                kind,
                marks,
                QueuePair.SIGNALLED,
                floor.memory(),
                pieceOffset,
                Packet.HEADER_BYTES + length,
                floor.localKey(),
                endInRing);
    }

    /**
     * @param marks flags of the packet
     * @param flags of the work request
     */
    void send(
            int kind,
            int marks,
            int flags,
            MemorySegment memory,
            long offset,
            int bytes,
            int localKey,
            long endInRing) {
        int all = kind | marks | (load.isShort() ? Packet.SHORT_OF_MEMORY : 0);
        if (load.isBusy() && credit.isAtFloor() && kind != Packet.GIVE_BACK) {
            all |= Packet.WANTS_LOAN;
        }
        // Before a post can fail: a broken link still checks the credit in what has arrived.
        credit.spend(kind);
        int returns = receiveRing.takeReturns();
        if (receiveRing.isLoanDue()) {
            receiveRing.lend();
            all |= Packet.LENDS;
        }

        memory.set(Wire.LONG, offset, Packet.header(all, returns, sequence++));
        queuePair.send(
                sends.nextId(WorkId.SEND),
                goesInline(bytes) ? flags | QueuePair.INLINE : flags,
                memory.address() + offset,
                bytes,
                localKey);
        sends.staged(flags, endInRing);
    }
}
