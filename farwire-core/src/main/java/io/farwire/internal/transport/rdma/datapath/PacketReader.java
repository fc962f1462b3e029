package io.farwire.internal.transport.rdma.datapath;

import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;

/** Checks each packet that has arrived, takes the credit that it returns, and delivers its frames. */
public final class PacketReader {

    private final ReceiveRing receiveRing;
    private final SendRing sendRing;
    private final MemorySegment memory;
    private Link.Receiver receiver;

    public PacketReader(ReceiveRing receiveRing, SendRing sendRing, MemorySegment memory, Link.Receiver receiver) {
        this.receiveRing = receiveRing;
        this.sendRing = sendRing;
        this.memory = memory;
        this.receiver = receiver;
    }

    /** Checks the packet's header and takes its credit. Returns the header. */
    public long admit(int buffer, int bytes) {
        Protocol.check(bytes >= Packet.HEADER_BYTES && bytes % Long.BYTES == 0, "a packet of an impossible size");
        long header = memory.get(Wire.LONG, receiveRing.offsetOf(buffer));
        receiveRing.admit(header);
        sendRing.refill(header);
        return header;
    }

    public void deliver(int buffer, int bytes) {
        long end = receiveRing.offsetOf(buffer) + bytes;
        for (long offset = end - bytes + Packet.HEADER_BYTES; offset < end; ) {
            long header = memory.get(Wire.LONG, offset);
            int tag = Wire.tag(header);
            int length = Wire.length(header);
            Protocol.check(length >= 0 && length <= end - offset - Wire.HEADER_BYTES, "a frame longer than its packet");
            Protocol.check(tag != 0 && (tag & 0xFF) < Wire.FIRST_LINK_TYPE, "a frame with a tag that none may have");
            receiver.onFrame(tag, memory, offset + Wire.HEADER_BYTES, length);
            offset += Wire.footprint(length);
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
