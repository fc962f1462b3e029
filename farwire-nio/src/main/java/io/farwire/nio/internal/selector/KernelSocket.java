package io.farwire.nio.internal.selector;

import java.nio.channels.SelectableChannel;
import sun.nio.ch.SelChImpl;

/** A channel of the JDK's, whose events all come from the kernel. */
public record KernelSocket(int descriptor) implements PollTarget {
    public static KernelSocket of(SelectableChannel channel) {
        return new KernelSocket(((SelChImpl) channel).getFDVal());
    }
}
