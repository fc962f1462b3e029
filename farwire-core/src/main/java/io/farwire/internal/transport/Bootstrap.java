package io.farwire.internal.transport;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.spi.TcpOptions;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A way for two ends to find each other: TCP, or the RDMA connection manager. One serves a whole node. */
public interface Bootstrap {
    /** Starts to connect, on the loop's thread. A failure is thrown here, or reaches the receiver later. */
    BootstrapLink dial(
            LinkContext context, @Nullable InetSocketAddress from, InetSocketAddress address, Link.Receiver receiver)
            throws FarwireException;

    /** As the other {@code dial}, from any local address. */
    default BootstrapLink dial(LinkContext context, InetSocketAddress address, Link.Receiver receiver)
            throws FarwireException {
        return dial(context, null, address, receiver);
    }

    /** Binds and listens. Any thread. */
    ServerEndpoint bind(InetSocketAddress address) throws FarwireException;

    /** A copy for one connection or one listener, whose TCP sockets the options control. It is this, if it makes none. */
    default Bootstrap with(TcpOptions options) {
        return this;
    }

    /** A bound address. */
    interface ServerEndpoint {
        /** With the port that was picked. Any thread. */
        InetSocketAddress address();

        /** Starts to report incoming connections on this loop, on whose thread it is called. */
        void open(EventLoop loop, Consumer<IncomingConnection> onArrival, Consumer<FarwireException> onBroken);

        /** The most handshakes that this process can afford to have come through it at once. Any thread. */
        default int maxHandshakes() {
            return Integer.MAX_VALUE;
        }

        /**
         * Names what to call when a peer waits and there is no descriptor for it. Call it before {@link #open}.
         *
         * @param reclaim closes some handshakes, and returns whether there were any
         */
        default void whenOutOfDescriptors(BooleanSupplier reclaim) {}

        /** Why peers have to wait, while it cannot accept them. Any thread. */
        default Optional<String> failure() {
            return Optional.empty();
        }

        /** Frees the address; incoming connections already reported stay valid. On the loop's thread, or any if never opened. */
        void close();
    }

    /** A peer at the endpoint. It is either admitted or discarded, once. */
    interface IncomingConnection {
        /** Makes the link, on the thread of the context's loop, which need not be the endpoint's. Failing frees it. */
        BootstrapLink admit(LinkContext context, Link.Receiver receiver) throws FarwireException;

        /** Lets the options control the peer's TCP socket, if it has one. At most once, before it is admitted. Any thread. */
        default void configure(TcpOptions options) throws IOException {}

        /** Where the peer is, if that is known before it is admitted. Any thread. */
        default @Nullable InetSocketAddress peer() {
            return null;
        }

        /** Turns the peer away. Any thread. */
        void discard();
    }
}
