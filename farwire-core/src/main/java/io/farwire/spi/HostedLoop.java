package io.farwire.spi;

import io.farwire.Acceptor;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Transport;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A node's loop inside another framework, which resolves names, times its connects and places each peer on a loop
 * itself. Only the owner of its {@link #events()} may call the methods that do not say otherwise.
 */
public interface HostedLoop {
    /**
     * What one connection or listener asks for, in place of the node's settings.
     *
     * @param transport the only one to use
     * @param key the only shared key, from {@link Adapters#checkedKey}
     * @param failoverPort for a peer that has come through the connection manager, the port of a TCP binding at the same address.
     *     If the card fails, the peer dials that, and admitting it there hands its socket to the connection. Zero for none
     */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared, and its text does not show the key.
    record Options(@Nullable Transport transport, byte @Nullable [] key, int failoverPort) {
        /** With no failover port. */
        public Options(@Nullable Transport transport, byte @Nullable [] key) {
            this(transport, key, 0);
        }
    }

    /**
     * Where a connect goes.
     *
     * @param bootstrap how the ends meet
     * @param from the local address, or null for any. A Unix socket has none
     * @param to the peer's address
     * @param onReached told whose listener a Unix socket has reached
     * @param tcpOptions for the connection's TCP sockets, or null for the defaults
     */
    record Target(
            HostedNode.BootstrapTransport bootstrap,
            @Nullable InetSocketAddress from,
            InetSocketAddress to,
            Consumer<SystemCalls.Credentials> onReached,
            @Nullable TcpOptions tcpOptions) {
        /** With the default options. */
        public Target(
                HostedNode.BootstrapTransport bootstrap,
                @Nullable InetSocketAddress from,
                InetSocketAddress to,
                Consumer<SystemCalls.Credentials> onReached) {
            this(bootstrap, from, to, onReached, null);
        }
    }

    /** A handshake, which ends when its handler opens or in its failure callback. */
    interface Attempt {
        /** Does nothing once the handshake is over. Any thread. */
        void cancel();

        /**
         * Lets the peer {@linkplain #closeBootstrap close} the socket at which the ends met. This end then closes its own,
         * and the connection goes on. Only for one that has opened on shared memory, which shows a peer's death by itself.
         */
        void expectBootstrapClose();

        /** Frees that socket's descriptor. The peer must {@linkplain #expectBootstrapClose expect} it, or takes this end for dead. */
        void closeBootstrap();
    }

    /** Any thread. */
    IoLoop events();

    /** Whether no handshake or connection needs this loop to be polled. */
    boolean isEmpty();

    /** Starts to connect, with no deadline. Over TCP it comes back to a listener that is full, until {@code connect-timeout}. */
    Attempt dial(
            Target target, Options options, byte[] greeting, Handler handler, Consumer<FarwireException> onFailure);

    /** Starts to shake hands with a peer from any loop's binding, for at most {@code connect-timeout}. */
    Attempt admit(
            HostedNode.PendingConnection arrival,
            Options options,
            Acceptor acceptor,
            Consumer<FarwireException> onFailure);

    /** Completes once the peers have taken what has been sent so far, with the failures of those that did not. Any thread. */
    CompletableFuture<List<Throwable>> whenConfirmed();

    /** Waits for a future that this loop completes. Returns false if nobody polls it for the timeout. Any other thread. */
    boolean awaitWhilePolled(Future<?> future, long timeoutNanos) throws InterruptedException;

    /** Closes the connections, and polls until they are closed. It throws as {@link io.farwire.Loop#close()} does. */
    void close();

    /** Starts to close as {@link io.farwire.Node#shutdown} does, for a caller that cannot wait. Any thread. */
    void startShutdown(Duration timeout);

    /** Whether a shutdown has come to its end, so that {@link #free()} is all that is left to do. */
    boolean hasShutDown();

    /** Frees a loop that has shut down. */
    void free();
}
