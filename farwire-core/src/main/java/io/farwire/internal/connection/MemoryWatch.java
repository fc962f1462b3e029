package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.internal.connection.mux.IncomingLanes;
import io.farwire.internal.connection.mux.OutgoingLanes;
import io.farwire.internal.connection.rma.RmaOperations;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.memory.LeakDetector;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.memory.MemoryPool;

/** Looks, at each heartbeat, whether a connection is stuck on memory: waiting for it, or keeping it from others. */
final class MemoryWatch {
    private static final int BEATS_TO_WARN = 5;

    /** Counts the beats for which a condition has held while a measure of progress stood still. */
    private static final class Standstill {
        private long progress;
        private int beats;

        int beat(boolean holds, long now) {
            beats = holds && now == progress ? beats + 1 : 0;
            progress = now;
            return beats;
        }
    }

    private final String name;
    private final int window;
    private final OutgoingLanes outgoing;
    private final IncomingLanes incoming;
    private final RmaOperations operations;
    private final DeliveryStatus status;
    private final Heartbeat heartbeat;
    private final ConnectionScheduler scheduler;
    private final MemoryBudget budget;
    private final LeakDetector leaks;
    private final Standstill waiting = new Standstill();
    private final Standstill holding = new Standstill();

    MemoryWatch(
            String name,
            int window,
            OutgoingLanes outgoing,
            IncomingLanes incoming,
            RmaOperations operations,
            DeliveryStatus status,
            Heartbeat heartbeat,
            ConnectionScheduler scheduler,
            MemoryPool pool) {
        this.name = name;
        this.window = window;
        this.outgoing = outgoing;
        this.incoming = incoming;
        this.operations = operations;
        this.status = status;
        this.heartbeat = heartbeat;
        this.scheduler = scheduler;
        this.budget = pool.budget();
        this.leaks = pool.leaks();
    }

    /** Returns whether there is something to keep watching. */
    boolean beat() {
        boolean retains = incoming.awaitRelease();
        boolean claims = incoming.awaitBudget() || outgoing.awaitBudget();
        int waited = waiting.beat(
                retains || claims, incoming.receiveProgress() + incoming.retainedBytes() + budget.grants());
        if (waited > 0) {
            leaks.suspect();
        }
        if (waited == BEATS_TO_WARN && budget.isShort() && budget.isFirstShortage()) {
            Log.warn(
                    "Messages on %s wait for memory that is not being released: %d of the node's %d bytes are in use. Close the messages and buffers that you hold sooner, or raise max-memory. This is logged once."
                            .formatted(name, budget.total(), budget.limit()));
        }
        if (incoming.areBehind()) {
            // Nothing announces that the node is no longer short.
            scheduler.pumpSoon();
        }

        // What has yet to come of payloads whose memory is taken.
        long owed = incoming.missingBytes() + outgoing.missingBytes() + operations.missingFetchBytes();
        long held = Math.max(incoming.mostHeldBytes(), outgoing.mostHeldBytes());
        boolean holds = budget.hasWaiters() && (owed > 0 || held > window);
        if (holds) {
            heartbeat.askForProgress();
        }
        if (holding.beat(holds, owed + status.sent()) >= heartbeat.beatsPerTimeout()) {
            scheduler.fail(
                    new FarwireException(
                            FarwireException.Code.LIMIT,
                            "The peer neither finished a large message nor took what was sent to it for idle-timeout, while others waited for that memory. If that is normal, raise max-memory."));
        }
        return retains || claims || owed > 0 || held > 0 || incoming.areBehind();
    }
}
