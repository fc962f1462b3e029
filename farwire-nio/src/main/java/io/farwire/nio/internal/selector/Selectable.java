package io.farwire.nio.internal.selector;

import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;

import io.farwire.spi.IoLoop;
import java.io.FileDescriptor;
import java.nio.channels.IllegalSelectorException;
import sun.nio.ch.SelChImpl;
import sun.nio.ch.SelectionKeyImpl;

/**
 * What the JDK's selector classes ask of a channel. Being one also makes {@code FileChannel.transferTo} hand over a
 * mapped file, rather than 8 KiB at a time.
 */
public interface Selectable extends SelChImpl {
    Registrations registrations();

    /** The operations that the events of {@link IoLoop} stand for, in the channel's present state. */
    int operationsFor(int events);

    @Override
    default int translateInterestOps(int operations) {
        return ((operations & (OP_READ | OP_ACCEPT)) != 0 ? IoLoop.IN : 0)
                | ((operations & (OP_WRITE | OP_CONNECT)) != 0 ? IoLoop.OUT : 0);
    }

    @Override
    default boolean translateAndSetReadyOps(int events, SelectionKeyImpl key) {
        return setReady(key, 0, events);
    }

    @Override
    default boolean translateAndUpdateReadyOps(int events, SelectionKeyImpl key) {
        return setReady(key, key.nioReadyOps(), events);
    }

    private boolean setReady(SelectionKeyImpl key, int kept, int events) {
        int before = key.nioReadyOps();
        int interest = key.nioInterestOps();
        int ready = (events & IoLoop.ERROR_OR_HANGUP) != 0 ? interest : kept | (interest & operationsFor(events));
        key.nioReadyOps(ready);
        return (ready & ~before) != 0;
    }

    /** Only a selector of the JDK's asks, which would then wait on a socket that carries nothing. */
    @Override
    default int getFDVal() {
        throw new IllegalSelectorException();
    }

    @Override
    default FileDescriptor getFD() {
        throw new IllegalSelectorException();
    }

    /** Closing has freed everything already. */
    @Override
    default void kill() {}
}
