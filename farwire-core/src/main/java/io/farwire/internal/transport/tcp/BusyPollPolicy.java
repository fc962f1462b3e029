package io.farwire.internal.transport.tcp;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Pollable;

/**
 * Decides how a spinning loop learns of a socket's input. Reading a busy socket directly saves a system call for each
 * message, but costs one in every iteration, so only a few sockets get that, and not for long after their last traffic.
 */
abstract class BusyPollPolicy extends Pollable {
    private static final int MAX_DIRECT = 2;
    /** Under a millisecond. An upgraded connection's silent socket must not slow the loop for longer. */
    private static final int MAX_EMPTY_READS = 2000;

    /** How many of a loop's sockets are read directly. */
    private static final class BusySockets {
        int direct;
    }

    private final EventLoop loop;
    private final BusySockets peerCount;
    private boolean direct;
    private int emptyReads;

    BusyPollPolicy(EventLoop loop) {
        this.loop = loop;
        this.peerCount = loop.local(BusySockets.class, BusySockets::new);
    }

    /** Reads once, and returns whether anything came. */
    abstract boolean read();

    /** The socket is left to the poller again. */
    abstract void onCooled();

    boolean isDirect() {
        return direct;
    }

    /** There was traffic, so more is likely. A loop that sleeps at once would only waste a read on it. */
    void expectInput() {
        emptyReads = 0;
        if (direct || !loop.spins()) {
            return;
        }
        if (peerCount.direct < MAX_DIRECT) {
            peerCount.direct++;
            direct = true;
            loop.startPolling(this);
        } else {
            loop.pollKernelEagerly();
        }
    }

    void cool() {
        if (direct) {
            direct = false;
            peerCount.direct--;
            loop.stopPolling(this);
            onCooled();
        }
    }

    @Override
    protected int poll() {
        if (read()) {
            return 1;
        }
        if (++emptyReads > MAX_EMPTY_READS) {
            cool();
        }
        return 0;
    }

    /** The poller is watching the socket, and is level-triggered, so there is no race to close. */
    @Override
    protected boolean arm() {
        cool();
        return true;
    }
}
