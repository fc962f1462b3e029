package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.CompletionStatus;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;

/** A work request, from its staging until its completion has been polled. */
final class Request {
    /** The card sees plain addresses. Keys are checked before any of them is touched. */
    @SuppressWarnings("restricted")
    static final MemorySegment MEMORY = MemorySegment.NULL.reinterpret(Long.MAX_VALUE);

    enum Kind {
        SEND,
        WRITE,
        READ,
        COMPARE_AND_SWAP,
        FETCH_AND_ADD,
        BIND,
        INVALIDATE,
        RECEIVE;

        boolean isAtomic() {
            return this == COMPARE_AND_SWAP || this == FETCH_AND_ADD;
        }

        /** Whether the peer answers it with data. */
        boolean fetches() {
            return this == READ || isAtomic();
        }

        boolean carriesData() {
            return this == SEND || this == WRITE;
        }
    }

    private record Piece(long address, int length, int key) {}

    final SimQueuePair queuePair;
    final Kind kind;
    final long id;
    int flags;
    long remoteAddress;
    int remoteKey;
    long expected;
    long operand;
    KeyRights binding;
    long length;
    int received;
    int status = CompletionStatus.SUCCESS;
    /** Whether nothing remains but to report it. */
    boolean done;
    /** Whether the middle of a WRITE is still to land, after both its ends. */
    boolean partlyPlaced;

    /** When its last byte has crossed the cables, once it has started to. */
    long offCableAt;

    /** Where speed is modelled: when it reaches the peer, and when the peer's answer is back. */
    long arrivesAt;

    long answeredAt;

    /** When the loop had posted it. */
    long postedAt;

    private final List<Piece> pieces = new ArrayList<>(2);
    private final List<SimMemoryRegion> held = new ArrayList<>(2);
    private MemorySegment copy;

    Request(SimQueuePair queuePair, Kind kind, long id, int flags) {
        this.queuePair = queuePair;
        this.kind = kind;
        this.id = id;
        this.flags = flags;
    }

    boolean has(int flag) {
        return (flags & flag) != 0;
    }

    void gather(long address, int bytes, int key) {
        pieces.add(new Piece(address, bytes, key));
        length += bytes;
    }

    int pieceCount() {
        return pieces.size();
    }

    boolean isAligned() {
        return pieces.getFirst().address % Long.BYTES == 0;
    }

    /** Checks the local keys, and holds their registrations until {@link #release()}. */
    boolean hold(int rights) {
        for (Piece piece : pieces) {
            SimMemoryRegion memory = queuePair.domain.registrations.get(piece.key);
            if (memory == null || !memory.covers(piece.address, piece.length, rights)) {
                return false;
            }
            hold(memory);
        }
        return true;
    }

    void hold(SimMemoryRegion memory) {
        memory.requests++;
        held.add(memory);
    }

    void release() {
        held.forEach(memory -> memory.requests--);
        held.clear();
    }

    /** Whether its local memory can be touched now. */
    boolean isAccessible() {
        for (SimMemoryRegion memory : held) {
            if (copy == null && !memory.isAllocated()) {
                return false;
            }
        }
        return true;
    }

    /** Takes the bytes now, so that the buffer no longer matters. */
    void snapshot() {
        if (copy == null) {
            copy = MemorySegment.ofArray(new byte[(int) length]);
            transfer(copy, true);
        }
    }

    /** Changes the last byte of what {@link #snapshot()} took. */
    void garble() {
        corrupt(copy);
    }

    static void corrupt(MemorySegment bytes) {
        long last = bytes.byteSize() - 1;
        bytes.set(ValueLayout.JAVA_BYTE, last, (byte) ~bytes.get(ValueLayout.JAVA_BYTE, last));
    }

    /** The bytes to send, as they are at this moment. */
    MemorySegment payload() {
        if (copy != null) {
            return copy;
        }
        if (pieces.size() == 1) {
            return MEMORY.asSlice(pieces.getFirst().address, length);
        }
        MemorySegment joined = MemorySegment.ofArray(new byte[(int) length]);
        transfer(joined, true);
        return joined;
    }

    void scatter(MemorySegment bytes) {
        transfer(bytes, false);
    }

    private void transfer(MemorySegment flat, boolean gathering) {
        long offset = 0;
        for (Piece piece : pieces) {
            long bytes = Math.min(piece.length, flat.byteSize() - offset);
            if (gathering) {
                MemorySegment.copy(MEMORY, piece.address, flat, offset, bytes);
            } else {
                MemorySegment.copy(flat, offset, MEMORY, piece.address, bytes);
            }
            offset += bytes;
        }
    }
}
