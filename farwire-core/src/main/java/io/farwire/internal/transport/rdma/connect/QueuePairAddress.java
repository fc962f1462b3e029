package io.farwire.internal.transport.rdma.connect;

import io.farwire.internal.runtime.config.RouteSettings;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.transport.rdma.datapath.QueuePairConfig;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.QueuePairRoute;
import io.farwire.internal.transport.rdma.link.RdmaLink;
import io.farwire.internal.transport.rdma.route.AddressPair;
import io.farwire.internal.transport.rdma.route.RetryPolicy;
import java.nio.ByteBuffer;
import java.util.random.RandomGenerator;

/**
 * What one end says of its queue pair, so that the other can connect to it by hand.
 *
 * @param credits those of its greeting, or fewer if its card has small queues
 * @param enhancements as {@link io.farwire.internal.transport.rdma.device.QueuePair#enhancements()}
 */
record QueuePairAddress(
        int queuePair, int firstSequence, int credits, int initiatorDepth, int responderDepth, long enhancements) {
    private static final int NUMBERS = 1 << 24;
    /** Queue pairs 0 and 1 are for managing the fabric, and the last is for multicast. */
    private static final int FIRST_QUEUE_PAIR = 2;

    static QueuePairAddress of(RdmaLink link, RandomGenerator random) {
        QueuePairConfig config = link.resources().config();
        return new QueuePairAddress(
                link.queuePair().number(),
                random.nextInt(NUMBERS),
                config.credits(),
                config.initiatorDepth(),
                config.responderDepth(),
                link.queuePair().enhancements());
    }

    /** With the options that the card has settled on, once it is connected. */
    QueuePairAddress connected(RdmaLink link) {
        return new QueuePairAddress(
                queuePair,
                firstSequence,
                credits,
                initiatorDepth,
                responderDepth,
                link.queuePair().enhancements());
    }

    static QueuePairAddress read(ByteBuffer note, int mostCredits) {
        QueuePairAddress peer = new QueuePairAddress(
                note.getInt(),
                note.getInt(),
                note.getChar(),
                Byte.toUnsignedInt(note.get()),
                Byte.toUnsignedInt(note.get()),
                note.getLong());
        Protocol.check(peer.queuePair >= FIRST_QUEUE_PAIR && peer.queuePair < NUMBERS - 1, "a bad queue-pair number");
        Protocol.check(peer.firstSequence >= 0 && peer.firstSequence < NUMBERS, "a bad first sequence number");
        Protocol.check(peer.credits >= 1 && peer.credits <= mostCredits, "credits that its greeting did not offer");
        Protocol.check(peer.initiatorDepth >= 1 && peer.responderDepth >= 1, "a READ depth of zero");
        return peer;
    }

    void write(ByteBuffer note) {
        note.putInt(queuePair)
                .putInt(firstSequence)
                .putChar((char) credits)
                .put((byte) initiatorDepth)
                .put((byte) responderDepth)
                .putLong(enhancements);
    }

    QueuePairRoute routeTo(
            QueuePairAddress peer,
            AddressPair path,
            RouteSettings settings,
            RetryPolicy retry,
            Fabric.Priority portDefault) {
        return path.route(
                settings,
                retry,
                portDefault,
                peer.enhancements,
                peer.queuePair,
                firstSequence,
                peer.firstSequence,
                Math.min(initiatorDepth, peer.responderDepth),
                Math.min(responderDepth, peer.initiatorDepth));
    }
}
