package io.farwire.internal.connection;

import io.farwire.Metric;
import io.farwire.internal.connection.receive.HandlerDispatcher;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.runtime.stats.Counters;

/** How far each end's application has come with what the other sent. */
final class DeliveryStatus {

    private final SendLane messagesOut;
    private final SendLane repliesOut;
    private final ReceiveLane messagesIn;
    private final ReceiveLane repliesIn;
    private final HandlerDispatcher dispatcher;
    private final Counters counters;
    private long peerReceived;

    DeliveryStatus(
            SendLane messagesOut,
            SendLane repliesOut,
            ReceiveLane messagesIn,
            ReceiveLane repliesIn,
            HandlerDispatcher dispatcher,
            Counters counters) {
        this.messagesOut = messagesOut;
        this.repliesOut = repliesOut;
        this.messagesIn = messagesIn;
        this.repliesIn = repliesIn;
        this.dispatcher = dispatcher;
        this.counters = counters;
    }

    /** A number that changes whenever this end's application takes something. */
    long received() {
        return messagesIn.progress() + repliesIn.progress() + dispatcher.taken();
    }

    /** A number that changes whenever the peer is seen to take something. */
    long sent() {
        return messagesOut.progress() + repliesOut.progress() + peerReceived;
    }

    /** The peer has reported its {@link #received()}. */
    void onPeerProgress(long received) {
        peerReceived = received;
    }

    /** What comes in counts only once the peer has taken all that this end sent, as until then it need never stop. */
    long towardsClose() {
        long outgoing = sent() + counters.get(Metric.REGION_BYTES_READ) + counters.get(Metric.REGION_BYTES_WRITTEN);
        return messagesOut.isAllTaken() ? outgoing + received() : outgoing;
    }

    /** What the peer sent, and this end has thrown away because its application closed first. */
    Undelivered dropped() {
        return messagesIn.discarded().plus(dispatcher.dropped());
    }

    /** Returns the credit of both lanes, however little it is. */
    void returnCredit() {
        messagesIn.returnCredit();
        repliesIn.returnCredit();
    }
}
