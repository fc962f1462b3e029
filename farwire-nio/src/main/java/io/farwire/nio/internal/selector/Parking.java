package io.farwire.nio.internal.selector;

import io.farwire.spi.IoLoop;
import java.io.IOException;
import java.nio.channels.IllegalSelectorException;

/** Lets a virtual thread wait for a descriptor off its carrier, which the JDK offers only to a channel. */
record Parking(int descriptor) implements Selectable {
    /** It may return early, and does if the thread is interrupted. */
    static void untilReadable(int descriptor, long nanos) throws IOException {
        new Parking(descriptor).park(IoLoop.IN, nanos >= IoLoop.FOREVER_NANOS / 2 ? 0 : nanos);
    }

    @Override
    public int getFDVal() {
        return descriptor;
    }

    @Override
    public boolean isOpen() {
        return true;
    }

    @Override
    public void close() {}

    @Override
    public Registrations registrations() {
        throw new IllegalSelectorException();
    }

    @Override
    public int operationsFor(int events) {
        return 0;
    }
}
