package io.farwire.sim.campaign;

import java.lang.foreign.MemorySegment;

/** A message or a request that was accepted, as both ends' books have it. */
final class SentMessage {
    final MemorySegment body;
    final boolean isRequest;

    /** What the peer answered with: null until it has, and for an error. */
    MemorySegment reply;

    /** Whether the peer gave its answer while its end still took replies, so that only a failure may lose it. */
    boolean answerIsDue;

    /** Whether the peer answered outside its callback with its budget used up, and so may have been refused. */
    boolean mayFindNoMemory;

    boolean delivered;

    /** The lane that it is sent on. */
    String lane = "";

    /** When its sender stops waiting for the reply, in the simulation's time. */
    long deadline = Long.MAX_VALUE;

    /** Whether its sender has asked to cancel it. */
    boolean cancelled;

    /** Whether its sender was told that it certainly was not delivered. */
    boolean withdrawn;

    /** What else must hold at the moment of its delivery. */
    Runnable onDelivery = () -> {};

    SentMessage(MemorySegment body, boolean isRequest) {
        this.body = body;
        this.isRequest = isRequest;
    }

    /** Whether nobody waits for it any more, so that the peer may drop it. */
    boolean isAbandoned(long now) {
        return cancelled || now >= deadline;
    }

    boolean isSettled(long now) {
        return delivered || withdrawn || isAbandoned(now);
    }

    @Override
    public String toString() {
        return (isRequest ? "a request of " : "a message of ") + body.byteSize() + " bytes on lane '" + lane + "'";
    }
}
