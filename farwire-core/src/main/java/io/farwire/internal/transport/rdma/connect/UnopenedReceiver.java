package io.farwire.internal.transport.rdma.connect;

import io.farwire.FarwireException;
import io.farwire.internal.transport.Link;
import java.lang.foreign.MemorySegment;
import java.util.function.Consumer;

/** The receiver of a link that has not been opened, and so can only break. */
record UnopenedReceiver(Consumer<FarwireException> whenBroken) implements Link.Receiver {
    @Override
    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        throw new IllegalStateException("A link delivered a frame before it was opened.");
    }

    @Override
    public void onSpace() {}

    @Override
    public void onBroken(FarwireException cause) {
        whenBroken.accept(cause);
    }
}
