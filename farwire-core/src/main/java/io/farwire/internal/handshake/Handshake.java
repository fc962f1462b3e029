package io.farwire.internal.handshake;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Transport;
import io.farwire.internal.line.Failures;
import io.farwire.internal.link.FirstLink;
import io.farwire.internal.link.Link;
import io.farwire.internal.link.LinkContext;
import io.farwire.internal.loop.EventLoop;
import io.farwire.internal.session.Agreement;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Greeting;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Violation;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What the two ends of a handshake have in common. It takes a first link to an {@link Agreement}, or closes it. The
 * client speaks first at every step: hello, challenge, greeting, a trial of each better transport, commit.
 */
public abstract sealed class Handshake implements Link.Receiver permits ClientHandshake, ServerHandshake {
    /** The reasons of {@code REFUSAL}, by their number on the wire. */
    static final List<Code> REFUSALS = List.of(Code.REJECTED, Code.AUTHENTICATION, Code.LIMIT);

    /** Exactly one of these is called. */
    public interface Outcome {
        /** Must give both links new receivers before it returns. If it throws, the handshake fails after all. */
        void agreed(Agreement agreement);

        /** The links are closed by now. If it runs out of heap, it is called again. */
        void failed(FarwireException cause);
    }

    /** Opens the first link. */
    public interface Opener {
        FirstLink open(LinkContext context, Link.Receiver receiver) throws FarwireException;
    }

    final Terms terms;
    final EventLoop loop;
    final byte[] nonce = new byte[Proofs.NONCE_BYTES];

    private final Outcome outcome;
    private final Cleanup cleanup;
    private @Nullable FirstLink link;
    private @Nullable Hello peer;
    private @Nullable Proofs proofs;
    private @Nullable Greeting peerGreeting;
    private @Nullable Trial trial;
    private int expected = Frames.CHALLENGE;
    private @Nullable Throwable failure;
    private @Nullable FarwireException linkFailure;
    /** A frame found no room. If that is because the link has failed, the link is about to say why. */
    private boolean sendFailed;

    private boolean over;

    Handshake(Terms terms, Outcome outcome) {
        this.terms = terms;
        this.loop = terms.context().loop();
        this.outcome = outcome;
        this.cleanup = new Cleanup(loop, this::finishFailing);
        terms.node().random().nextBytes(nonce);
    }

    /** Loads the JDK's cryptography, which reads files on first use and stays broken if it cannot. */
    public static void prepareKeys() {
        try {
            var _ = Proofs.newMac(new byte[Proofs.PROOF_BYTES]);
        } catch (IllegalStateException _) {
            // A handshake that needs a key will say so.
        }
    }

    public final void start(Opener opener) {
        try {
            link = opener.open(terms.context(), this);
        } catch (FarwireException | RuntimeException | Error thrown) {
            fail(thrown);
        }
    }

    abstract boolean isClient();

    abstract void onHello();

    /** A frame that is in its turn. */
    abstract void onStep(int type, ByteBuffer body) throws FarwireException;

    /** A frame on the trial's own link. */
    abstract void onTrialFrame(Trial from, int type, ByteBuffer body);

    /** The trial has failed at this end, and is closed. */
    abstract void onTrialFailed(Fallback fallback);

    @Override
    public final void onFrame(int tag, MemorySegment memory, long offset, int length) {
        if (over) {
            return;
        }
        try {
            ByteBuffer body = Bytes.copyOf(memory, offset, length);
            if (peer == null) {
                peer = Hello.decode(body);
                onHello();
            } else if (tag == Frames.NOTE && peerGreeting != null) {
                Transport about = Bytes.takeTransport(body);
                if (trial != null && trial.transport == about) {
                    trial.onNote(body);
                }
            } else {
                boolean inTurn = peerGreeting != null || tag == expected || (tag == Frames.REFUSAL && isClient());
                Violation.check(inTurn, "a handshake frame out of turn");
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
        Violation.check(proofs == null, "a second challenge");
        byte[] theirs = Bytes.take(body, Proofs.NONCE_BYTES);
        List<byte[]> keys = terms.node().config().secrets();
        Hello own = terms.context().hello();
        proofs = isClient()
                ? new Proofs(keys, own, peer(), nonce, theirs)
                : new Proofs(keys, peer(), own, theirs, nonce);
        expected = next;
    }

    /** The peer has proved the key, and may now have resources spent on it. */
    final void greeted(Greeting greeting) {
        Violation.check(peerGreeting == null, "a second greeting");
        peerGreeting = greeting;
    }

    final void send(int type, byte[]... parts) {
        if (!over && !link().send(type, Bytes.join(parts))) {
            sendFailed = true;
            // A link that has just failed has no room either, so this is no proof that the peer broke the protocol.
            throw new UncheckedIOException(Failures.undelivered(
                    Code.LINK_FAILED,
                    "The handshake could not go on: the link has failed, or the peer does not read."));
        }
    }

    final void beginTrial(Transport transport) {
        Trial next = new Trial(this, transport);
        trial = next;
        next.begin();
    }

    final @Nullable Trial trial() {
        return trial;
    }

    final boolean isPreparingTrial() {
        return trial != null && trial.isPreparing();
    }

    final void closeTrial() {
        if (trial != null) {
            trial.close();
            trial = null;
        }
    }

    /** Settles on the trial's link, or on the first link if there is no trial. */
    void agree(List<Fallback> fallbacks) {
        FirstLink first = link();
        Link data = trial == null ? first : trial.link();
        Link watch = trial == null ? null : first;
        Greeting greeting = Objects.requireNonNull(peerGreeting);
        Agreement agreement = new Agreement(
                isClient(), data, watch, first.localAddress(), first.remoteAddress(), peer(), greeting, fallbacks);
        over = true;
        try {
            outcome.agreed(agreement);
        } catch (RuntimeException | Error thrown) {
            over = false;
            throw thrown;
        }
        if (trial != null) {
            trial.keepLink();
        }
        closeTrial();
    }

    @Override
    public final void onRoom() {}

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
            closeTrial();
            cleanup.schedule();
        }
    }

    private void finishFailing() {
        if (link != null) {
            link.close();
        }
        outcome.failed(explain(Failures.of(Objects.requireNonNull(failure))));
    }

    final FirstLink link() {
        return Objects.requireNonNull(link);
    }

    final Hello peer() {
        return Objects.requireNonNull(peer);
    }

    final Proofs proofs() {
        return Objects.requireNonNull(proofs);
    }
}
