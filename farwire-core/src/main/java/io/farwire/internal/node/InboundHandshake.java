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
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.transport.Bootstrap;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The listener's side of one handshake, from the peer's arrival until it has a connection or is gone. */
final class InboundHandshake implements LoopResource, Handshake.Outcome {
    /** The listener's part in one handshake. It is called on the handshake's loop. */
    interface Owner extends Acceptor {
        /** Must not throw. */
        default void opened(Connection connection, Handler handler) {}

        /** The connection that was opened has ended. */
        default void ended() {}

        void failed(FarwireException cause);
    }

    private final NodeLoop nodeLoop;
    private final HandshakeOffer offer;
    private final HandshakeTable table;
    private final Bootstrap.IncomingConnection incoming;
    private final Owner owner;
    private final ServerHandshake handshake;
    private final Timer deadline;
    private final CoalescingTask cancellation;
    private final HandshakeTable.Entry entry;
    private @Nullable Handler handler;
    private boolean hasPlace;
    private boolean admitted;
    private boolean finished;

    /** Any thread. The arrival is the caller's until {@link #start}. */
    InboundHandshake(
            NodeLoop nodeLoop,
            HandshakeOffer offer,
            HandshakeTable table,
            Bootstrap.IncomingConnection incoming,
            Owner owner) {
        this.nodeLoop = nodeLoop;
        this.offer = offer;
        this.table = table;
        this.incoming = incoming;
        this.owner = owner;
        this.handshake = new ServerHandshake(offer, this::ask, this::accepted, this);
        this.deadline =
                new Timer(nodeLoop.loop, () -> giveUp(Code.TIMED_OUT, "The peer did not finish its handshake."));
        this.cancellation = new CoalescingTask(nodeLoop.loop, this::abort);
        InetSocketAddress peer = incoming.peer();
        this.entry = new HandshakeTable.Entry(peer == null ? null : peer.getAddress(), this::cancel);
    }

    /** Takes a place among the listener's handshakes, if there is one. Any thread, before {@link #start}. */
    void enterTable() {
        hasPlace = table.add(entry);
    }

    /** For a visit that will not be started. Any thread. */
    void abandon() {
        table.remove(entry);
        nodeLoop.neverAdmitted();
    }

    /** Never throws: the owner hears of every failure. */
    void start() {
        Handshake.Opener opener;
        try {
            admitted = !handshake.isOver() && nodeLoop.add(this);
            if (!admitted) {
                // At once, since a loop that is closing may never finish another turn.
                failed(FarwireNode.closedFailure());
                incoming.discard();
                return;
            }
            deadline.startExcludingStalls(offer.node().config().get(AllSettings.CONNECT_TIMEOUT));
            opener = incoming::admit;
        } catch (OutOfMemoryError thrown) {
            handshake.fail(thrown);
            incoming.discard();
            return;
        }
        handshake.start(opener);
        if (!hasPlace) {
            // Only now, since the hello tells the peer that this is Farwire, and worth another try.
            giveUp(Code.LIMIT, "The listener is at its max-handshakes.");
        }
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

    /** Any thread. */
    void cancel() {
        cancellation.raise();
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
    public void agreed(HandshakeResult result) {
        Handler chosen = Objects.requireNonNull(handler);
        Connection connection = nodeLoop.open(offer, result, chosen, owner::ended);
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
            nodeLoop.remove(this);
        } else {
            abandon();
        }
    }
}
