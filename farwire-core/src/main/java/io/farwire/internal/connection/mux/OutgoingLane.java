package io.farwire.internal.connection.mux;

import io.farwire.Priority;
import io.farwire.internal.connection.rpc.Requester;
import io.farwire.internal.connection.send.AsyncSender;
import io.farwire.internal.connection.send.BlockingSender;
import io.farwire.internal.connection.send.MessageSender;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.SendOperations;
import io.farwire.internal.lane.WriteThrough;
import io.farwire.internal.lane.flow.WaitingOperations;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.blocking.WaitQueue;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.wire.Frames;

/** A lane that this end has opened: its messages and requests leave, and their replies come back. */
public final class OutgoingLane {
    /** A marker that follows everything accepted, and so the operations that wait too. */
    private enum Marker {
        UNWANTED,
        WANTED,
        SENT
    }

    private final FarwireLane api;
    private final Priority priority;
    private final SendLane messages;
    private final ReceiveLane replies;
    private final SendOperations items;
    private final WaitingOperations waiting;
    private final MessageSender sender;
    private final AsyncSender async;
    private final BlockingSender blocking;
    private final WriteThrough writeThrough;
    private final Requester requester;
    private final WaitQueue senders;
    private final WaitQueue requesters;
    private final Writability writability;
    private Marker drain = Marker.UNWANTED;
    private Marker end = Marker.UNWANTED;
    private int otherLanes;

    OutgoingLane(
            FarwireLane api,
            Priority priority,
            SendLane messages,
            ReceiveLane replies,
            SendOperations items,
            WaitingOperations waiting,
            MessageSender sender,
            AsyncSender async,
            BlockingSender blocking,
            WriteThrough writeThrough,
            Requester requester,
            WaitQueue senders,
            WaitQueue requesters,
            Writability writability) {
        this.api = api;
        this.priority = priority;
        this.messages = messages;
        this.replies = replies;
        this.items = items;
        this.waiting = waiting;
        this.sender = sender;
        this.async = async;
        this.blocking = blocking;
        this.writeThrough = writeThrough;
        this.requester = requester;
        this.senders = senders;
        this.requesters = requesters;
        this.writability = writability;
    }

    /** Any thread, as are the other getters. */
    public FarwireLane api() {
        return api;
    }

    Priority priority() {
        return priority;
    }

    public SendLane messages() {
        return messages;
    }

    public ReceiveLane replies() {
        return replies;
    }

    public MessageSender sender() {
        return sender;
    }

    public AsyncSender async() {
        return async;
    }

    public BlockingSender blocking() {
        return blocking;
    }

    public WriteThrough writeThrough() {
        return writeThrough;
    }

    public int unansweredRequests() {
        return requester.unanswered();
    }

    Requester requester() {
        return requester;
    }

    /** Serves the threads and the futures that wait, and returns whether {@code onWritable} is due. */
    boolean announceSpace() {
        senders.offer();
        requesters.offer();
        waiting.pump();
        sendMarkers();
        boolean isNext = waiting.isEmpty();
        return writability.announce((messages.hasAmpleSpace() && !writeThrough.isBlocked() ? Writability.QUEUE : 0)
                | (items.awaitsBudget() ? 0 : Writability.MEMORY)
                | (isNext && requester.hasSpace() ? Writability.REQUESTS : 0));
    }

    boolean hasFailedWaitingMessage() {
        return waiting.hasFailedMessage();
    }

    boolean awaitsBudget() {
        return items.awaitsBudget();
    }

    /** The memory that it holds until the peer takes its payloads. */
    long heldBytes() {
        return messages.liveBytes() - blocking.lentBytes();
    }

    /** Refuses new messages and requests, also those of threads that wait. Any thread. */
    void stopAccepting() {
        messages.stopAccepting();
        senders.close();
        requesters.close();
    }

    /** Asks the peer to say when it has taken everything. The lane has stopped accepting. */
    void drain() {
        drain = Marker.WANTED;
        sendMarkers();
    }

    /** The peer has answered {@link #drain()}. */
    void onDrained() {
        Protocol.check(drain == Marker.SENT, "an answer to a drain that was not asked for");
        drain = Marker.UNWANTED;
    }

    /** Ends the lane in good order. It has stopped accepting. */
    void close(int named) {
        requester.onClosing();
        otherLanes = named;
        end = Marker.WANTED;
        sendMarkers();
    }

    private void sendMarkers() {
        if (drain == Marker.WANTED && waiting.isEmpty()) {
            drain = Marker.SENT;
            messages.mark(Frames.SYNC, Frames.SYNC_FOR_DRAIN);
        }
        if (end == Marker.WANTED && waiting.isEmpty()) {
            end = Marker.SENT;
            messages.mark(Frames.END, otherLanes);
        }
    }

    /** Whether it has been closed, and everything has left. */
    boolean isDone() {
        return end == Marker.SENT && messages.isIdle();
    }
}
