package io.farwire.internal.delivery;

import io.farwire.FarwireException;
import io.farwire.internal.wire.WireText;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A failed path, until both ends have closed it. Only then can nothing that it carried still land. This is
 * fencing as clusters mean it, and has nothing to do with the flag of a work request. */
final class Fence {
    private static final long UNKNOWN = -1;
    private static final int WORDS = 3;

    final Path path;
    final FarwireException cause;
    boolean closedHere;
    boolean logged;

    /** How much of this end's sequence the peer had taken when it closed the path. */
    private long takenByPeer = UNKNOWN;

    Fence(Path path, FarwireException cause) {
        this.path = path;
        this.cause = cause;
    }

    /** The body of a FENCE frame, by which an end says that it has closed a path. */
    static byte[] encode(long path, long taken, boolean isAnswer, String cause) {
        byte[] text = WireText.encode(cause);
        return ByteBuffer.allocate(WORDS * Long.BYTES + text.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(path)
                .putLong(taken)
                .putLong(isAnswer ? 1 : 0)
                .put(text)
                .array();
    }

    void onClosedByPeer(long taken) {
        takenByPeer = isClosedByPeer() ? takenByPeer : taken;
    }

    boolean isClosedByPeer() {
        return takenByPeer != UNKNOWN;
    }

    long takenByPeer() {
        return takenByPeer;
    }
}
