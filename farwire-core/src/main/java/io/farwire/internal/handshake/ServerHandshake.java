package io.farwire.internal.handshake;

import io.farwire.Acceptor;
import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Transport;
import io.farwire.internal.delivery.PathFinder;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.runtime.log.FailureLog;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Greeting;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The end that listened. It spends nothing on a peer until that has proved itself and been accepted. */
public final class ServerHandshake extends Handshake {
    private static final FailureLog ACCEPTOR_THREW = FailureLog.warning("A listener's acceptor threw");

    /** A refused client hangs up when it has read why. One that does not is dropped after this. */
    private static final Duration REFUSAL_LINGER = Duration.ofSeconds(2);

    private final Consumer<Handler> onAccepted;
    private final Acceptor acceptor;
    private final Outcome outcome;

    private final Timer linger;
    private @Nullable FarwireException refusal;
    private Greeting welcome;
    private @Nullable PathResponder responder;

    /** Set if the peer has come for a connection that it already has. */
    private @Nullable Consumer<Bootstrap.IncomingConnection> resumed;

    /** @param onAccepted is given what the acceptor returned */
    public ServerHandshake(HandshakeOffer offer, Acceptor acceptor, Consumer<Handler> onAccepted, Outcome outcome) {
        super(offer, outcome);
        this.acceptor = acceptor;
        this.outcome = outcome;
        this.onAccepted = onAccepted;
        this.welcome = offer.greeting();
        this.linger = new Timer(loop, () -> fail(Objects.requireNonNull(refusal)));
    }

    @Override
    boolean isClient() {
        return false;
    }

    @Override
    void onHello() {}

    @Override
    void onStep(int type, ByteBuffer body) {
        Protocol.check(refusal == null, "more after it was refused");
        switch (type) {
            case Frames.CHALLENGE -> onChallenge(body);
            case Frames.GREETING -> onGreeting(body);
            case Frames.RESUME -> onResume(body);
            case Frames.TRY, Frames.NOTE, Frames.KEEPALIVE, Frames.ABANDON -> {
                Protocol.check(link().transport() == Transport.TCP, "a transport to try out of turn");
                responder().onFrame(type, body.getInt(), body, this::send);
            }
            case Frames.COMMIT -> onCommit(body.getInt(), body);
            default -> throw new ProtocolViolation("a handshake frame out of turn");
        }
    }

    private void onChallenge(ByteBuffer body) {
        String mismatch = credentialsMismatch();
        if (mismatch != null) {
            refuse(Code.AUTHENTICATION, mismatch);
        } else {
            challenged(body);
            send(Frames.CHALLENGE, nonce);
        }
    }

    @Override
    void onAuthenticated() {}

    @Override
    void onUntrusted(FarwireException why) {
        refuse(why.code(), why.getMessage());
    }

    private void onCommit(int path, ByteBuffer body) {
        Protocol.check(path == 0 || link().transport() == Transport.TCP, "the choice of a path that does not exist");
        checkAllowed(path == 0 ? link().transport() : Transport.RDMA);
        if (path == 0 || !responder().commit(path, body)) {
            agree(null, fallbacks(body));
        }
    }

    private void onResume(ByteBuffer body) {
        Protocol.check(link().transport() == Transport.TCP && !hasGreeting(), "a handshake frame out of turn");
        resumed = offer.resumable().find(body);
        if (resumed == null) {
            refuse(Code.REJECTED, "It has no such connection.");
        } else {
            fail(new FarwireException(Code.CLOSED, "The peer came for a connection that it already has."));
        }
    }

    @Override
    void handOver(BootstrapLink first) {
        Consumer<Bootstrap.IncomingConnection> taker = resumed;
        resumed = null;
        if (taker != null) {
            taker.accept(first.detach());
        }
    }

    private PathResponder responder() {
        if (responder == null) {
            responder = new PathResponder(peering(), new PathResponder.Outcome() {
                @Override
                public void committed(UpgradeAttempt attempt, ByteBuffer body) {
                    agree(attempt, fallbacks(body));
                }

                @Override
                public void crash(Throwable thrown) {
                    fail(thrown);
                }
            });
        }
        return responder;
    }

    private void checkAllowed(Transport transport) {
        Protocol.check(offer.context().hello().allows(transport), "a choice of transport that was not on offer");
    }

    private void onGreeting(ByteBuffer body) {
        Greeting greeting = Greeting.decode(body);
        greeted(greeting);
        try {
            onAccepted.accept(
                    Objects.requireNonNull(acceptor.accept(new Peer(greeting)), "The acceptor returned null."));
        } catch (FarwireException refused) {
            refuse(REFUSALS.contains(refused.code()) ? refused.code() : Code.REJECTED, refused.getMessage());
            return;
        } catch (OutOfMemoryError shortage) {
            // No verdict on the peer, which tries again when it is hung up on.
            throw shortage;
        } catch (RuntimeException | Error thrown) {
            ACCEPTOR_THREW.report(thrown);
            refuse(Code.REJECTED, "Its acceptor threw " + thrown.getClass().getName() + ".");
            return;
        }
        send(Frames.WELCOME, encode(welcome));
        settleEncryption();
    }

    private void refuse(Code code, String reason) {
        if (isOver()) {
            return;
        }
        refusal = new FarwireException(code, "The peer was refused: " + reason);
        send(Frames.REFUSAL, HandshakeCodec.of(REFUSALS.indexOf(code)), HandshakeCodec.text(reason));
        linger.start(REFUSAL_LINGER);
        outcome.refused(link().remoteAddress(), new FarwireException(code, reason));
    }

    private static List<Fallback> fallbacks(ByteBuffer body) {
        List<Fallback> fallbacks = new ArrayList<>();
        while (body.hasRemaining()) {
            Protocol.check(fallbacks.size() < Transport.values().length, "more fallbacks than there are transports");
            fallbacks.add(HandshakeCodec.takeFallback(body));
        }
        return List.copyOf(fallbacks);
    }

    @Override
    void closeAttempts() {
        if (responder != null) {
            responder.closeAll();
        }
    }

    @Override
    PathFinder newFinder(@Nullable Fallback rdmaFailure) {
        return new ServerPathFinder(peering(), responder());
    }

    @Override
    FarwireException explain(FarwireException cause) {
        if (refusal == null && cause.code() == Code.PROTOCOL && hasHello() && !hasGreeting()) {
            // It has broken off its own key exchange, and is not told why.
            refusal = cause;
            outcome.refused(link().remoteAddress(), cause);
        }
        return refusal != null ? refusal : cause;
    }

    @Override
    public void fail(Throwable cause) {
        linger.cancel();
        super.fail(cause);
    }

    private final class Peer implements Acceptor.Applicant {
        private final Greeting greeting;

        Peer(Greeting greeting) {
            this.greeting = greeting;
        }

        @Override
        public InetSocketAddress address() {
            return link().remoteAddress();
        }

        @Override
        public List<X509Certificate> certificates() {
            return security().peerCertificates();
        }

        @Override
        public byte[] greeting() {
            return greeting.application();
        }

        @Override
        public void answer(byte[] answer) {
            welcome = welcome.with(answer);
        }

        @Override
        public FarwireException refuse(String reason) {
            return new FarwireException(Code.REJECTED, reason);
        }
    }
}
