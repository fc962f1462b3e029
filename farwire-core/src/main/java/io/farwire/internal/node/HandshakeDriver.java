package io.farwire.internal.node;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.internal.connection.HandshakeResult;
import io.farwire.internal.handshake.Handshake;
import io.farwire.internal.handshake.HandshakeOffer;
import io.farwire.internal.runtime.loop.CoalescingTask;
import io.farwire.internal.runtime.loop.Timer;
import java.net.InetSocketAddress;
import java.time.Duration;

/** Runs one handshake on its loop: keeps the loop open, enforces the deadline, and makes the connection. */
abstract sealed class HandshakeDriver implements LoopResource, Handshake.Outcome permits Connector, InboundHandshake {

    private final NodeLoop nodeLoop;
    private final HandshakeOffer offer;
    private final Timer deadline;
    private final CoalescingTask cancellation;
    private boolean finished;
    private boolean opened;

    HandshakeDriver(NodeLoop nodeLoop, HandshakeOffer offer) {
        this.nodeLoop = nodeLoop;
        this.offer = offer;
        this.deadline = new Timer(offer.context().loop(), this::timeOut);
        this.cancellation = new CoalescingTask(offer.context().loop(), this::abort);
        // Before it reaches the loop, so that a burst of connects spreads.
        nodeLoop.addLoad(1);
    }

    /** Ends the handshake, unless it is over. It must work with no heap left. */
    abstract void fail(Throwable cause);

    abstract FarwireException timedOut();

    final HandshakeOffer offer() {
        return offer;
    }

    /** Returns false if the loop is closing, in which case the caller must end the handshake. */
    final boolean joinLoop() {
        return nodeLoop.add(this);
    }

    /** @param excludingStalls whether time that this loop loses is made up to the peer */
    final void startDeadline(boolean excludingStalls) {
        if (excludingStalls) {
            deadline.startExcludingStalls(connectTimeout());
        } else {
            deadline.start(connectTimeout());
        }
    }

    final Duration connectTimeout() {
        return offer.settings().connectTimeout();
    }

    /** Does nothing once the handshake is over. Any thread. */
    final void cancel() {
        cancellation.raise();
    }

    @Override
    public final void abort() {
        giveUp(Code.CLOSED, "This end gave the handshake up, or its node is closed.");
    }

    @Override
    public final void refused(InetSocketAddress peer, FarwireException why) {
        nodeLoop.refused(peer, why);
    }

    private void timeOut() {
        try {
            fail(timedOut());
        } catch (OutOfMemoryError thrown) {
            fail(thrown);
        }
    }

    final void giveUp(Code code, String message) {
        try {
            fail(new FarwireException(code, message));
        } catch (OutOfMemoryError thrown) {
            fail(thrown);
        }
    }

    /** @param onEnd called when the connection has ended */
    final Connection open(HandshakeResult result, Handler handler, Runnable onEnd) {
        Connection connection = nodeLoop.open(offer.context(), result, handler, onEnd);
        opened = true;
        finish();
        return connection;
    }

    final boolean isFinished() {
        return finished;
    }

    final void finish() {
        if (!finished) {
            finished = true;
            deadline.cancel();
            nodeLoop.remove(this);
            abandon();
        }
    }

    /** For a handshake that will never reach its loop. Any thread. */
    void abandon() {
        if (opened) {
            nodeLoop.windowClosed();
        } else {
            nodeLoop.peerLeft();
        }
    }
}
