package io.farwire.internal.connection;

import io.farwire.FarwireException;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.memory.MemoryBudget;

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

    private final Session session;
    private final Line line;
    private final MemoryBudget budget;
    private final Standstill waiting = new Standstill();
    private final Standstill holding = new Standstill();

    MemoryWatch(Session session, Line line) {
        this.session = session;
        this.line = line;
        this.budget = line.pool.budget();
    }

    /** @param beatsPerTimeout the beats in {@code idle-timeout} */
    void beat(long beatsPerTimeout) {
        ReceiveLane messages = session.messagesIn;
        boolean retains = messages.isBehind() && session.holdings.isOverLimit();
        boolean claims = messages.awaitsBudget() || session.messagesOut.items.awaitsBudget();
        int waited = waiting.beat(retains || claims, messages.progress() + session.holdings.bytes() + budget.grants());
        if (waited > 0) {
            line.pool.leaks().suspect();
        }
        if (waited == BEATS_TO_WARN && budget.isShort() && budget.isFirstShortage()) {
            Log.warn(
                    "Messages on %s wait for memory that is not being released: %d of the node's %d bytes are in use. Close the messages and buffers that you hold sooner, or raise max-memory. This is logged once."
                            .formatted(session.connection, budget.total(), budget.limit()));
        }
        if (messages.isBehind()) {
            // Nothing announces that the node is no longer short.
            line.pumpSoon();
        }

        long owed = messages.missingBytes() + session.repliesIn.missingBytes() + session.operations.missingFetchBytes();
        boolean holds = budget.hasWaiters()
                && (owed > 0
                        || session.repliesOut.liveBytes() > line.window
                        || session.messagesOut.liveBytes() - session.lentBytes.get() > line.window);
        if (holds) {
            session.heartbeat.askForProgress();
        }
        long taken = session.repliesOut.progress() + session.messagesOut.progress() + session.heartbeat.peerProgress();
        if (holding.beat(holds, owed + taken) >= beatsPerTimeout) {
            line.fail(
                    new FarwireException(
                            FarwireException.Code.LIMIT,
                            "The peer neither finished a large message nor took what was sent to it for idle-timeout, while others waited for that memory. If that is normal, raise max-memory."));
        }
    }
}
