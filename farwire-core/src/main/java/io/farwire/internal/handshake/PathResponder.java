package io.farwire.internal.handshake;

import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.Transport;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Frames;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The listener's end of the attempts that one client makes, during its handshake and after. */
final class PathResponder {
    /** More than a client has open at once. Past it the oldest is closed. */
    private static final int MOST_ATTEMPTS = 8;

    /** Who takes the paths. */
    interface Outcome {
        /** The client has chosen the attempt's link, which this keeps. */
        void committed(UpgradeAttempt attempt, ByteBuffer body);

        void crash(Throwable thrown);
    }

    /** One attempt, and its deadline. */
    private final class Pending implements UpgradeAttempt.Owner {
        final UpgradeAttempt attempt;
        final Timer deadline = new Timer(peering.loop(), this::close);

        Pending(int number, Transport transport, UpgradeAttempt.Signalling signalling) {
            attempt = new UpgradeAttempt(number, transport, peering, signalling, this);
        }

        @Override
        public void onUp(UpgradeAttempt chosen, ByteBuffer body) {
            outcome.committed(attempt, body);
            close();
        }

        @Override
        public void onFailed(UpgradeAttempt failed, Fallback why) {
            close();
            attempt.signal(Frames.ABANDON, HandshakeCodec.fallback(why));
        }

        @Override
        public void crash(Throwable thrown) {
            outcome.crash(thrown);
        }

        void close() {
            deadline.cancel();
            attempt.close();
            pending.remove(this);
        }
    }

    private final Peering peering;
    private final List<Pending> pending = new ArrayList<>();
    private Outcome outcome;

    /** A socket's attempt can overtake a card's, so each kind has its own order. */
    private int lastUpgrade;

    private int lastResume;

    PathResponder(Peering peering, Outcome outcome) {
        this.peering = peering;
        this.outcome = outcome;
    }

    void reportTo(Outcome next) {
        outcome = next;
    }

    /** Takes a TRY, a NOTE, a KEEPALIVE or an ABANDON. One about an attempt that has ended is ignored. */
    void onFrame(int type, int number, ByteBuffer body, UpgradeAttempt.Signalling reply) {
        Pending known = find(number);
        if (type == Frames.TRY) {
            onTry(number, HandshakeCodec.takeTransport(body), reply);
        } else if (type == Frames.KEEPALIVE) {
            reply.send(
                    Frames.KEEPALIVE,
                    HandshakeCodec.join(
                            HandshakeCodec.number(number),
                            HandshakeCodec.of(known != null && known.attempt.isPreparing() ? 1 : 0)));
        } else if (known != null && type == Frames.NOTE) {
            known.attempt.onNote(body);
        } else if (known != null) {
            known.close();
        }
    }

    private void onTry(int number, Transport transport, UpgradeAttempt.Signalling reply) {
        Protocol.check(
                transport != Transport.TCP && peering.offer().context().hello().allows(transport),
                "a choice of transport that was not on offer");
        // An old one can come late, over a path that was silent.
        if (number > lastUpgrade) {
            lastUpgrade = number;
            admit(number, transport, reply).attempt.begin();
        }
    }

    /** Takes over a socket on which the client has dialled again. One with a number that has been used is turned away. */
    void onResume(int number, Bootstrap.IncomingConnection socket) throws FarwireException {
        if (number <= lastResume) {
            socket.discard();
            return;
        }
        lastResume = number;
        UpgradeAttempt attempt;
        try {
            attempt = admit(number, Transport.TCP, (_, _) -> {}).attempt;
        } catch (OutOfMemoryError thrown) {
            socket.discard();
            throw thrown;
        }
        Link link = socket.admit(peering.offer().context(), attempt);
        try {
            // The last frame in the clear.
            link.send(Frames.RESUME, new byte[0]);
        } finally {
            attempt.linked(link);
        }
    }

    private Pending admit(int number, Transport transport, UpgradeAttempt.Signalling reply) {
        if (pending.size() == MOST_ATTEMPTS) {
            pending.getFirst().close();
        }
        Pending added = new Pending(number, transport, reply);
        pending.add(added);
        added.deadline.startExcludingStalls(peering.offer().settings().connectTimeout());
        return added;
    }

    private @Nullable Pending find(int number) {
        return pending.stream()
                .filter(each -> each.attempt.number == number)
                .findFirst()
                .orElse(null);
    }

    /** Takes a COMMIT that has come over the socket. Returns false if its attempt has failed here since. */
    boolean commit(int number, ByteBuffer body) {
        Pending chosen = find(number);
        Protocol.check(
                chosen == null || (chosen.attempt.isProved() && chosen.attempt.transport == Transport.RDMA),
                "the choice of a path that it has not proved");
        if (chosen != null) {
            chosen.onUp(chosen.attempt, body);
        }
        return chosen != null;
    }

    void cancel(int number) {
        Optional.ofNullable(find(number)).ifPresent(Pending::close);
    }

    /** Ends the attempts that are under way. It allocates nothing. */
    void closeAll() {
        while (!pending.isEmpty()) {
            pending.getLast().close();
        }
    }
}
