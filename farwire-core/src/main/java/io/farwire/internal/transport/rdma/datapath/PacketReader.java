package io.farwire.internal.transport.rdma.datapath;

import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Checks each packet that has arrived, takes the credit that it returns, and delivers its frames. */
public final class PacketReader {
    private final ReceiveRing receiveRing;
    private final SendRing sendRing;
    private final MemoryPool pool;
    private final int mostBytes;
    private Link.Receiver receiver;

    /** The pieces of a packet whose last has yet to come. */
    private @Nullable Memory pieces;

    private int piecedBytes;

    public PacketReader(
            ReceiveRing receiveRing,
            SendRing sendRing,
            QueuePairConfig config,
            MemoryPool pool,
            Link.Receiver receiver) {
        this.receiveRing = receiveRing;
        this.sendRing = sendRing;
        this.pool = pool;
        this.receiver = receiver;
        mostBytes = config.bufferBytes() - Packet.HEADER_BYTES;
    }

    /** Checks the packet's header and takes its credit. Returns the header. */
    public long admit(int buffer, int bytes) {
        Protocol.check(bytes >= Packet.HEADER_BYTES && bytes % Long.BYTES == 0, "a packet of an impossible size");
        long header = receiveRing.memoryOf(buffer).get(Wire.LONG, receiveRing.offsetOf(buffer));
        int kind = Packet.kind(header);
        if (kind != Packet.FRAMES) {
            checkOther(kind, header, bytes);
        }
        receiveRing.admit(header);
        sendRing.refill(header);
        return header;
    }

    private static void checkOther(int kind, long header, int bytes) {
        Protocol.check(kind == Packet.PIECE || bytes == Packet.HEADER_BYTES, "frames in a packet that carries none");
        Protocol.check(kind >= Packet.CREDIT && kind <= Packet.GIVE_BACK, "a packet of an unknown kind");
        Protocol.check(
                kind != Packet.CREDIT || Packet.credits(header) > 0 || Packet.has(header, Packet.LENDS),
                "a return of no credit");
    }

    /** Delivers the frames that an admitted packet holds or completes. */
    public void deliver(int buffer, int bytes, long header) {
        MemorySegment memory = receiveRing.memoryOf(buffer);
        long start = receiveRing.offsetOf(buffer) + Packet.HEADER_BYTES;
        int length = bytes - Packet.HEADER_BYTES;
        int kind = Packet.kind(header);
        if (kind == Packet.FRAMES && pieces == null) {
            deliverFrames(memory, start, start + length);
        } else if (kind == Packet.FRAMES || kind == Packet.PIECE) {
            addPiece(memory, start, length, kind == Packet.FRAMES);
        }
    }

    private void addPiece(MemorySegment memory, long start, int length, boolean isLast) {
        Protocol.check(length <= mostBytes - piecedBytes, "more pieces than a packet holds");
        Memory whole = pieces != null ? pieces : pool.take(mostBytes);
        pieces = whole;
        Segments.copy(memory, start, whole.base(), whole.offset() + piecedBytes, length);
        piecedBytes += length;
        if (isLast) {
            deliverFrames(whole.base(), whole.offset(), whole.offset() + piecedBytes);
            dropPieces();
        }
    }

    private void deliverFrames(MemorySegment memory, long start, long end) {
        for (long offset = start; offset < end; ) {
            long header = memory.get(Wire.LONG, offset);
            int tag = Wire.tag(header);
            int length = Wire.length(header);
            Protocol.check(length >= 0 && length <= end - offset - Wire.HEADER_BYTES, "a frame longer than its packet");
            Protocol.check(tag != 0 && (tag & 0xFF) < Wire.FIRST_LINK_TYPE, "a frame with a tag that none may have");
            receiver.onFrame(tag, memory, offset + Wire.HEADER_BYTES, length);
            offset += Wire.footprint(length);
            if (offset < end) {
                offset = receiver.onFrames(memory, offset, end);
            }
        }
    }

    /** Lets the packet's buffer be posted again. */
    public void finish(int buffer, long header) {
        receiveRing.spend(buffer, header);
    }

    /** Also for when the link has closed. */
    public void dropPieces() {
        if (pieces != null) {
            pieces.release();
            pieces = null;
            piecedBytes = 0;
        }
    }

    /** Redirects the frames, from the next one on. */
    public void deliverTo(Link.Receiver next) {
        receiver = next;
    }

    public Link.Receiver receiver() {
        return receiver;
    }
}
