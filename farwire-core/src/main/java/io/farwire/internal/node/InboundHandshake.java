package io.farwire.internal.node;

import io.farwire.Acceptor;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.internal.connection.HandshakeResult;
import io.farwire.internal.handshake.Handshake;
import io.farwire.internal.handshake.HandshakeOffer;
import io.farwire.internal.handshake.ServerHandshake;
import io.farwire.internal.transport.Bootstrap;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The listener's side of one handshake. */
final class InboundHandshake extends HandshakeDriver {
    /** The listener's part in one handshake. It is called on the handshake's loop. */
    interface Owner extends Acceptor {
        /** Must not throw. */
        default void opened(Connection connection, Handler handler) {}

        /** The connection that was opened has ended. */
        default void ended() {}

        void failed(FarwireException cause);
    }

    private final HandshakeTable table;
    private final Bootstrap.IncomingConnection incoming;
    private final Owner owner;
    private final HandshakeTable.Entry entry;
    private @Nullable ServerHandshake handshake;
    private @Nullable Handler handler;
    private boolean inTable;

    /** Any thread. The incoming connection is the caller's until {@link #start}. */
    InboundHandshake(
            NodeLoop nodeLoop,
            HandshakeOffer offer,
            HandshakeTable table,
            Bootstrap.IncomingConnection incoming,
            Owner owner) {
        super(nodeLoop, offer);
        this.table = table;
        this.incoming = incoming;
        this.owner = owner;
        InetSocketAddress peer = incoming.peer();
        this.entry = new HandshakeTable.Entry(peer == null ? null : peer.getAddress(), this::cancel);
    }

    /** Joins the listener's handshakes, if they have space. Any thread, before {@link #start}. */
    void enterTable() {
        handshake = new ServerHandshake(offer(), this::ask, this::accepted, this);
        inTable = table.add(entry);
    }

    @Override
    void abandon() {
        table.remove(entry);
        super.abandon();
    }

    /** Never throws: the owner hears of every failure. */
    void start() {
        Handshake.Opener opener;
        try {
            if (handshake().isOver() || !joinLoop()) {
                // At once, since a loop that is closing may never finish another iteration.
                failed(FarwireNode.closedFailure());
                incoming.discard();
                return;
            }
            startDeadline(true);
            opener = incoming::admit;
        } catch (OutOfMemoryError thrown) {
            fail(thrown);
            incoming.discard();
            return;
        }
        handshake().start(opener);
        if (!inTable) {
            // Only now, since the hello tells the peer that this is Farwire, and worth another try.
            giveUp(Code.LIMIT, "The listener is at its max-handshakes.");
        }
    }

    private ServerHandshake handshake() {
        return Objects.requireNonNull(handshake);
    }

    private Handler ask(Acceptor.Applicant peer) throws FarwireException {
        if (!table.isUnauthenticated(entry)) {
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

    @Override
    FarwireException timedOut() {
        return new FarwireException(Code.TIMED_OUT, "The peer did not finish its handshake.");
    }

    @Override
    void fail(Throwable cause) {
        handshake().fail(cause);
    }

    @Override
    public void agreed(HandshakeResult result) {
        Handler chosen = Objects.requireNonNull(handler);
        Connection connection = open(result, chosen, owner::ended);
        handler = null;
        owner.opened(connection, chosen);
    }

    @Override
    public void failed(FarwireException cause) {
        if (!isFinished()) {
            owner.failed(cause);
            handler = null;
            finish();
        }
    }
}
