package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.CompletionStatus;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.verbs.Errno;

/** What the specification demands of a request on the send queue. */
final class SendRules {
    private static final long LARGEST_WINDOW_BYTES = 1L << 31;

    private SendRules() {}

    /** Throws for what a card refuses at once, and sets the request's status for what it finds out later. */
    static void check(Request request) {
        SimQueuePair pair = request.queuePair;
        CardModel card = pair.host.model();
        Request.Kind kind = request.kind;
        pair.expect(
                request.pieceCount() < 2 || !card.has(Quirk.BREAKS_GATHER_LISTS),
                "was given a gather list, which it garbles");
        if (request.has(QueuePair.INLINE)) {
            pair.require(kind.carriesData(), "can inline only a SEND or a WRITE");
            pair.require(request.length <= pair.shape().inlineBytes(), "was given too much inline data");
            if (card.has(Quirk.IGNORES_INLINE) && !request.hold(AccessFlags.LOCAL_READ)) {
                request.status = CompletionStatus.LOCAL_PROTECTION;
            }
            return;
        }
        int rights = kind.fetches() ? AccessFlags.LOCAL_WRITE : AccessFlags.LOCAL_READ;
        if (kind == Request.Kind.READ) {
            pair.require(request.pieceCount() <= card.readGather, "was given too long a list for a READ");

            rights |= card.has(Quirk.READ_SINK_IS_REMOTE) ? AccessFlags.REMOTE_WRITE : 0;
        } else if (kind.isAtomic()) {
            pair.require(card.atomics, "has no atomics");
            pair.require(
                    request.length == Long.BYTES && request.pieceCount() == 1 && request.isAligned(),
                    "needs eight aligned bytes for an atomic's result");
        } else if (kind == Request.Kind.BIND) {
            if (card.has(Quirk.NO_BINDS)) {
                throw new DeviceException(Errno.EINVAL, "Posting a bind failed with EINVAL.");
            }
            pair.require(request.binding.length() <= LARGEST_WINDOW_BYTES, "was given a window of more than 2 GiB");
            request.hold(request.binding.memory());
        }
        if (kind.fetches() && pair.state == SimQueuePair.State.READY) {
            pair.require(pair.circuit.initiatorDepth() > 0, "has a READ depth of zero");
        }
        if (!pair.expect(request.hold(rights), "was given memory that its local key does not allow")) {
            request.status = CompletionStatus.LOCAL_PROTECTION;
        } else if (!pair.expect(request.length <= card.messageBytes, "was given too large a message")) {
            request.status = CompletionStatus.LOCAL_LENGTH;
        }
    }
}
