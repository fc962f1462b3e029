package io.farwire.internal.transport.rdma.connect;

import io.farwire.internal.transport.Upgrade;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.Consumer;

/** The notes of an upgrade, in their order. Each starts with its code. */
public enum UpgradeMessage {
    /** The listener's RDMA addresses. */
    OFFER(1),
    /** The client's choice, then except on iWARP its {@link QueuePairAddress}. */
    CHOICE(2),
    /** The listener's {@link QueuePairAddress}, once that is connected. On iWARP, a port and a token. */
    READY(3);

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
