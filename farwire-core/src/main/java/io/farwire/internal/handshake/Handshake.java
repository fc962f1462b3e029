package io.farwire.internal.handshake;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Transport;
import io.farwire.internal.connection.HandshakeResult;
import io.farwire.internal.delivery.PathFinder;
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
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the two ends of a handshake have in common. It takes a first link to an {@link HandshakeResult}, or closes it. The
 * client speaks first at every step: hello, challenge, greeting, a search on each better transport, commit.
 */
public abstract sealed class Handshake implements Link.Receiver permits ClientHandshake, ServerHandshake {
    /** The reasons of {@code REFUSAL}, by their number on the wire. */
    static final List<Code> REFUSALS = List.of(Code.REJECTED, Code.AUTHENTICATION, Code.LIMIT);

    /** Exactly one of {@link #agreed} and {@link #failed} is called. */
    public interface Outcome {
        /** For a client: a listener has answered with its hello. */
        default void reached() {}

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
    private @Nullable Hello peer;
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

    /** Loads the JDK's cryptography, which reads files on first use and stays broken if it cannot. */
    public static void prepareKeys() {
        try {
            var _ = HandshakeMac.newMac(new byte[HandshakeMac.PROOF_BYTES]);
        } catch (IllegalStateException _) {
            // A handshake that needs a key will say so.
        }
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
                boolean inTurn =
                        peerGreeting != null || tag == expected || tag == (isClient() ? Frames.REFUSAL : Frames.RESUME);
                Protocol.check(inTurn, "a handshake frame out of turn");
                onStep(tag, body);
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

    final void challenged(ByteBuffer body, int next) {
        Protocol.check(proofs == null, "a second challenge");
        byte[] theirs = HandshakeCodec.take(body, HandshakeMac.NONCE_BYTES);
        List<byte[]> keys = offer.settings().keys();
        Hello own = offer.context().hello();
        proofs = isClient()
                ? new HandshakeMac(keys, own, peer(), nonce, theirs)
                : new HandshakeMac(keys, peer(), own, theirs, nonce);
        expected = next;
    }

    /** The peer has proved the key, and may now have resources spent on it. */
    final void greeted(Greeting greeting) {
        Protocol.check(peerGreeting == null, "a second greeting");
        peerGreeting = greeting;
        int failoverPort =
                link().transport() == Transport.TCP ? 0 : (isClient() ? greeting : offer.greeting()).failoverPort();
        peering = new Peering(
                offer, proofs(), isClient(), link().localAddress(), link().remoteAddress(), peer(), failoverPort);
    }

    final void send(int type, byte[]... parts) {
        if (!over && !link().send(type, HandshakeCodec.join(parts))) {
            sendFailed = true;
            // A link that has just failed has no space either, so this is no proof that the peer broke the protocol.
            throw new UncheckedIOException(Failures.undelivered(
                    Code.LINK_FAILED,
                    "The handshake could not go on: the link has failed, or the peer does not read."));
        }
    }

    /** Settles on the attempt's link, or on the first link if there is no attempt. */
    final void agree(@Nullable UpgradeAttempt upgrade, List<Fallback> fallbacks) {
        BootstrapLink first = link();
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
                first.localAddress(),
                first.remoteAddress(),
                peer(),
                Objects.requireNonNull(peerGreeting),
                fallbacks);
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
    public final void onSpace() {}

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
            link.close();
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
