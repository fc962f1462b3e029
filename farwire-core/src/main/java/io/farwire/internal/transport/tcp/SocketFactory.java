package io.farwire.internal.transport.tcp;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.spi.IoLoop;
import io.farwire.spi.TcpOptions;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** Where sockets come from. They work only with the kind of poller that matches. */
interface SocketFactory {
    /** Starts to connect, on the loop's thread. */
    Socket connect(
            EventLoop loop, @Nullable InetSocketAddress from, InetSocketAddress address, @Nullable TcpOptions options)
            throws IOException;

    /** Any thread. */
    ServerSocket listen(InetSocketAddress address, TcpOptions options) throws IOException;

    /** A listening socket that never blocks. */
    interface ServerSocket {
        InetSocketAddress address();

        IoLoop.Interest watch(EventLoop loop, Runnable onArrival) throws IOException;

        /** The next connection, or null if none waits. */
        @Nullable
        Socket accept() throws IOException;

        void close();
    }
}
