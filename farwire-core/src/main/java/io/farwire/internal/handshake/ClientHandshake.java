package io.farwire.internal.handshake;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Transport;
import io.farwire.internal.config.Keys;
import io.farwire.internal.line.Failures;
import io.farwire.internal.loop.Timer;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Greeting;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Obstacle;
import io.farwire.internal.wire.Verdicts;
import io.farwire.internal.wire.Violation;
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
     * A trial's time is measured in answered nudges over TCP, and starts again while either end is still preparing. So
     * a cold start or a burst of connects, which slow the ends, does not look like a dead fabric.
     */
    private static final int NUDGES_PER_TRIAL = 8;

    private final Iterator<Transport> untried = List.of(Transport.values()).iterator();
    private final List<Fallback> fallbacks = new ArrayList<>();
    private final Timer nextNudge;
    private int nudges;

    public ClientHandshake(Terms terms, Outcome outcome) {
        super(terms, outcome);
        nextNudge = new Timer(loop, this::nudge);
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
                byte[] greeting = terms.greeting().encode();
                send(Frames.GREETING, greeting, proofs().withEveryKey(Proofs.Purpose.GREETING, greeting));
            }
            case Frames.WELCOME -> onWelcome(body);
            case Frames.REFUSAL -> throw refusal(body);
            case Frames.NUDGE -> {
                if (isOnTrial(Bytes.takeTransport(body))) {
                    nudges = body.get() != 0 || isPreparingTrial() ? 0 : nudges;
                    awaitProbe();
                }
            }
            case Frames.ABANDON -> {
                Fallback theirs = Bytes.takeFallback(body);
                if (isOnTrial(theirs.transport())) {
                    closeTrial();
                    onTrialFailed(
                            new Obstacle(theirs.transport(), theirs.reason(), "At the listener: " + theirs.detail()));
                }
            }
            default -> throw new Violation("a handshake frame out of turn");
        }
    }

    private void onWelcome(ByteBuffer body) throws FarwireException {
        Greeting welcome = Greeting.decode(body);
        if (!proofs().settleKey(Proofs.Purpose.WELCOME, welcome.encode(), body)) {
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
        return Verdicts.failure(code, "The listener refused: " + Bytes.takeText(body), null, true, peer());
    }

    private void tryNext() {
        Transport first = link().transport();
        while (untried.hasNext()) {
            Transport transport = untried.next();
            if (first != Transport.TCP && transport != first) {
                continue;
            }
            if (!terms.context().hello().allows(transport)) {
                passOver(transport, "The address, or the setting 'transports', rules it out.");
            } else if (!peer().allows(transport)) {
                passOver(transport, "The listener's address, or its setting 'transports', rules it out.");
            } else if (transport == first) {
                send(Frames.COMMIT, encodedFallbacks());
                agree(fallbacks);
                return;
            } else {
                nudges = 0;
                send(Frames.TRY, Bytes.of(Hello.bit(transport)));
                awaitProbe();
                beginTrial(transport);
                return;
            }
        }
        fail(Failures.undelivered(Code.TRANSPORT_UNAVAILABLE, explainFailure()));
    }

    private void passOver(Transport transport, String detail) {
        fallbacks.add(new Obstacle(transport, Fallback.Reason.DISABLED, detail));
    }

    private String explainFailure() {
        return fallbacks.stream()
                .filter(fallback -> terms.context().hello().allows(fallback.transport()))
                .map(fallback -> "Cannot use " + fallback)
                .collect(Collectors.joining(" "));
    }

    private byte[] encodedFallbacks() {
        return Bytes.join(fallbacks.stream().map(Bytes::fallback).toArray(byte[][]::new));
    }

    private boolean isOnTrial(Transport transport) {
        Trial current = trial();
        return current != null && current.transport == transport;
    }

    private void awaitProbe() {
        nextNudge.start(upgradeTimeout().dividedBy(NUDGES_PER_TRIAL));
    }

    private Duration upgradeTimeout() {
        return terms.node().config().get(Keys.UPGRADE_TIMEOUT);
    }

    private void nudge() {
        try {
            Trial current = Objects.requireNonNull(trial());
            if (++nudges < NUDGES_PER_TRIAL) {
                send(Frames.NUDGE, Bytes.of(Hello.bit(current.transport)));
            } else {
                current.unanswered("It stayed silent for " + upgradeTimeout().toMillis() + " ms (upgrade-timeout).");
            }
        } catch (RuntimeException | Error thrown) {
            fail(thrown);
        }
    }

    @Override
    void onTrialFrame(Trial from, int type, ByteBuffer body) {
        // On the new link, so that it is ahead of the first message there.
        from.send(Frames.COMMIT, encodedFallbacks());
        agree(fallbacks);
    }

    @Override
    void onTrialFailed(Fallback fallback) {
        fallbacks.add(fallback);
        tryNext();
    }

    @Override
    void agree(List<Fallback> passedOver) {
        nextNudge.cancel();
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
        nextNudge.cancel();
        super.fail(cause);
    }
}
