package io.farwire.internal.lane;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.SendResult;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.memory.MemoryBudget;

/** Says why a lane has not accepted an offer, and what to do about it. */
final class SendRefusals {
    private SendRefusals() {}

    static FarwireException of(SendResult result, MemoryBudget budget, long maxMessage, ConnectionScheduler scheduler) {
        return switch (result) {
            case FULL ->
                Failures.undelivered(
                        Code.LIMIT,
                        budget.isShort() || budget.hasWaiters()
                                ? "The node is short of memory. Wait for onWritable, or raise max-memory."
                                : "The send queue is full. Wait for onWritable, or raise send-queue.");
            case TOO_LARGE ->
                Failures.undelivered(
                        Code.TOO_LARGE,
                        "The peer takes messages of up to %d bytes. Send it in parts, or raise the peer's max-message."
                                .formatted(maxMessage));
            case CLOSED, ACCEPTED -> scheduler.refusedAsClosed();
        };
    }
}
