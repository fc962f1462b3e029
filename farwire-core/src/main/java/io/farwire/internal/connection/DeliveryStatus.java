package io.farwire.internal.connection;

import io.farwire.Metric;
import io.farwire.internal.connection.mux.IncomingLanes;
import io.farwire.internal.connection.mux.OutgoingLanes;
import io.farwire.internal.connection.receive.HandlerDispatcher;
import io.farwire.internal.runtime.stats.Counters;

/** How far each end's application has come with what the other sent. */
final class DeliveryStatus {

    private final OutgoingLanes outgoing;
    private final IncomingLanes incoming;
    private final HandlerDispatcher dispatcher;
    private final Counters counters;
    private long peerReceived;

    DeliveryStatus(OutgoingLanes outgoing, IncomingLanes incoming, HandlerDispatcher dispatcher, Counters counters) {
        this.outgoing = outgoing;
        this.incoming = incoming;
        this.dispatcher = dispatcher;
        this.counters = counters;
    }

    /** A number that changes whenever this end's application takes something. */
    long received() {
        return incoming.receiveProgress() + outgoing.receiveProgress() + dispatcher.taken();
    }

    /** A number that changes whenever the peer is seen to take something. */
    long sent() {
        return outgoing.sendProgress() + incoming.sendProgress() + peerReceived;
    }

    /** A number that changes whenever either application sends or takes something. */
    long activity() {
        return received() + sent() + counters.get(Metric.MESSAGES_SUBMITTED);
    }

    /** The peer has reported its {@link #received()}. */
    void onPeerProgress(long received) {
        peerReceived = received;
    }

    /** What comes in counts only once the peer has taken all that this end sent, as until then it need never stop. */
    long towardsClose() {
        long given = sent() + counters.get(Metric.REGION_BYTES_READ) + counters.get(Metric.REGION_BYTES_WRITTEN);
        return outgoing.areAllTaken() ? given + received() : given;
    }

    /** Returns the credit of every lane, however little it is. */
    void returnCredit() {
        incoming.returnCredit();
        outgoing.returnCredit();
    }
}
