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
import io.farwire.internal.loop.Signal;
import io.farwire.internal.loop.Timer;
import io.farwire.internal.session.Agreement;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The listener's side of one handshake, from the peer's arrival until it has a connection or is gone. */
final class Visit implements Resident, Handshake.Outcome {
    /** The listener's part in one handshake. It is called on the handshake's loop. */
    interface Owner extends Acceptor {
        /** Must not throw. */
        default void opened(Connection connection, Handler handler) {}

        /** The connection that was opened has ended. */
        default void ended() {}

        void failed(FarwireException cause);
    }

    private final Home home;
    private final Terms terms;
    private final HandshakeTable table;
    private final Meeting.Arrival arrival;
    private final Owner owner;
    private final ServerHandshake handshake;
    private final Timer deadline;
    private final Signal dismissal;
    private final HandshakeTable.Entry entry;
    private @Nullable Handler handler;
    private boolean hasPlace;
    private boolean admitted;
    private boolean finished;

    /** Any thread. The arrival is the caller's until {@link #start}. */
    Visit(Home home, Terms terms, HandshakeTable table, Meeting.Arrival arrival, Owner owner) {
        this.home = home;
        this.terms = terms;
        this.table = table;
        this.arrival = arrival;
        this.owner = owner;
        this.handshake = new ServerHandshake(terms, this::ask, this::accepted, this);
        this.deadline = new Timer(home.loop, () -> giveUp(Code.TIMED_OUT, "The peer did not finish its handshake."));
        this.dismissal = new Signal(home.loop, this::abort);
        InetSocketAddress peer = arrival.peer();
        this.entry = new HandshakeTable.Entry(peer == null ? null : peer.getAddress(), this::dismiss);
    }

    /** Takes a place among the listener's handshakes, if there is one. Any thread, before {@link #start}. */
    void takePlace() {
        hasPlace = table.add(entry);
    }

    /** For a visit that will not be started. Any thread. */
    void abandon() {
        table.remove(entry);
        home.neverAdmitted();
    }

    /** Never throws: the owner hears of every failure. */
    void start() {
        Handshake.Opener opener;
        try {
            admitted = !handshake.isOver() && home.admit(this);
            if (!admitted) {
                // At once, since a loop that is closing may never finish another turn.
                failed(FarwireNode.closedFailure());
                arrival.discard();
                return;
            }
            deadline.startExcludingStalls(terms.node().config().get(Keys.CONNECT_TIMEOUT));
            opener = arrival::admit;
        } catch (OutOfMemoryError thrown) {
            handshake.fail(thrown);
            arrival.discard();
            return;
        }
        handshake.start(opener);
        if (!hasPlace) {
            // Only now, since the hello tells the peer that this is Farwire, and worth another try.
            giveUp(Code.LIMIT, "The listener is at its max-handshakes.");
        }
    }

    private Handler ask(Acceptor.Applicant peer) throws FarwireException {
        if (!table.isStranger(entry)) {
            abort();
            throw peer.refuse("It has been evicted.");
        }
        return owner.accept(peer);
    }

    private void accepted(Handler chosen) {
        if (table.accept(entry)) {
            handler = chosen;
        } else {
            abort();
        }
    }

    /** Any thread. */
    void dismiss() {
        dismissal.raise();
    }

    @Override
    public void abort() {
        giveUp(Code.CLOSED, "The listener gave the handshake up.");
    }

    private void giveUp(Code code, String message) {
        try {
            handshake.fail(new FarwireException(code, message));
        } catch (OutOfMemoryError thrown) {
            handshake.fail(thrown);
        }
    }

    @Override
    public void agreed(Agreement agreement) {
        Handler chosen = Objects.requireNonNull(handler);
        Connection connection = home.open(terms, agreement, chosen, owner::ended);
        finish();
        owner.opened(connection, chosen);
    }

    @Override
    public void failed(FarwireException cause) {
        if (!finished) {
            owner.failed(cause);
            finish();
        }
    }

    private void finish() {
        finished = true;
        handler = null;
        deadline.cancel();
        if (admitted) {
            table.remove(entry);
            home.leave(this);
        } else {
            abandon();
        }
    }
}
