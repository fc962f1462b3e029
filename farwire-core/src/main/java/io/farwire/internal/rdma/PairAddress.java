package io.farwire.internal.rdma;

import io.farwire.internal.card.Route;
import io.farwire.internal.route.Path;
import io.farwire.internal.wire.Violation;
import java.nio.ByteBuffer;

/**
 * What one end says of its queue pair, so that the other can connect to it by hand.
 *
 * @param credits those of its greeting, or fewer if its card has small queues
 */
record PairAddress(int queuePair, int firstSequence, int credits, int initiatorDepth, int responderDepth) {
    private static final int NUMBERS = 1 << 24;
    /** Queue pairs 0 and 1 are for managing the fabric, and the last is for multicast. */
    private static final int FIRST_QUEUE_PAIR = 2;

    static PairAddress of(RdmaLink link) {
        Sizes sizes = link.rig.sizes;
        return new PairAddress(
                link.queuePair.number(),
                link.rig.plant.random.nextInt(NUMBERS),
                sizes.credits(),
                sizes.initiatorDepth(),
                sizes.responderDepth());
    }

    static PairAddress read(ByteBuffer note, int mostCredits) {
        PairAddress peer = new PairAddress(
                note.getInt(),
                note.getInt(),
                note.getChar(),
                Byte.toUnsignedInt(note.get()),
                Byte.toUnsignedInt(note.get()));
        Violation.check(peer.queuePair >= FIRST_QUEUE_PAIR && peer.queuePair < NUMBERS - 1, "a bad queue-pair number");
        Violation.check(peer.firstSequence >= 0 && peer.firstSequence < NUMBERS, "a bad first sequence number");
        Violation.check(peer.credits >= 1 && peer.credits <= mostCredits, "credits that its greeting did not offer");
        Violation.check(peer.initiatorDepth >= 1 && peer.responderDepth >= 1, "a READ depth of zero");
        return peer;
    }

    void write(ByteBuffer note) {
        note.putInt(queuePair)
                .putInt(firstSequence)
                .putChar((char) credits)
                .put((byte) initiatorDepth)
                .put((byte) responderDepth);
    }

    Route routeTo(PairAddress peer, Path path, Rig rig) {
        return path.route(
                rig.plant.config,
                rig.retry,
                peer.queuePair,
                firstSequence,
                peer.firstSequence,
                Math.min(initiatorDepth, peer.responderDepth),
                Math.min(responderDepth, peer.initiatorDepth));
    }
}
