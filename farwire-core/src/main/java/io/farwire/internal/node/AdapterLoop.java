package io.farwire.internal.node;

import io.farwire.Acceptor;
import io.farwire.Address;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Transport;
import io.farwire.internal.handshake.Handshake;
import io.farwire.internal.handshake.HandshakeOffer;
import io.farwire.internal.runtime.blocking.Waits;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.HostedNode;
import io.farwire.spi.TcpOptions;
import java.lang.annotation.Target;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/** A node's loop as an adapter sees it. */
record AdapterLoop(FarwireNode node, NodeLoop nodeLoop) implements HostedLoop {
    @Override
    public EventLoop events() {
        return nodeLoop.eventLoop();
    }

    @Override
    public boolean isEmpty() {
        return nodeLoop.isEmpty();
    }

    @Override
    public Attempt dial(
            Target target, Options options, byte[] greeting, Handler handler, Consumer<FarwireException> onFailure) {
        boolean overTcp = target.bootstrap() == HostedNode.BootstrapTransport.TCP;
        TcpOptions tcpOptions = target.tcpOptions();
        AdapterAttempt attempt = new AdapterAttempt();
        Handshake.Opener opener = (context, receiver) -> {
            Bootstrap bootstrap = node.transports().bootstrap(target.bootstrap(), target.onReached());
            return attempt.metOn((tcpOptions == null ? bootstrap : bootstrap.with(tcpOptions))
                    .dial(context, target.from(), target.to(), receiver));
        };
        HandshakeOffer offer = offer(options, greeting, target.to().getHostString());
        Connector connector = new Connector(
                nodeLoop,
                tcpOptions == null ? offer : offer.withTcp(tcpOptions),
                "The peer",
                overTcp,
                handler,
                _ -> {},
                onFailure);
        attempt.drivenBy(connector);
        connector.start(opener);
        return attempt;
    }

    @Override
    public Attempt admit(
            HostedNode.PendingConnection arrival,
            Options options,
            Acceptor acceptor,
            Consumer<FarwireException> onFailure) {
        if (!(arrival instanceof AdapterBinding.Peer peer)) {
            throw new IllegalArgumentException("The peer must come from one of Farwire's bindings.");
        }
        InboundHandshake inbound;
        AdapterAttempt attempt;
        try {
            attempt = new AdapterAttempt();
            InboundHandshake.Owner owner = new Admission(acceptor, onFailure);
            inbound = new InboundHandshake(
                    nodeLoop, offer(options, new byte[0], ""), peer.table(), attempt.track(peer.incoming()), owner);
            attempt.drivenBy(inbound);
            inbound.enterTable();
        } catch (OutOfMemoryError thrown) {
            peer.discard();
            onFailure.accept(Failures.of(thrown));
            return AdapterAttempt.FAILED;
        }
        inbound.start();
        return attempt;
    }

    private HandshakeOffer offer(Options options, byte[] greeting, String host) {
        Transport only = options.transport();
        Address.Scheme scheme = only == null ? Address.Scheme.AUTO : Address.Scheme.valueOf(only.name());
        HandshakeOffer offer = node.transports().offer(scheme, events(), greeting, options.key(), host);
        return options.failoverPort() == 0 ? offer : offer.withFailoverPort(options.failoverPort());
    }

    @Override
    public CompletableFuture<List<Throwable>> whenConfirmed() {
        return nodeLoop.whenConfirmed();
    }

    @Override
    public boolean awaitWhilePolled(Future<?> future, long timeoutNanos) throws InterruptedException {
        return Waits.awaitWhilePolled(events(), timeoutNanos, future);
    }

    @Override
    public void close() {
        new DrivenLoop(node, nodeLoop).close();
    }

    @Override
    public void startShutdown(Duration timeout) {
        nodeLoop.close(LoopResource::goAway, timeout);
    }

    @Override
    public boolean hasShutDown() {
        return nodeLoop.isFinished();
    }

    @Override
    public void free() {
        nodeLoop.finishIfEmpty();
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
