package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.RetainedBytes;
import io.farwire.internal.lane.SendOperations;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.memory.LeakDetector;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.memory.MemoryPool;
import java.util.function.LongSupplier;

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
    private final ReceiveLane messagesIn;
    private final RetainedBytes retained;
    private final SendOperations sends;
    private final LongSupplier owedByPeer;
    private final LongSupplier heldForPeer;
    private final DeliveryStatus status;
    private final Heartbeat heartbeat;
    private final ConnectionScheduler scheduler;
    private final MemoryBudget budget;
    private final LeakDetector leaks;
    private final Standstill waiting = new Standstill();
    private final Standstill holding = new Standstill();

    /** @param owedByPeer the bytes that have yet to come of payloads whose memory is taken
     * @param heldForPeer the memory that the fuller lane holds until the peer takes its payloads */
    MemoryWatch(
            String name,
            int window,
            ReceiveLane messagesIn,
            RetainedBytes retained,
            SendOperations sends,
            LongSupplier owedByPeer,
            LongSupplier heldForPeer,
            DeliveryStatus status,
            Heartbeat heartbeat,
            ConnectionScheduler scheduler,
            MemoryPool pool) {
        this.name = name;
        this.window = window;
        this.messagesIn = messagesIn;
        this.retained = retained;
        this.sends = sends;
        this.owedByPeer = owedByPeer;
        this.heldForPeer = heldForPeer;
        this.status = status;
        this.heartbeat = heartbeat;
        this.scheduler = scheduler;
        this.budget = pool.budget();
        this.leaks = pool.leaks();
    }

    void beat() {
        boolean retains = messagesIn.isBehind() && retained.isOverLimit();
        boolean claims = messagesIn.awaitsBudget() || sends.awaitsBudget();
        int waited = waiting.beat(retains || claims, messagesIn.progress() + retained.bytes() + budget.grants());
        if (waited > 0) {
            leaks.suspect();
        }
        if (waited == BEATS_TO_WARN && budget.isShort() && budget.isFirstShortage()) {
            Log.warn(
                    "Messages on %s wait for memory that is not being released: %d of the node's %d bytes are in use. Close the messages and buffers that you hold sooner, or raise max-memory. This is logged once."
                            .formatted(name, budget.total(), budget.limit()));
        }
        if (messagesIn.isBehind()) {
            // Nothing announces that the node is no longer short.
            scheduler.pumpSoon();
        }

        long owed = owedByPeer.getAsLong();
        boolean holds = budget.hasWaiters() && (owed > 0 || heldForPeer.getAsLong() > window);
        if (holds) {
            heartbeat.askForProgress();
        }
        if (holding.beat(holds, owed + status.sent()) >= heartbeat.beatsPerTimeout()) {
            scheduler.fail(
                    new FarwireException(
                            FarwireException.Code.LIMIT,
                            "The peer neither finished a large message nor took what was sent to it for idle-timeout, while others waited for that memory. If that is normal, raise max-memory."));
        }
    }
}
