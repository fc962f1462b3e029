package io.farwire.internal.transport.rdma.connect;

import io.farwire.internal.transport.Upgrade;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.Consumer;

/** The notes of an upgrade, in their order. Each starts with its code. */
public enum UpgradeMessage {
    /** The client's RDMA addresses. */
    OFFER(1),
    /** The server's choice, then its {@link QueuePairAddress}, or on iWARP a port and a token. */
    CHOICE(2),
    /** The client's {@link QueuePairAddress}. Its queue pair is connected. */
    PAIR(3),
    /** So is the server's. */
    READY(4);

    final byte code;

    UpgradeMessage(int code) {
        this.code = (byte) code;
    }

    public byte[] encode(Consumer<ByteBuffer> body) {
        ByteBuffer note = ByteBuffer.allocate(Upgrade.MAX_NOTE_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        body.accept(note.put(code));
        return Arrays.copyOf(note.array(), note.position());
    }
}
