package io.farwire.internal.node;

import io.farwire.Acceptor;
import io.farwire.Acceptor.Applicant;
import io.farwire.Address;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.internal.config.Config;
import io.farwire.internal.handshake.Connector;
import io.farwire.internal.handshake.Handshake;
import io.farwire.internal.handshake.Terms;
import io.farwire.internal.line.Failures;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.link.NodeContext;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.loop.Signal;
import io.farwire.internal.session.Agreement;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A loop inside another framework, which resolves names, times its connects and places each arrival on a loop itself.
 * Only the thread that drives it may call it.
 */
public final class HostedLoop {
    /**
     * What one connection or listener asks for, in place of the node's settings.
     *
     * @param transport the only one to use
     * @param key the only shared key
     */
    public record Wishes(@Nullable Transport transport, Config.@Nullable SharedKey key) {}

    /** A handshake, which ends in its handler's {@code onOpen} or in its failure callback. */
    public interface Attempt {
        /** Does nothing once the handshake is over. Any thread. */
        void cancel();
    }

    private final Home home;

    /** Any thread. */
    public HostedLoop(FarwireNode node) {
        home = node.newHome();
    }

    /** Any thread. */
    public EventLoop events() {
        return home.loop;
    }

    /** Whether no handshake or connection needs this loop to turn. */
    public boolean isVacant() {
        return home.isVacant();
    }

    /** Binds a TCP address. The caller opens and closes the door. */
    public Meeting.Door bind(InetSocketAddress address) throws FarwireException {
        // A listener may have a key of its own, which the node has not prepared for.
        Handshake.prepareKeys();
        Meeting.Door door = home.node.transports.meeting(Address.Scheme.AUTO).bind(address);
        try {
            return new HostedDoor(door, HandshakeTable.of(door, home.node.context.config()));
        } catch (OutOfMemoryError thrown) {
            door.close();
            throw thrown;
        }
    }

    /** Starts to connect, with no deadline. It comes back to a listener that is full, as {@link Connector} says. */
    public Attempt dial(
            @Nullable InetSocketAddress from,
            InetSocketAddress to,
            Wishes wishes,
            Handler handler,
            Consumer<FarwireException> onFailure) {
        Handshake.Opener overTcp = (context, receiver) ->
                home.node.transports.meeting(Address.Scheme.AUTO).dial(context, from, to, receiver);
        return new Caller(terms(wishes, new byte[0]), overTcp, true, handler, onFailure).start();
    }

    /** As the other {@code dial}, on a first link of the caller's choice, and only once. */
    public Attempt dial(
            Handshake.Opener opener,
            Wishes wishes,
            byte[] greeting,
            Handler handler,
            Consumer<FarwireException> onFailure) {
        return new Caller(terms(wishes, greeting), opener, false, handler, onFailure).start();
    }

    /** Starts to shake hands with a peer at any loop's door, for at most {@code connect-timeout}. */
    public Attempt admit(
            Meeting.Arrival arrival, Wishes wishes, Acceptor acceptor, Consumer<FarwireException> onFailure) {
        Visit visit;
        Attempt attempt;
        try {
            Visit.Owner owner = new Admission(acceptor, onFailure);
            visit = new Visit(home, terms(wishes, new byte[0]), HostedDoor.tableOf(arrival), arrival, owner);
            attempt = visit::dismiss;
            visit.takePlace();
        } catch (OutOfMemoryError thrown) {
            arrival.discard();
            onFailure.accept(Failures.of(thrown));
            return () -> {};
        }
        visit.start();
        return attempt;
    }

    /** Completes once the peers have taken what has been sent so far, and fails if one stops taking it. Any thread. */
    public CompletableFuture<List<Throwable>> whenConfirmed() {
        return home.whenConfirmed();
    }

    /** Closes the connections, turning until they are closed. */
    public void close() {
        new DrivenLoop(home).close();
    }

    /** Starts to close as {@link Node#shutdown} does, for a caller that cannot wait. Any thread. */
    public void startShutdown(Duration patience) {
        home.close(Resident::goAway, patience);
    }

    /** Whether a shutdown has come to its end, so that {@link #free()} is all that is left to do. */
    public boolean hasShutDown() {
        return home.isFinished();
    }

    public void free() {
        home.finishIfEmpty();
    }

    private Terms terms(Wishes wishes, byte[] greeting) {
        Transports transports = home.node.transports;
        Transport only = wishes.transport();
        Address.Scheme scheme = only == null ? Address.Scheme.AUTO : Address.Scheme.valueOf(only.name());
        Terms usual = transports.terms(scheme, home.loop, transports.greeting(greeting));
        Config.SharedKey key = wishes.key();
        if (key == null) {
            return usual;
        }
        NodeContext node = usual.node();
        NodeContext keyed = new NodeContext(node.config().withOnly(key), node.pool(), node.workers(), node.random());
        return new Terms(keyed, usual.context(), usual.greeting(), usual.upgrades());
    }

    private record Admission(Acceptor acceptor, Consumer<FarwireException> onFailure) implements Visit.Owner {
        @Override
        public Handler accept(Applicant peer) throws FarwireException {
            return acceptor.accept(peer);
        }

        @Override
        public void failed(FarwireException cause) {
            onFailure.accept(cause);
        }
    }

    private final class Caller implements Attempt, Resident, Handshake.Outcome {
        private final Terms terms;
        private final Handler handler;
        private final Consumer<FarwireException> onFailure;
        private final Connector connector;
        private final Signal cancellation = new Signal(home.loop, this::abort);

        Caller(
                Terms terms,
                Handshake.Opener opener,
                boolean retries,
                Handler handler,
                Consumer<FarwireException> onFailure) {
            this.terms = terms;
            this.handler = handler;
            this.onFailure = onFailure;
            this.connector = new Connector(terms, opener, retries, this);
        }

        Attempt start() {
            if (!home.admit(this)) {
                home.neverAdmitted();
                onFailure.accept(FarwireNode.closedFailure());
                return () -> {};
            }
            connector.start();
            return this;
        }

        @Override
        public void cancel() {
            cancellation.raise();
        }

        @Override
        public void abort() {
            try {
                connector.fail(new FarwireException(Code.CLOSED, "This end gave the handshake up."));
            } catch (OutOfMemoryError thrown) {
                connector.fail(thrown);
            }
        }

        @Override
        public void agreed(Agreement agreement) {
            var _ = home.open(terms, agreement, handler, () -> {});
            home.leave(this);
        }

        @Override
        public void failed(FarwireException cause) {
            home.leave(this);
            onFailure.accept(cause);
        }
    }
}
