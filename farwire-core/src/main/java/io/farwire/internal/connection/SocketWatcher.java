package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Frames;
import java.lang.foreign.MemorySegment;

/** Hears the TCP socket close, which is the quickest sign that the peer's process has died. */
final class SocketWatcher implements Link.Receiver {
    private final Link.Receiver router;

    SocketWatcher(Link.Receiver router) {
        this.router = router;
    }

    @Override
    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        // Anything else is the tail of the handshake.
        if (tag == Frames.RESET) {
            router.onFrame(tag, memory, offset, length);
        } else if (tag == Frames.ABANDON) {
            router.onBroken(new FarwireException(
                    Code.LINK_FAILED, "The new path failed at the listener just as this end chose it. Connect again."));
        }
    }

    @Override
    public void onSpace() {}

    @Override
    public void onBroken(FarwireException cause) {
        router.onBroken(cause);
    }
}
