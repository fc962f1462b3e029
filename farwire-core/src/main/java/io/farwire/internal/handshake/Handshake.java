package io.farwire.internal.handshake;

import io.farwire.ConnectionSecurity;
import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Transport;
import io.farwire.internal.connection.HandshakeResult;
import io.farwire.internal.delivery.PathFinder;
import io.farwire.internal.delivery.encryption.EncryptedLink;
import io.farwire.internal.delivery.encryption.SessionKeys;
import io.farwire.internal.handshake.auth.Authenticator;
import io.farwire.internal.handshake.auth.KeyExchange;
import io.farwire.internal.handshake.auth.NoiseExchange;
import io.farwire.internal.handshake.auth.Protection;
import io.farwire.internal.handshake.auth.TlsExchange;
import io.farwire.internal.runtime.config.Credentials;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.RetryingTask;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Greeting;
import io.farwire.internal.wire.Hello;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the two ends of a handshake have in common. It takes a first link to an {@link HandshakeResult}, or closes it. The
 * client speaks first at every step: hello, challenge, key exchange, greeting, a search on each better transport, commit.
 */
public abstract sealed class Handshake implements Link.Receiver permits ClientHandshake, ServerHandshake {
    /** The reasons of {@code REFUSAL}, by their number on the wire. */
    static final List<Code> REFUSALS = List.of(Code.REJECTED, Code.AUTHENTICATION, Code.LIMIT);

    /** Exactly one of {@link #agreed} and {@link #failed} is called. */
    public interface Outcome {
        /** For a client: a listener has answered with its hello. */
        default void reached() {}

        /** For a server: it has turned the peer away. */
        default void refused(InetSocketAddress peer, FarwireException why) {}

        /** Must give both links new receivers before it returns. If it throws, the handshake fails after all. */
        void agreed(HandshakeResult result);

        /** The links are closed by now. If it runs out of heap, it is called again. */
        void failed(FarwireException cause);
    }

    /** Opens the first link. */
    public interface Opener {
        BootstrapLink open(LinkContext context, Link.Receiver receiver) throws FarwireException;
    }

    final HandshakeOffer offer;
    final EventLoop loop;
    final byte[] nonce = new byte[HandshakeMac.NONCE_BYTES];

    private final Outcome outcome;
    private final RetryingTask cleanup;
    private @Nullable BootstrapLink link;

    /** The first link again, for as long as it is encrypted. */
    private @Nullable EncryptedLink encrypted;

    private @Nullable Hello peer;
    private @Nullable Authenticator authenticator;
    private @Nullable SessionKeys keys;
    private Protection protection = Protection.NONE;
    private @Nullable HandshakeMac proofs;
    private @Nullable Greeting peerGreeting;
    private @Nullable Peering peering;
    private int expected = Frames.CHALLENGE;
    private @Nullable Throwable failure;
    private @Nullable FarwireException linkFailure;
    /** A frame found no space. If that is because the link has failed, the link is about to say why. */
    private boolean sendFailed;

    private boolean linkIsBroken;
    private boolean over;

    Handshake(HandshakeOffer offer, Outcome outcome) {
        this.offer = offer;
        this.loop = offer.context().loop();
        this.outcome = outcome;
        this.cleanup = new RetryingTask(loop, this::finishFailing);
        offer.random().nextBytes(nonce);
    }

    public final void start(Opener opener) {
        try {
            link = opener.open(offer.context(), this);
        } catch (FarwireException | RuntimeException | Error thrown) {
            fail(thrown);
        }
    }

    abstract boolean isClient();

    abstract void onHello();

    /** The peer has proved itself, or neither end has credentials. The greetings come next. */
    abstract void onAuthenticated();

    /** This end's key exchange does not accept the peer. */
    abstract void onUntrusted(FarwireException why);

    /** A frame that is in its turn. */
    abstract void onStep(int type, ByteBuffer body) throws FarwireException;

    /** Ends the attempts that are under way. It must not allocate. */
    abstract void closeAttempts();

    /** What brings up the connection's later paths. */
    abstract PathFinder newFinder(@Nullable Fallback rdmaFailure);

    /** Whether a frame is one of those that start with an attempt's number, and that either end may send. */
    static boolean isAboutAttempt(int tag) {
        return tag == Frames.NOTE || tag == Frames.KEEPALIVE || tag == Frames.ABANDON;
    }

    @Override
    public final void onFrame(int tag, MemorySegment memory, long offset, int length) {
        if (over) {
            return;
        }
        try {
            ByteBuffer body = HandshakeCodec.copyOf(memory, offset, length);
            if (peer == null) {
                peer = Hello.decode(body);
                onHello();
            } else {
                boolean inTurn = peerGreeting != null
                        || Frames.type(tag) == expected
                        || (isClient() ? tag == Frames.REFUSAL : tag == Frames.RESUME && expected == Frames.CHALLENGE);
                Protocol.check(inTurn, "a handshake frame out of turn");
                if (Frames.type(tag) == Frames.KEY_EXCHANGE && expected == Frames.KEY_EXCHANGE) {
                    Objects.requireNonNull(authenticator).onFrame(tag, body);
                } else {
                    onStep(tag, body);
                }
            }
        } catch (FarwireException | RuntimeException | Error thrown) {
            fail(thrown);
        }
    }

    public final boolean isOver() {
        return over;
    }

    final boolean hasHello() {
        return peer != null;
    }

    final boolean hasGreeting() {
        return peerGreeting != null;
    }

    /** Why the ends cannot prove themselves to each other, as said of the listener. Null if they can, or need not. */
    final @Nullable String credentialsMismatch() {
        int own = offer.context().hello().credentials();
        int listeners = isClient() ? peer().credentials() : own;
        if (own == peer().credentials()) {
            return null;
        }
        return switch (listeners) {
            case 0 -> "It has no key or certificate, so it cannot prove one. Give both ends the same kind, or neither.";
            case Hello.SHARED_KEY ->
                "It requires a key. Give this end the same one, with --key, --key-file or the setting key-file.";
            default ->
                "It requires a certificate. Give this end one, with the settings tls.certificate, tls.private-key and tls.ca.";
        };
    }

    /** Both nonces are known, and the ends have the same kind of credentials. */
    final void challenged(ByteBuffer body) {
        Protocol.check(expected == Frames.CHALLENGE, "a second challenge");
        byte[] theirs = HandshakeCodec.take(body, HandshakeMac.NONCE_BYTES);
        byte[] nonces = inOrder(nonce, theirs);
        // A card may have lowered the credits in the hello that the peer saw.
        byte[] prologue = HandshakeCodec.join(
                inOrder(
                        offer.context().hello().withCredits(0).encodeFrame(),
                        peer().withCredits(0).encodeFrame()),
                nonces);
        switch (offer.settings().credentials()) {
            case Credentials.None _ -> expectGreeting(new HandshakeMac(nonces, null));
            case Credentials.Keys shared ->
                authenticate(new NoiseExchange(shared.current(), prologue, offer.random(), isClient()), nonces);
            case Credentials.Certificates tls ->
                authenticate(new TlsExchange(tls.current(), prologue, isClient() ? offer.serverName() : null), nonces);
        }
    }

    /** The client's part first. */
    private byte[] inOrder(byte[] own, byte[] theirs) {
        return isClient() ? HandshakeCodec.join(own, theirs) : HandshakeCodec.join(theirs, own);
    }

    private void authenticate(KeyExchange exchange, byte[] nonces) {
        expected = Frames.KEY_EXCHANGE;
        authenticator = new Authenticator(exchange, link(), loop, offer.keyExchanges(), new Authenticator.Outcome() {
            @Override
            public void authenticated(KeyExchange.Result result) {
                keys = new SessionKeys(result.secret(), isClient());
                protection = new Protection(true, true, result.peerCertificates());
                encrypted = keys.encrypt(link(), 0, loop, Handshake.this);
                expectGreeting(new HandshakeMac(nonces, keys.proofKey()));
            }

            @Override
            public void failed(Throwable cause) {
                try {
                    if (cause instanceof FarwireException untrusted) {
                        onUntrusted(untrusted);
                    } else {
                        fail(cause);
                    }
                } catch (RuntimeException | Error thrown) {
                    fail(thrown);
                }
            }
        });
        if (isClient()) {
            authenticator.start();
        }
    }

    private void expectGreeting(HandshakeMac settled) {
        proofs = settled;
        expected = isClient() ? Frames.WELCOME : Frames.GREETING;
        onAuthenticated();
    }

    /** The wish to do without encryption travels encrypted, so nobody on the path can add it. */
    final byte[] encode(Greeting own) {
        return (keys != null && offer.settings().trustsFabric() ? own.trustingFabric() : own).encode();
    }

    private boolean staysEncrypted(Greeting theirs) {
        return !(offer.settings().trustsFabric() && theirs.trustsFabric());
    }

    /** For once the {@code WELCOME} has passed. On a trusted fabric it was the last record. */
    final void settleEncryption() {
        if (encrypted != null && peering().encryption() == null) {
            if (!encrypted.isFlushed()) {
                throw noSpace();
            }
            encrypted = null;
            link().deliverTo(this);
        }
    }

    final ConnectionSecurity security() {
        return protection;
    }

    /** Where this end's frames go. */
    private Link channel() {
        return encrypted != null ? encrypted : link();
    }

    /** The peer has proved itself, and may now have resources spent on it. */
    final void greeted(Greeting greeting) {
        Protocol.check(peerGreeting == null, "a second greeting");
        peerGreeting = greeting;
        int failoverPort =
                link().transport() == Transport.TCP ? 0 : (isClient() ? greeting : offer.greeting()).failoverPort();
        peering = new Peering(
                offer,
                proofs(),
                isClient(),
                link().localAddress(),
                link().remoteAddress(),
                peer(),
                failoverPort,
                staysEncrypted(greeting) ? keys : null);
    }

    final void send(int type, byte[]... parts) {
        if (!over && !channel().send(type, HandshakeCodec.join(parts))) {
            throw noSpace();
        }
    }

    private UncheckedIOException noSpace() {
        sendFailed = true;
        // A link that has just failed has no space either, so this is no proof that the peer broke the protocol.
        return new UncheckedIOException(Failures.undelivered(
                Code.LINK_FAILED, "The handshake could not go on: the link has failed, or the peer does not read."));
    }

    /** Settles on the attempt's link, or on the first link if there is no attempt. */
    final void agree(@Nullable UpgradeAttempt upgrade, List<Fallback> fallbacks) {
        Link first = channel();
        Link data = upgrade == null ? first : upgrade.link();
        Fallback rdmaFailure = fallbacks.stream()
                .filter(fallback -> fallback.transport() == Transport.RDMA)
                .findFirst()
                .orElse(null);
        boolean failsOver = peering().failoverPort() != 0;
        boolean changesPaths = upgrade != null
                ? upgrade.transport == Transport.RDMA
                : first.transport() == Transport.TCP ? mayGetCard(rdmaFailure) : failsOver;
        boolean allowsTcp =
                failsOver || (offer.context().hello().allows(Transport.TCP) && peer().allows(Transport.TCP));
        HandshakeResult result = new HandshakeResult(
                isClient(),
                data,
                upgrade == null ? 0 : upgrade.number,
                upgrade == null ? null : first,
                changesPaths ? newFinder(rdmaFailure) : null,
                allowsTcp,
                link().localAddress(),
                link().remoteAddress(),
                peer(),
                Objects.requireNonNull(peerGreeting),
                fallbacks,
                encrypted == null || data.transport() == Transport.SHM ? protection.unencrypted() : protection);
        over = true;
        try {
            outcome.agreed(result);
        } catch (RuntimeException | Error thrown) {
            over = false;
            throw thrown;
        }
        if (upgrade != null) {
            upgrade.keepLink();
        }
        closeAttempts();
    }

    /**
     * Whether a connection on its socket can get a card while the processes run. Both ends see the same obstacle. There is none if the
     * card that the client chose has failed at the listener since.
     */
    private boolean mayGetCard(@Nullable Fallback obstacle) {
        return obstacle == null
                ? offer.context().hello().allows(Transport.RDMA)
                : obstacle.reason() != Fallback.Reason.DISABLED && obstacle.reason() != Fallback.Reason.UNSUPPORTED;
    }

    @Override
    public final void onSpace() {
        if (authenticator != null) {
            authenticator.onSpace();
        }
    }

    @Override
    public final void onBroken(FarwireException cause) {
        if (!over || sendFailed) {
            fail(cause);
            failure = cause;
            linkFailure = cause;
        }
        linkIsBroken = true;
    }

    /** The first link's failure, if that is what ended the handshake. */
    final @Nullable FarwireException linkFailure() {
        return linkFailure;
    }

    /** What the outcome is told about a failure. */
    abstract FarwireException explain(FarwireException cause);

    /** Ends the handshake, unless it is over. It allocates nothing, since the cause may be that the heap is full. */
    public void fail(Throwable cause) {
        if (!over) {
            over = true;
            failure = cause;
            if (authenticator != null) {
                authenticator.close();
            }
            closeAttempts();
            cleanup.schedule();
        }
    }

    /** The last chance to take the socket of a handshake that has made no connection. */
    void handOver(BootstrapLink first) {}

    private void finishFailing() {
        if (link != null) {
            if (!linkIsBroken) {
                handOver(link);
            }
            channel().close();
        }
        outcome.failed(explain(Failures.of(Objects.requireNonNull(failure))));
    }

    final BootstrapLink link() {
        return Objects.requireNonNull(link);
    }

    final Peering peering() {
        return Objects.requireNonNull(peering);
    }

    final Hello peer() {
        return Objects.requireNonNull(peer);
    }

    final HandshakeMac proofs() {
        return Objects.requireNonNull(proofs);
    }
}
