package io.farwire.internal.transport.tcp;

import io.farwire.spi.TcpOptions;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A TCP server socket. It is made before its descriptor, so that it is there to close that whatever fails. */
abstract class ListeningSocket extends ConfigurableSocket implements SocketFactory.ServerSocket {
    private @Nullable InetSocketAddress address;

    /** Gets a descriptor of the address's family. */
    abstract void open(InetSocketAddress wanted) throws IOException;

    /** Starts to listen, and returns the address that it got. */
    abstract InetSocketAddress bind(InetSocketAddress wanted, int backlog) throws IOException;

    final ListeningSocket listen(InetSocketAddress wanted, TcpOptions options) throws IOException {
        open(wanted);
        try {
            configure(options);
            address = bind(wanted, options.backlog());
            return this;
        } catch (IOException | RuntimeException | Error failure) {
            close();
            throw failure;
        }
    }

    @Override
    public final InetSocketAddress address() {
        return Objects.requireNonNull(address);
    }
}
