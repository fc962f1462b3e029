package io.farwire.internal.handshake;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Transport;
import io.farwire.internal.connection.HandshakeResult;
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
 * client speaks first at every step: hello, challenge, greeting, a attempt at each better transport, commit.
 */
public abstract sealed class Handshake implements Link.Receiver permits ClientHandshake, ServerHandshake {
    /** The reasons of {@code REFUSAL}, by their number on the wire. */
    static final List<Code> REFUSALS = List.of(Code.REJECTED, Code.AUTHENTICATION, Code.LIMIT);

    /** Exactly one of these is called. */
    public interface Outcome {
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
    private @Nullable UpgradeAttempt upgrade;
    private int expected = Frames.CHALLENGE;
    private @Nullable Throwable failure;
    private @Nullable FarwireException linkFailure;
    /** A frame found no space. If that is because the link has failed, the link is about to say why. */
    private boolean sendFailed;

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

    /** A frame on the attempt's own link. */
    abstract void onUpgradeFrame(UpgradeAttempt from, int type, ByteBuffer body);

    /** The attempt has failed at this end, and is closed. */
    abstract void onUpgradeFailed(Fallback fallback);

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
            } else if (tag == Frames.NOTE && peerGreeting != null) {
                Transport about = HandshakeCodec.takeTransport(body);
                if (upgrade != null && upgrade.transport == about) {
                    upgrade.onNote(body);
                }
            } else {
                boolean inTurn = peerGreeting != null || tag == expected || (tag == Frames.REFUSAL && isClient());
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

    final void beginUpgrade(Transport transport) {
        UpgradeAttempt next = new UpgradeAttempt(this, transport);
        upgrade = next;
        next.begin();
    }

    final @Nullable UpgradeAttempt upgrade() {
        return upgrade;
    }

    final boolean isPreparingUpgrade() {
        return upgrade != null && upgrade.isPreparing();
    }

    final void closeUpgrade() {
        if (upgrade != null) {
            upgrade.close();
            upgrade = null;
        }
    }

    /** Settles on the attempt's link, or on the first link if there is no attempt. */
    void agree(List<Fallback> fallbacks) {
        BootstrapLink first = link();
        Link data = upgrade == null ? first : upgrade.link();
        Link watch = upgrade == null ? null : first;
        Greeting greeting = Objects.requireNonNull(peerGreeting);
        HandshakeResult result = new HandshakeResult(
                isClient(), data, watch, first.localAddress(), first.remoteAddress(), peer(), greeting, fallbacks);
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
        closeUpgrade();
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
            closeUpgrade();
            cleanup.schedule();
        }
    }

    private void finishFailing() {
        if (link != null) {
            link.close();
        }
        outcome.failed(explain(Failures.of(Objects.requireNonNull(failure))));
    }

    final BootstrapLink link() {
        return Objects.requireNonNull(link);
    }

    final Hello peer() {
        return Objects.requireNonNull(peer);
    }

    final HandshakeMac proofs() {
        return Objects.requireNonNull(proofs);
    }
}
