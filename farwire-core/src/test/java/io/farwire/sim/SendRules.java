package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.Capabilities;
import io.farwire.internal.transport.rdma.device.CompletionStatus;
import io.farwire.internal.transport.rdma.device.QueuePair;

/** What the specification demands of a request on the send queue. */
final class SendRules {
    private SendRules() {}

    /** Throws for what a card refuses at once, and sets the request's status for what it finds out later. */
    static void check(Request request) {
        SimQueuePair pair = request.queuePair;
        Capabilities card = pair.domain.card.capabilities();
        Request.Kind kind = request.kind;
        if (request.has(QueuePair.INLINE)) {
            pair.require(kind.carriesData(), "can inline only a SEND or a WRITE");
            pair.require(request.length <= pair.shape().inlineBytes(), "was given too much inline data");
            return;
        }
        int rights = kind.fetches() ? AccessFlags.LOCAL_WRITE : AccessFlags.LOCAL_READ;
        if (kind == Request.Kind.READ) {
            pair.require(request.pieceCount() <= card.maxReadGather(), "was given too long a list for a READ");
            pair.require(!request.has(QueuePair.FENCE), "cannot fence a READ");
            rights |= card.readSinkNeedsRemoteWrite() ? AccessFlags.REMOTE_WRITE : 0;
        } else if (kind.isAtomic()) {
            pair.require(card.atomics(), "has no atomics");
            pair.require(
                    request.length == Long.BYTES && request.pieceCount() == 1 && request.isAligned(),
                    "needs eight aligned bytes for an atomic's result");
        } else if (kind == Request.Kind.BIND) {
            request.hold(request.binding.memory());
        }
        if (kind.fetches() && pair.state == SimQueuePair.State.READY) {
            pair.require(pair.circuit.initiatorDepth() > 0, "has a READ depth of zero");
        }
        if (!pair.expect(request.hold(rights), "was given memory that its local key does not allow")) {
            request.status = CompletionStatus.LOCAL_PROTECTION;
        } else if (!pair.expect(
                request.length <= pair.host.profile().maxMessageBytes(), "was given too large a message")) {
            request.status = CompletionStatus.LOCAL_LENGTH;
        }
    }
}
