package io.farwire.spi;

import io.farwire.FarwireException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** A node with no threads of its own: the adapter drives its loops. Any thread may use it. */
public interface HostedNode extends AutoCloseable {
    /** How two ends first meet. */
    enum BootstrapTransport {
        /** At a TCP port. */
        TCP,
        /**
         * At a Unix socket that is named after the address, and good only for moving on to shared memory. Anyone can take
         * such a name first, so it proves nothing about the peer.
         */
        UNIX_SOCKET,
        /** At a port of the RDMA connection manager. */
        CONNECTION_MANAGER
    }

    /** A bound address. */
    interface Binding {
        /** With the port that was picked. Any thread. */
        InetSocketAddress address();

        /** Starts to report peers on this loop, by whose owner it is called. */
        void open(IoLoop loop, Consumer<PendingConnection> onArrival, Consumer<FarwireException> onBroken);

        /** Frees the address. Peers already reported stay valid. For the loop's owner, or any thread if it never opened. */
        void close();
    }

    /** A peer at a binding. It is either {@linkplain HostedLoop#admit admitted} or discarded, once. Any thread. */
    interface PendingConnection {
        /** Where the peer is, if that is known before it is admitted. */
        @Nullable
        InetSocketAddress peer();

        /** Lets the options control the peer's TCP socket, if it has one. At most once, before it is admitted. */
        void configure(TcpOptions options) throws IOException;

        /** Turns the peer away. */
        void discard();
    }

    /**
     * Opens a loop.
     *
     * @param sharesDeviceEvents whether the loops are too many to wake for each of the card's events. Then one at a time watches
     *     for those, and none of them may ever be left unpolled
     * @throws java.io.UncheckedIOException if descriptors have run out
     */
    HostedLoop newLoop(boolean sharesDeviceEvents);

    /** The value of {@code loops}, for an adapter that decides how many to open. */
    int loops();

    /** Binds and listens. At a TCP port, it applies {@code max-handshakes}. */
    Binding bind(BootstrapTransport bootstrap, InetSocketAddress address) throws FarwireException;

    /** Binds a TCP port and listens, with a socket that the options control. It applies {@code max-handshakes}. */
    Binding bind(InetSocketAddress address, TcpOptions options) throws FarwireException;

    /** Has {@code farwire status} list a connected socket that the adapter has left on the kernel's TCP, until it is closed. */
    void showPlainSocket(SocketChannel socket, String reason);

    /** Where its memory comes from. */
    BufferPool pool();

    /** For calls that may block. It never rejects one. */
    Executor workers();

    /** A secure source. */
    RandomGenerator random();

    /** As {@link io.farwire.Node#close()}. */
    @Override
    void close();
}
