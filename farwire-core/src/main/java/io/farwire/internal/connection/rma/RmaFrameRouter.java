package io.farwire.internal.connection.rma;

import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;

/** Gives each control frame about regions to the part that it is for. */
public final class RmaFrameRouter {

    private final LocalGrants localGrants;
    private final RemoteGrants remoteGrants;
    private final RmaOperations operations;
    private final RmaResponder responder;

    public RmaFrameRouter(
            LocalGrants localGrants, RemoteGrants remoteGrants, RmaOperations operations, RmaResponder responder) {
        this.localGrants = localGrants;
        this.remoteGrants = remoteGrants;
        this.operations = operations;
        this.responder = responder;
    }

    public void route(int type, Fields frame) {
        switch (type) {
            case Frames.GRANT -> remoteGrants.onGrant(frame);
            case Frames.LOOKUP -> localGrants.onLookup(frame);
            case Frames.FOUND -> remoteGrants.onFound(frame);
            case Frames.NOT_FOUND -> remoteGrants.onNotFound(frame);
            case Frames.REVOKE -> remoteGrants.onRevoke(frame);
            case Frames.WRITE -> responder.onWrite(frame);
            case Frames.READ -> responder.onRead(frame);
            case Frames.COMPARE_AND_SWAP, Frames.FETCH_AND_ADD -> responder.onAtomic(type, frame);
            case Frames.DATA -> operations.onData(frame);
            case Frames.RESULT -> operations.onResult(frame);
            default -> throw new ProtocolViolation("a frame of the unknown type " + type);
        }
    }
}
