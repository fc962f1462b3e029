package io.farwire.internal.rdma;

import io.farwire.internal.card.Registration;
import io.farwire.internal.card.Window;

/**
 * Holds a bind back until everything before it has been acknowledged, on a card that {@linkplain
 * io.farwire.internal.card.Capabilities#repeatsBinds repeats binds}. There the first lost packet ahead of a bind would
 * end the connection.
 *
 * <p>The one request that such a card delays for that long is an invalidation. So the link keeps a window that grants
 * nothing, and invalidates and rebinds it ahead of each real bind. That needs no packet, and no turn of the loop.
 */
final class BindGate {
    /** What passing adds to the send queue. */
    static final int REQUESTS = 2;
    /** Packets leave an eighth of the send queue free, which must hold those and the bind. */
    static final int LEAST_SEND_DEPTH = 8 * (REQUESTS + 1);

    private static final int NO_RIGHTS = 0;

    private final SendQueue sends;
    private final Window window;
    private final Registration memory;
    private final long address;
    private int key;

    /** Stages the queue pair's first request, which has nothing to wait for. */
    BindGate(Rig rig, SendQueue sends, Holds afterQueuePair) {
        this.sends = sends;
        memory = rig.registration;
        address = rig.memory.address();
        window = rig.protection.domain.newWindow();
        afterQueuePair.atEnd(window::close);
        bind();
    }

    /** The next request to be staged will run only when the card has finished with all before it. */
    void pass() {
        // A bind names its window by the key of the last one that was posted, so one list can bind it only once.
        sends.post();
        int flags = sends.flags(false);
        sends.queuePair.invalidate(sends.nextId(WorkId.SEND), flags, key);
        sends.staged(flags);
        bind();
    }

    private void bind() {
        int flags = sends.flags(false);
        key = sends.queuePair.bind(sends.nextId(WorkId.SEND), flags, window, memory, address, 1, NO_RIGHTS);
        sends.staged(flags);
    }
}
