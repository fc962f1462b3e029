package io.farwire.internal.handshake;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.internal.connection.HandshakeResult;
import io.farwire.internal.runtime.loop.Timer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Connects to whichever of a host's addresses answers first, as in RFC 8305. The next is dialled as soon as one fails or is slow.
 * The others are dropped at the first hello, so that no listener sees one client twice.
 */
public final class AddressRace {
    private static final Duration ATTEMPT_DELAY = Duration.ofMillis(250);

    /** The failures that say nothing about a host's other addresses. */
    private static final Set<Code> OF_ONE_ADDRESS =
            Set.of(Code.REFUSED, Code.UNREACHABLE, Code.NO_ROUTE, Code.BAD_ADDRESS, Code.TIMED_OUT);

    /** The connect to one address. */
    private final class Entrant implements Handshake.Outcome {
        final RetryingConnect connect;
        boolean isDropped;

        Entrant(Handshake.Opener target) {
            connect = new RetryingConnect(offer, target, retries, this);
        }

        @Override
        public void reached() {
            nextDial.cancel();
            dialled = targets.size();
            for (Entrant other : running) {
                if (!other.equals(this) && !other.isDropped) {
                    other.isDropped = true;
                    other.connect.fail(new FarwireException(Code.CLOSED, "Another address answered first."));
                }
            }
        }

        @Override
        public void agreed(HandshakeResult result) {
            outcome.agreed(result);
            hasAgreed = true;
            running.remove(this);
        }

        @Override
        public void failed(FarwireException cause) {
            running.remove(this);
            if (!isDropped) {
                failure = cause;
                if (OF_ONE_ADDRESS.contains(cause.code()) && dialled < targets.size()) {
                    dialNext();
                    return;
                }
            }
            if (failure != null && running.isEmpty() && !hasAgreed) {
                nextDial.cancel();
                outcome.failed(failure);
            }
        }
    }

    private final HandshakeOffer offer;
    private final List<Handshake.Opener> targets;
    private final boolean retries;
    private final Handshake.Outcome outcome;
    private final List<Entrant> running = new ArrayList<>();
    private final Timer nextDial;
    private int dialled;
    private @Nullable FarwireException failure;
    private boolean hasAgreed;

    /** @param retries as for a {@link RetryingConnect} */
    public AddressRace(
            HandshakeOffer offer, List<Handshake.Opener> targets, boolean retries, Handshake.Outcome outcome) {
        this.offer = offer;
        this.targets = targets;
        this.retries = retries;
        this.outcome = outcome;
        nextDial = new Timer(offer.context().loop(), this::dialLater);
    }

    /** If it throws, nothing has been dialled. */
    public void start() {
        dialNext();
    }

    private void dialLater() {
        try {
            dialNext();
        } catch (OutOfMemoryError _) {
            nextDial.start(ATTEMPT_DELAY);
        }
    }

    private void dialNext() {
        Entrant entrant = new Entrant(targets.get(dialled));
        if (dialled + 1 < targets.size()) {
            nextDial.start(ATTEMPT_DELAY);
        } else {
            nextDial.cancel();
        }
        running.add(entrant);
        dialled++;
        entrant.connect.start();
    }

    /** Gives up, unless it is over. It allocates nothing. */
    public void fail(Throwable cause) {
        nextDial.cancel();
        dialled = targets.size();
        for (int i = 0; i < running.size(); i++) {
            running.get(i).connect.fail(cause);
        }
    }
}
