package io.farwire.internal.connection;

import io.farwire.internal.connection.rma.RmaOperations;
import io.farwire.internal.connection.rpc.Requester;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.SendOperations;
import io.farwire.internal.lane.WriteThrough;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.blocking.WaitQueue;

/** Lets the application's sends in: wakes those that wait for space, and refuses all once the connection closes. */
final class SendGate {

    private final SendLane messagesOut;
    private final SendOperations sends;
    private final WriteThrough writeThrough;
    private final Requester requester;
    private final RmaOperations operations;
    private final WaitQueue senders;
    private final WaitQueue requesters;
    private final Writability writability;

    SendGate(
            SendLane messagesOut,
            SendOperations sends,
            WriteThrough writeThrough,
            Requester requester,
            RmaOperations operations,
            WaitQueue senders,
            WaitQueue requesters,
            Writability writability) {
        this.messagesOut = messagesOut;
        this.sends = sends;
        this.writeThrough = writeThrough;
        this.requester = requester;
        this.operations = operations;
        this.senders = senders;
        this.requesters = requesters;
        this.writability = writability;
    }

    /** Serves the threads that wait, and returns whether {@code onWritable} is due. */
    boolean announceSpace() {
        senders.offer();
        requesters.offer();
        return writability.announce((messagesOut.hasAmpleSpace() && !writeThrough.isBlocked() ? Writability.QUEUE : 0)
                | (sends.awaitsBudget() ? 0 : Writability.MEMORY)
                | (requester.hasSpace() ? Writability.REQUESTS : 0)
                | (operations.hasSpace() ? Writability.OPERATIONS : 0));
    }

    /** Any thread. */
    void requestWritable() {
        writability.full(Writability.QUEUE);
    }

    /** Refuses new messages and requests, also those of threads that wait. Any thread. */
    void closeToMessages() {
        messagesOut.stopAccepting();
        senders.close();
        requesters.close();
    }

    /** Refuses region operations too. Any thread. */
    void close() {
        closeToMessages();
        operations.stopAccepting();
    }
}
