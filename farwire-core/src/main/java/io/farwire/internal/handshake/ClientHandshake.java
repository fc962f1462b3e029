package io.farwire.internal.handshake;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Transport;
import io.farwire.internal.delivery.PathFinder;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Greeting;
import io.farwire.internal.wire.SkippedTransport;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The end that dialled. It alone decides which transport is used, so the ends cannot disagree. */
public final class ClientHandshake extends Handshake {

    private static final int NO_ATTEMPT = 0;

    private final Iterator<Transport> untried = List.of(Transport.values()).iterator();
    private final List<Fallback> fallbacks = new ArrayList<>();
    private final RouteChooser chooser = new RouteChooser();
    private final Runnable onReached;
    private @Nullable PathSearch search;

    public ClientHandshake(HandshakeOffer offer, Outcome outcome) {
        super(offer, outcome);
        onReached = outcome::reached;
    }

    @Override
    boolean isClient() {
        return true;
    }

    @Override
    void onHello() {
        onReached.run();
        send(Frames.CHALLENGE, nonce);
    }

    @Override
    void onStep(int type, ByteBuffer body) throws FarwireException {
        switch (type) {
            case Frames.CHALLENGE -> onChallenge(body);
            case Frames.WELCOME -> onWelcome(body);
            case Frames.REFUSAL -> throw refusal(body);
            case Frames.NOTE, Frames.KEEPALIVE, Frames.ABANDON -> {
                int number = body.getInt();
                if (search != null) {
                    search.onFrame(type, number, body);
                } else if (type == Frames.KEEPALIVE && number == NO_ATTEMPT) {
                    giveUp();
                }
            }
            default -> throw new ProtocolViolation("a handshake frame out of turn");
        }
    }

    private void onChallenge(ByteBuffer body) throws FarwireException {
        // A sound listener has refused by now, so something on the path may be asking for a downgrade.
        String mismatch = credentialsMismatch();
        if (mismatch != null) {
            throw Failures.undelivered(Code.AUTHENTICATION, "This end refuses the listener: " + mismatch);
        }
        challenged(body);
    }

    @Override
    void onAuthenticated() {
        send(Frames.GREETING, encode(offer.greeting()));
    }

    @Override
    void onUntrusted(FarwireException why) {
        fail(why);
    }

    private void onWelcome(ByteBuffer body) {
        greeted(Greeting.decode(body));
        settleEncryption();
        tryNext();
    }

    private FarwireException refusal(ByteBuffer body) {
        int reason = Byte.toUnsignedInt(body.get());
        Code code = reason < REFUSALS.size() ? REFUSALS.get(reason) : Code.REJECTED;
        return new FarwireException(code, "The listener refused: " + HandshakeCodec.takeText(body), null, true, peer());
    }

    private void tryNext() {
        Transport first = link().transport();
        while (untried.hasNext()) {
            Transport transport = untried.next();
            if (first != Transport.TCP && transport != first) {
                continue;
            }
            if (!offer.context().hello().allows(transport)) {
                passOver(transport, "The address, or the setting 'transports', rules it out.");
            } else if (!peer().allows(transport)) {
                passOver(transport, "The listener's address, or its setting 'transports', rules it out.");
            } else if (transport == first) {
                send(Frames.COMMIT, commitBody(0));
                agree(null, List.copyOf(fallbacks));
                return;
            } else {
                search = new PathSearch(peering(), transport, chooser, this::send, new Searching());
                search.start();
                return;
            }
        }
        if (fallbacks.stream().anyMatch(fallback -> fallback.reason() == Fallback.Reason.NO_ANSWER)) {
            // A listener that is closing drops the new path too, and then the transport is not to blame.
            search = null;
            send(Frames.KEEPALIVE, HandshakeCodec.number(NO_ATTEMPT));
        } else {
            giveUp();
        }
    }

    private void giveUp() {
        fail(Failures.undelivered(Code.TRANSPORT_UNAVAILABLE, explainFailure()));
    }

    private void passOver(Transport transport, String detail) {
        fallbacks.add(new SkippedTransport(transport, Fallback.Reason.DISABLED, detail));
    }

    private String explainFailure() {
        return fallbacks.stream()
                .filter(fallback -> offer.context().hello().allows(fallback.transport()))
                .map(fallback -> "Cannot use " + fallback)
                .collect(Collectors.joining(" "));
    }

    private byte[] commitBody(int path) {
        return HandshakeCodec.join(
                HandshakeCodec.number(path),
                HandshakeCodec.join(
                        fallbacks.stream().map(HandshakeCodec::fallback).toArray(byte[][]::new)));
    }

    @Override
    void closeAttempts() {
        if (search != null) {
            search.close();
        }
    }

    @Override
    PathFinder newFinder(@Nullable Fallback rdmaFailure) {
        return new ClientPathFinder(peering(), chooser, rdmaFailure);
    }

    /** Whether a Farwire listener hung up before it had accepted or refused this end, as a full one does. */
    boolean wasDropped() {
        FarwireException cause = linkFailure();
        if (cause == null || hasGreeting()) {
            return false;
        }
        // The connection manager says so in a rejection, before any link is up.
        return cause.code() == Code.REJECTED || (cause.code() == Code.PEER_LOST && hasHello());
    }

    @Override
    FarwireException explain(FarwireException cause) {
        return cause.code() != Code.PEER_LOST
                ? cause
                : Failures.undelivered(
                        Code.PEER_LOST,
                        "The peer hung up during the handshake. It is not Farwire, is closing, or is short of descriptors or memory.");
    }

    private final class Searching implements PathSearch.Outcome {
        @Override
        public void found(UpgradeAttempt attempt) {
            // On the new link, so that it is ahead of the first message there.
            attempt.send(Frames.COMMIT, commitBody(attempt.number));
            if (attempt.transport == Transport.RDMA) {
                // The connection must open at both ends even if the card fails just now.
                send(Frames.COMMIT, commitBody(attempt.number));
            }
            agree(attempt, List.copyOf(fallbacks));
        }

        @Override
        public void notFound(Fallback why) {
            fallbacks.add(why);
            tryNext();
        }

        @Override
        public void crash(Throwable thrown) {
            fail(thrown);
        }
    }
}
