package io.farwire.internal.node;

import io.farwire.Acceptor;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.internal.config.Keys;
import io.farwire.internal.handshake.Handshake;
import io.farwire.internal.handshake.ServerHandshake;
import io.farwire.internal.handshake.Terms;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.log.Log;
import io.farwire.internal.loop.Timer;
import io.farwire.internal.session.Agreement;
import io.farwire.internal.session.BlockingStyle;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One peer's stay at a listener, from its arrival until it has a connection or is gone. */
final class Visit implements Resident, Handshake.Outcome {
    private final BoundListener listener;
    private final Home home;
    private final Terms terms;
    private final ServerHandshake handshake;
    private final Timer deadline;
    private final Meeting.Arrival arrival;
    private final Optional<InetAddress> host;
    private volatile @Nullable Handler handler;
    private boolean seated;

    Visit(BoundListener listener, Home home, Acceptor acceptor, Meeting.Arrival arrival) {
        Transports transports = home.node.transports;
        this.listener = listener;
        this.home = home;
        this.terms = transports.terms(listener.address().scheme(), home.loop, transports.greeting(new byte[0]));
        this.handshake = new ServerHandshake(terms, peer -> seat(peer, acceptor), this::accepted, this);
        this.deadline = new Timer(
                home.loop,
                () -> handshake.fail(new FarwireException(Code.TIMED_OUT, "The peer did not finish its handshake.")));
        this.arrival = arrival;
        this.host = Optional.ofNullable(arrival.peer()).map(InetSocketAddress::getAddress);
    }

    /** Any thread. */
    void start() {
        Runnable turnAway = () -> {
            arrival.discard();
            listener.visitEnded(this);
        };
        boolean submitted = home.loop.submit(() -> {
            if (home.admit(this)) {
                deadline.start(terms.node().config().get(Keys.CONNECT_TIMEOUT));
                handshake.start(arrival::admit);
            } else {
                turnAway.run();
            }
        });
        if (!submitted) {
            turnAway.run();
        }
    }

    private Handler seat(Acceptor.Applicant peer, Acceptor acceptor) throws FarwireException {
        listener.takeSeat();
        seated = true;
        return acceptor.accept(peer);
    }

    private void accepted(Handler chosen) {
        handler = chosen;
    }

    /** Where the peer is, if that is known. Any thread. */
    Optional<InetAddress> host() {
        return host;
    }

    /** Whether the peer has proved the key and passed the acceptor. Until then it is a stranger. Any thread. */
    boolean isAccepted() {
        return handler != null;
    }

    /** Any thread. */
    void dismiss() {
        home.loop.submit(this::abort);
    }

    @Override
    public void abort() {
        handshake.fail(new FarwireException(Code.CLOSED, "The listener gave the handshake up."));
    }

    @Override
    public void agreed(Agreement agreement) {
        Handler chosen = Objects.requireNonNull(handler);
        Connection connection = home.open(terms, agreement, chosen, listener::freeSeat);
        finish();
        if (chosen == BlockingStyle.MARKER) {
            listener.offer(connection);
        }
    }

    @Override
    public void failed(FarwireException cause) {
        Log.debug(() -> "A handshake at " + listener.address() + " failed: " + cause.getMessage());
        if (seated) {
            listener.freeSeat();
        }
        finish();
    }

    private void finish() {
        deadline.cancel();
        listener.visitEnded(this);
        home.leave(this);
    }
}
