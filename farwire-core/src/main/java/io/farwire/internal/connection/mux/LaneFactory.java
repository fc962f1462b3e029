package io.farwire.internal.connection.mux;

import io.farwire.Priority;
import io.farwire.internal.connection.receive.HandlerDispatcher;
import io.farwire.internal.connection.receive.LaneSink;
import io.farwire.internal.connection.rpc.AsyncRequester;
import io.farwire.internal.connection.rpc.BlockingRequester;
import io.farwire.internal.connection.rpc.FileReplies;
import io.farwire.internal.connection.rpc.OwedRequests;
import io.farwire.internal.connection.rpc.RequestClock;
import io.farwire.internal.connection.rpc.Requester;
import io.farwire.internal.connection.rpc.Responder;
import io.farwire.internal.connection.send.AsyncSender;
import io.farwire.internal.connection.send.BlockingSender;
import io.farwire.internal.connection.send.FileSender;
import io.farwire.internal.connection.send.MessageSender;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.RetainedBytes;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.lane.flow.DirectCalls;
import io.farwire.internal.runtime.blocking.Promises;
import io.farwire.internal.runtime.blocking.WaitQueue;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryBudget.Use;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Hello;
import java.util.function.BooleanSupplier;

/** Builds the lanes of one connection, with all that sends and receives on them. */
public final class LaneFactory {
    private static final int LEAST_REQUESTS = 8;

    private final NodeContext node;
    private final EventLoop loop;
    private final Hello peer;
    private final LaneEnds ends;
    private final LaneNames names;
    private final HandlerDispatcher dispatcher;
    private final RetainedBytes retainedReplies;
    private final RequestClock clock;
    private final Promises promises;
    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;
    private final DirectCalls direct;
    private final SyncAnswers syncs;
    private final BooleanSupplier mayBlock;
    private final BooleanSupplier peerWaitsForUs;
    private final boolean isStream;

    /** @param peerWaitsForUs as for a {@link BlockingSender} */
    public LaneFactory(
            NodeContext node,
            EventLoop loop,
            Hello peer,
            LaneEnds ends,
            LaneNames names,
            HandlerDispatcher dispatcher,
            RetainedBytes retainedReplies,
            RequestClock clock,
            Promises promises,
            ControlFrameWriter control,
            ConnectionScheduler scheduler,
            DirectCalls direct,
            SyncAnswers syncs,
            BooleanSupplier mayBlock,
            BooleanSupplier peerWaitsForUs,
            boolean isStream) {
        this.node = node;
        this.loop = loop;
        this.peer = peer;
        this.ends = ends;
        this.names = names;
        this.dispatcher = dispatcher;
        this.retainedReplies = retainedReplies;
        this.clock = clock;
        this.promises = promises;
        this.control = control;
        this.scheduler = scheduler;
        this.direct = direct;
        this.syncs = syncs;
        this.mayBlock = mayBlock;
        this.peerWaitsForUs = peerWaitsForUs;
        this.isStream = isStream;
    }

    /** Any thread. */
    OutgoingLane outgoing(int number, String name, Priority priority) {
        MemoryPool pool = node.pool();
        LaneEnds.Sending out = ends.sending(number, Use.OUTGOING_MESSAGES);
        SendLane messages = out.lane();
        WaitQueue senders = newWaitQueue();
        WaitQueue requesters = newWaitQueue();
        MessageSender sender = new MessageSender(messages, out.items(), out.writability(), direct, pool);
        FileSender files = new FileSender(messages, out.items(), out.waiting(), scheduler, promises, node.workers());
        BlockingSender blocking =
                new BlockingSender(sender, messages, out.items(), senders, loop, pool, mayBlock, peerWaitsForUs);
        AsyncSender async = new AsyncSender(sender, blocking, messages, out.items(), out.waiting(), loop, pool);
        Requester requester = new Requester(
                number,
                messages,
                out.items(),
                out.tally(),
                clock,
                control,
                requesters,
                out.writability(),
                scheduler,
                direct,
                pool,
                LaneEnds.share(peer.maxRequests(), number, LEAST_REQUESTS));
        AsyncRequester asyncRequester = new AsyncRequester(requester, async, scheduler);
        BlockingRequester blockingRequester =
                new BlockingRequester(requester, asyncRequester, async, blocking, messages, requesters, direct, loop);
        ReceiveLane replies = ends.receiving(Frames.replyLane(number), retainedReplies);
        replies.name(name);
        replies.deliverTo(requester, (kind, id, _) -> {
            switch (kind) {
                case Frames.DROPPED -> requester.onDropped(id);
                case Frames.SYNC -> syncs.answer(replies, id);
                case Frames.END -> scheduler.pumpSoon();
                default -> throw new ProtocolViolation("a marker of kind " + kind + " in a lane for replies");
            }
        });
        FarwireLane api = new FarwireLane(
                name,
                names.pauseOf(name),
                sender,
                files,
                async,
                blocking,
                requester,
                asyncRequester,
                blockingRequester,
                out.writability(),
                scheduler,
                loop);
        return new OutgoingLane(
                api,
                priority,
                messages,
                replies,
                out.items(),
                out.waiting(),
                sender,
                async,
                blocking,
                out.writeThrough(),
                requester,
                senders,
                requesters,
                out.writability());
    }

    IncomingLane incoming(int number) {
        MemoryPool pool = node.pool();
        LaneEnds.Sending out = ends.sending(number, Use.OUTGOING_REPLIES);
        OwedRequests owed = new OwedRequests(
                number, LaneEnds.share(node.config().connection().maxRequests(), number, LEAST_REQUESTS), clock);
        Responder responder = new Responder(
                out.lane(),
                out.items(),
                newWaitQueue(),
                scheduler,
                direct,
                pool,
                mayBlock,
                owed,
                peer.maxMessageBytes());
        FileReplies fileReplies = new FileReplies(
                responder,
                out.lane(),
                out.items(),
                scheduler,
                promises,
                pool.budget(),
                node.workers(),
                node.config().lane().maxRetained());
        RetainedBytes retained = ends.retention(number, isStream);
        return new IncomingLane(
                ends.receiving(Frames.messageLane(number), retained),
                new LaneSink(dispatcher, retained, responder, fileReplies),
                retained,
                out.lane(),
                responder,
                fileReplies);
    }

    private WaitQueue newWaitQueue() {
        return new WaitQueue(loop, scheduler::wake);
    }
}
