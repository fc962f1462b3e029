package io.farwire.internal.handshake;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Transport;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Greeting;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.SkippedTransport;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** The end that dialled. It alone decides which transport is used, so the ends cannot disagree. */
public final class ClientHandshake extends Handshake {
    /**
     * An upgrade attempt's time is measured in answered keepalives over TCP, and starts again while either end is still preparing. So
     * a cold start or a burst of connects, which slow the ends, does not look like a dead fabric.
     */
    private static final int KEEPALIVES_PER_UPGRADE = 8;

    private final Iterator<Transport> untried = List.of(Transport.values()).iterator();
    private final List<Fallback> fallbacks = new ArrayList<>();
    private final Timer nextKeepalive;
    private int keepalives;

    public ClientHandshake(HandshakeOffer offer, Outcome outcome) {
        super(offer, outcome);
        nextKeepalive = new Timer(loop, this::keepalive);
    }

    @Override
    boolean isClient() {
        return true;
    }

    @Override
    void onHello() {
        send(Frames.CHALLENGE, nonce);
    }

    @Override
    void onStep(int type, ByteBuffer body) throws FarwireException {
        switch (type) {
            case Frames.CHALLENGE -> {
                challenged(body, Frames.WELCOME);
                byte[] greeting = offer.greeting().encode();
                send(Frames.GREETING, greeting, proofs().withEveryKey(HandshakeMac.Purpose.GREETING, greeting));
            }
            case Frames.WELCOME -> onWelcome(body);
            case Frames.REFUSAL -> throw refusal(body);
            case Frames.KEEPALIVE -> {
                if (isOnUpgrade(HandshakeCodec.takeTransport(body))) {
                    keepalives = body.get() != 0 || isPreparingUpgrade() ? 0 : keepalives;
                    awaitProbe();
                }
            }
            case Frames.ABANDON -> {
                Fallback theirs = HandshakeCodec.takeFallback(body);
                if (isOnUpgrade(theirs.transport())) {
                    closeUpgrade();
                    onUpgradeFailed(new SkippedTransport(
                            theirs.transport(), theirs.reason(), "At the listener: " + theirs.detail()));
                }
            }
            default -> throw new ProtocolViolation("a handshake frame out of turn");
        }
    }

    private void onWelcome(ByteBuffer body) throws FarwireException {
        Greeting welcome = Greeting.decode(body);
        if (!proofs().settleKey(HandshakeMac.Purpose.WELCOME, welcome.encode(), body)) {
            throw Failures.undelivered(
                    Code.AUTHENTICATION,
                    "The listener did not prove that it has the key. Give both ends the same key.");
        }
        greeted(welcome);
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
                send(Frames.COMMIT, encodedFallbacks());
                agree(fallbacks);
                return;
            } else {
                keepalives = 0;
                send(Frames.TRY, HandshakeCodec.of(Hello.bit(transport)));
                awaitProbe();
                beginUpgrade(transport);
                return;
            }
        }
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

    private byte[] encodedFallbacks() {
        return HandshakeCodec.join(
                fallbacks.stream().map(HandshakeCodec::fallback).toArray(byte[][]::new));
    }

    private boolean isOnUpgrade(Transport transport) {
        UpgradeAttempt current = upgrade();
        return current != null && current.transport == transport;
    }

    private void awaitProbe() {
        nextKeepalive.start(upgradeTimeout().dividedBy(KEEPALIVES_PER_UPGRADE));
    }

    private Duration upgradeTimeout() {
        return offer.settings().upgradeTimeout();
    }

    private void keepalive() {
        try {
            UpgradeAttempt current = Objects.requireNonNull(upgrade());
            if (++keepalives < KEEPALIVES_PER_UPGRADE) {
                send(Frames.KEEPALIVE, HandshakeCodec.of(Hello.bit(current.transport)));
            } else {
                current.unanswered("It stayed silent for " + upgradeTimeout().toMillis() + " ms (upgrade-timeout).");
            }
        } catch (RuntimeException | Error thrown) {
            fail(thrown);
        }
    }

    @Override
    void onUpgradeFrame(UpgradeAttempt from, int type, ByteBuffer body) {
        // On the new link, so that it is ahead of the first message there.
        from.send(Frames.COMMIT, encodedFallbacks());
        agree(fallbacks);
    }

    @Override
    void onUpgradeFailed(Fallback fallback) {
        fallbacks.add(fallback);
        tryNext();
    }

    @Override
    void agree(List<Fallback> passedOver) {
        nextKeepalive.cancel();
        super.agree(List.copyOf(passedOver));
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

    @Override
    public void fail(Throwable cause) {
        nextKeepalive.cancel();
        super.fail(cause);
    }
}
