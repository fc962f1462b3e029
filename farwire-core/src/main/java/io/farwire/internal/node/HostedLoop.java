package io.farwire.internal.node;

import io.farwire.Acceptor;
import io.farwire.Address;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.internal.config.Config;
import io.farwire.internal.config.Keys;
import io.farwire.internal.handshake.ClientHandshake;
import io.farwire.internal.handshake.Handshake;
import io.farwire.internal.handshake.ServerHandshake;
import io.farwire.internal.handshake.Terms;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.link.NodeContext;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.loop.Timer;
import io.farwire.internal.session.Agreement;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Objects;
import java.util.function.BiFunction;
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
        return home.node.transports.meeting(Address.Scheme.AUTO).bind(address);
    }

    /** Starts to connect, with no deadline. */
    public Attempt dial(
            @Nullable InetSocketAddress from,
            InetSocketAddress to,
            Wishes wishes,
            Handler handler,
            Consumer<FarwireException> onFailure) {
        Handshake.Opener overTcp = (context, receiver) ->
                home.node.transports.meeting(Address.Scheme.AUTO).dial(context, from, to, receiver);
        return dial(overTcp, wishes, new byte[0], handler, onFailure);
    }

    /** As the other {@code dial}, on a first link of the caller's choice. */
    public Attempt dial(
            Handshake.Opener opener,
            Wishes wishes,
            byte[] greeting,
            Handler handler,
            Consumer<FarwireException> onFailure) {
        Caller caller = new Caller(terms(wishes, greeting), onFailure, ClientHandshake::new);
        caller.handler = handler;
        if (caller.enter()) {
            caller.handshake.start(opener);
        }
        return caller;
    }

    /** Starts to shake hands with a peer at any loop's door, for at most {@code connect-timeout}. */
    public Attempt admit(
            Meeting.Arrival arrival, Wishes wishes, Acceptor acceptor, Consumer<FarwireException> onFailure) {
        Caller caller = new Caller(
                terms(wishes, new byte[0]),
                onFailure,
                (terms, self) -> new ServerHandshake(terms, acceptor, accepted -> self.handler = accepted, self));
        if (caller.enter()) {
            caller.deadline.start(home.node.context.config().get(Keys.CONNECT_TIMEOUT));
            caller.handshake.start(arrival::admit);
        } else {
            arrival.discard();
        }
        return caller;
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

    private final class Caller implements Attempt, Resident, Handshake.Outcome {
        final Handshake handshake;
        final Timer deadline = new Timer(home.loop, this::timeOut);
        private final Terms terms;
        private final Consumer<FarwireException> onFailure;
        private @Nullable Handler handler;

        Caller(Terms terms, Consumer<FarwireException> onFailure, BiFunction<Terms, Caller, Handshake> side) {
            this.terms = terms;
            this.onFailure = onFailure;
            this.handshake = side.apply(terms, this);
        }

        boolean enter() {
            boolean admitted = home.admit(this);
            if (!admitted) {
                onFailure.accept(FarwireNode.closedFailure());
            }
            return admitted;
        }

        private void timeOut() {
            handshake.fail(new FarwireException(Code.TIMED_OUT, "The peer did not finish its handshake."));
        }

        @Override
        public void cancel() {
            var _ = home.loop.submit(this::abort);
        }

        @Override
        public void abort() {
            handshake.fail(new FarwireException(Code.CLOSED, "This end gave the handshake up."));
        }

        @Override
        public void agreed(Agreement agreement) {
            var _ = home.open(terms, agreement, Objects.requireNonNull(handler), () -> {});
            finish();
        }

        @Override
        public void failed(FarwireException cause) {
            finish();
            onFailure.accept(cause);
        }

        private void finish() {
            deadline.cancel();
            home.leave(this);
        }
    }
}
