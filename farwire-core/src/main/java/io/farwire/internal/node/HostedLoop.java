package io.farwire.internal.node;

import io.farwire.Acceptor;
import io.farwire.Acceptor.Applicant;
import io.farwire.Address;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.internal.handshake.Handshake;
import io.farwire.internal.handshake.HandshakeOffer;
import io.farwire.internal.handshake.RetryingConnect;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.Bootstrap;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A loop inside another framework, which resolves names, times its connects and places each incoming connection on a loop itself.
 * Only the thread that drives it may call it.
 */
public final class HostedLoop {
    /**
     * What one connection or listener asks for, in place of the node's settings.
     *
     * @param transport the only one to use
     * @param key the only shared key
     */
    public record ConnectOptions(@Nullable Transport transport, Config.@Nullable SharedKey key) {}

    /** A handshake, which ends in its handler's {@code onOpen} or in its failure callback. */
    public interface Attempt {
        /** Does nothing once the handshake is over. Any thread. */
        void cancel();
    }

    private final FarwireNode node;
    private final Transports transports;
    private final NodeLoop nodeLoop;

    /** Any thread. */
    public HostedLoop(FarwireNode node) {
        this.node = node;
        transports = node.transports();
        nodeLoop = node.newNodeLoop();
    }

    /** Any thread. */
    public EventLoop events() {
        return nodeLoop.eventLoop();
    }

    /** Whether no handshake or connection needs this loop to be polled. */
    public boolean isEmpty() {
        return nodeLoop.isEmpty();
    }

    /** Binds a TCP address. The caller opens and closes the endpoint. */
    public Bootstrap.ServerEndpoint bind(InetSocketAddress address) throws FarwireException {
        // A listener may have a key of its own, which the node has not prepared for.
        Handshake.prepareKeys();
        Bootstrap.ServerEndpoint endpoint =
                transports.bootstrap(Address.Scheme.AUTO).bind(address);
        try {
            return new HostedEndpoint(
                    endpoint,
                    HandshakeTable.of(endpoint, node.context().config().node().maxHandshakes()));
        } catch (OutOfMemoryError thrown) {
            endpoint.close();
            throw thrown;
        }
    }

    /** Starts to connect, with no deadline. It comes back to a listener that is full, as {@link RetryingConnect} says. */
    public Attempt dial(
            @Nullable InetSocketAddress from,
            InetSocketAddress to,
            ConnectOptions options,
            Handler handler,
            Consumer<FarwireException> onFailure) {
        Handshake.Opener overTcp =
                (context, receiver) -> transports.bootstrap(Address.Scheme.AUTO).dial(context, from, to, receiver);
        return connect(offer(options, new byte[0]), overTcp, true, handler, onFailure);
    }

    /** As the other {@code dial}, on a first link of the caller's choice, and only once. */
    public Attempt dial(
            Handshake.Opener opener,
            ConnectOptions options,
            byte[] greeting,
            Handler handler,
            Consumer<FarwireException> onFailure) {
        return connect(offer(options, greeting), opener, false, handler, onFailure);
    }

    /** Starts to shake hands with a peer at any loop's endpoint, for at most {@code connect-timeout}. */
    public Attempt admit(
            Bootstrap.IncomingConnection incoming,
            ConnectOptions options,
            Acceptor acceptor,
            Consumer<FarwireException> onFailure) {
        InboundHandshake inbound;
        Attempt attempt;
        try {
            InboundHandshake.Owner owner = new Admission(acceptor, onFailure);
            inbound = new InboundHandshake(
                    nodeLoop, offer(options, new byte[0]), HostedEndpoint.tableOf(incoming), incoming, owner);
            attempt = inbound::cancel;
            inbound.enterTable();
        } catch (OutOfMemoryError thrown) {
            incoming.discard();
            onFailure.accept(Failures.of(thrown));
            return () -> {};
        }
        inbound.start();
        return attempt;
    }

    /** Completes once the peers have taken what has been sent so far, and fails if one stops taking it. Any thread. */
    public CompletableFuture<List<Throwable>> whenConfirmed() {
        return nodeLoop.whenConfirmed();
    }

    /** Closes the connections, turning until they are closed. */
    public void close() {
        new DrivenLoop(node, nodeLoop).close();
    }

    /** Starts to close as {@link Node#shutdown} does, for a caller that cannot wait. Any thread. */
    public void startShutdown(Duration timeout) {
        nodeLoop.close(LoopResource::goAway, timeout);
    }

    /** Whether a shutdown has come to its end, so that {@link #free()} is all that is left to do. */
    public boolean hasShutDown() {
        return nodeLoop.isFinished();
    }

    public void free() {
        nodeLoop.finishIfEmpty();
    }

    private HandshakeOffer offer(ConnectOptions options, byte[] greeting) {
        Transport only = options.transport();
        return transports.offer(
                only == null ? Address.Scheme.AUTO : Address.Scheme.valueOf(only.name()),
                events(),
                greeting,
                options.key());
    }

    private Attempt connect(
            HandshakeOffer offer,
            Handshake.Opener opener,
            boolean retries,
            Handler handler,
            Consumer<FarwireException> onFailure) {
        Connector connector = new Connector(nodeLoop, offer, "The peer", retries, handler, _ -> {}, onFailure);
        Attempt attempt = connector::cancel;
        connector.start(opener);
        return attempt;
    }

    private record Admission(Acceptor acceptor, Consumer<FarwireException> onFailure)
            implements InboundHandshake.Owner {
        @Override
        public Handler accept(Applicant peer) throws FarwireException {
            return acceptor.accept(peer);
        }

        @Override
        public void failed(FarwireException cause) {
            onFailure.accept(cause);
        }
    }
}
