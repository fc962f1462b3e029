package io.farwire.nio;

import java.nio.channels.SelectableChannel;
import sun.nio.ch.SelChImpl;

/** A channel of the JDK's, whose events all come from the kernel. */
record KernelSocket(int descriptor) implements PollTarget {
    static KernelSocket of(SelectableChannel channel) {
        return new KernelSocket(((SelChImpl) channel).getFDVal());
    }
}
