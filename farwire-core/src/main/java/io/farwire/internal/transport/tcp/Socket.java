package io.farwire.internal.transport.tcp;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.spi.IoLoop;
import io.farwire.spi.TcpOptions;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.function.IntConsumer;

/** A TCP socket that never blocks. Until it is registered it can only be configured or closed, by any thread. */
interface Socket {
    /** Lets the options control this socket until it closes. At most once. A Unix socket has none of them. */
    default void configure(TcpOptions options) throws IOException {}

    /** Gives the socket to the loop's thread. */
    IoLoop.Interest register(EventLoop loop, IntConsumer onReady) throws IOException;

    /** For a dialled socket that has been reported ready. Returns whether it is connected. */
    boolean finishConnect() throws IOException;

    InetSocketAddress localAddress() throws IOException;

    InetSocketAddress remoteAddress();

    /** Returns how many bytes came, which may be none, or a negative number at the end of the stream. */
    int read(MemorySegment memory, long offset, int length) throws IOException;

    /** Returns how many bytes were taken, which may be none. */
    int write(MemorySegment memory, long offset, int length) throws IOException;

    /** Once its input has ended, whether that was by a reset. */
    default boolean wasReset() {
        return false;
    }

    /** Makes {@link #close()} reset the connection. */
    default void resetOnClose() {}

    /** Drops unread input first: closing over it would reset the connection, and discard what is not yet sent. */
    void close();
}
