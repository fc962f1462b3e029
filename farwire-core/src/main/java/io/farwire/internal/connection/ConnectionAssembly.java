package io.farwire.internal.connection;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Metric;
import io.farwire.internal.connection.receive.HandlerDispatcher;
import io.farwire.internal.connection.receive.ReceiveQueue;
import io.farwire.internal.connection.rma.LocalGrants;
import io.farwire.internal.connection.rma.Regions;
import io.farwire.internal.connection.rma.RemoteGrants;
import io.farwire.internal.connection.rma.RmaFrameRouter;
import io.farwire.internal.connection.rma.RmaOperation;
import io.farwire.internal.connection.rma.RmaOperations;
import io.farwire.internal.connection.rma.RmaResponder;
import io.farwire.internal.connection.rpc.BlockingRequester;
import io.farwire.internal.connection.rpc.FileReplies;
import io.farwire.internal.connection.rpc.Requester;
import io.farwire.internal.connection.rpc.Responder;
import io.farwire.internal.connection.send.BlockingSender;
import io.farwire.internal.connection.send.MessageSender;
import io.farwire.internal.delivery.RemoteMemory;
import io.farwire.internal.lane.Confirmations;
import io.farwire.internal.lane.PayloadDelivery;
import io.farwire.internal.lane.ReceiveLane;
import io.farwire.internal.lane.RetainedBytes;
import io.farwire.internal.lane.SendLane;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.lane.SendOperations;
import io.farwire.internal.lane.WriteThrough;
import io.farwire.internal.lane.bulk.BulkSender;
import io.farwire.internal.lane.bulk.ExposedRanges;
import io.farwire.internal.lane.bulk.ReceiveSlotPool;
import io.farwire.internal.lane.bulk.SendSlotPool;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.lane.flow.LaneWriter;
import io.farwire.internal.lane.flow.PieceWriter;
import io.farwire.internal.lane.flow.SendWindow;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.blocking.Promises;
import io.farwire.internal.runtime.blocking.WaitQueue;
import io.farwire.internal.runtime.concurrent.ObjectPool;
import io.farwire.internal.runtime.config.ConnectionSettings;
import io.farwire.internal.runtime.config.LaneSettings;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryBudget.Use;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.runtime.stats.Recorder;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Hello;
import io.farwire.spi.BufferingHandler;
import io.farwire.spi.StreamConnection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;

/** Builds the parts of one connection, from the link upwards, and says in which order they end. No part knows it. */
final class ConnectionAssembly {
    /** The parts of one sending lane that others use. */
    private record Sending(SendLane lane, SendOperations items, SendWindow window, LaneWriter writer) {}

    private final NodeContext node;
    private final Regions regions;
    private final BooleanSupplier mayBlock;
    private final ObjectPool<SendOperation> spareSends;
    private final HandshakeResult handshake;
    private final ConnectionSettings settings;
    private final LaneSettings laneSettings;
    private final EventLoop loop;
    private final ConnectionLinks links;
    private final Link link;
    private final RemoteMemory remote;
    private final Hello peer;
    private final MemoryPool pool;
    private final Counters counters;

    /** The receive window of each lane, which is also this connection's share of the memory budget. */
    private final int window;

    private final ConnectionScheduler scheduler;
    private final ControlFrameWriter control;
    private final Writability writability;
    private final Confirmations confirmations;
    private final SendSlotPool sendSlots;
    private final ReceiveSlotPool receiveSlots;
    private final ExposedRanges ranges;
    private final PieceWriter pieces;
    private final RmaOperations operations;

    ConnectionAssembly(
            NodeContext node,
            Regions regions,
            BooleanSupplier mayBlock,
            ObjectPool<SendOperation> spareSends,
            ObjectPool<RmaOperation> spareOperations,
            LinkContext context,
            HandshakeResult handshake) {
        this.node = node;
        this.regions = regions;
        this.mayBlock = mayBlock;
        this.spareSends = spareSends;
        this.handshake = handshake;
        settings = node.config().connection();
        laneSettings = node.config().lane();
        loop = context.loop();

        peer = handshake.peer();
        pool = node.pool();
        counters = context.counters();
        window = context.hello().window();
        scheduler = new ConnectionScheduler(loop);
        links = new ConnectionLinks(node, context, handshake, scheduler);
        link = links.link();
        remote = links.remoteMemory();
        control = new ControlFrameWriter(scheduler, link, pool, settings.maxGrants());
        writability = new Writability(scheduler::wake);
        confirmations = new Confirmations(counters);
        sendSlots = new SendSlotPool(control, scheduler, laneSettings.largeMessage());
        ranges = new ExposedRanges(remote);
        receiveSlots = new ReceiveSlotPool(control, ranges, pool, scheduler, laneSettings);

        pieces = new PieceWriter(link, scheduler, counters);
        operations = new RmaOperations(
                spareOperations,
                Math.min(settings.maxOperations(), peer.maxOperations()),
                pieces,
                remote,
                control,
                writability,
                scheduler,
                counters,
                settings.revokeTimeout());
    }

    ManagedConnection assemble(Handler given, Consumer<ManagedConnection> onEnd) {
        boolean isStream = given instanceof BufferingHandler;
        // A stream's reader may have to gather any amount before it can release some.
        RetainedBytes retained = RetainedBytes.limited(
                scheduler, receiveSlots, pool.budget(), laneSettings.maxRetained(), isStream ? Long.MAX_VALUE : window);
        RetainedBytes retainedReplies = RetainedBytes.exempt(scheduler, receiveSlots, pool.budget());
        Sending messages = sending(Frames.MESSAGE_LANE, Use.OUTGOING_MESSAGES);
        Sending replies = sending(Frames.REPLY_LANE, Use.OUTGOING_REPLIES);
        SendLane messagesOut = messages.lane;
        SendLane repliesOut = replies.lane;
        ReceiveLane messagesIn = receiving(Frames.MESSAGE_LANE, retained);
        ReceiveLane repliesIn = receiving(Frames.REPLY_LANE, retainedReplies);
        WriteThrough writeThrough = new WriteThrough(
                messagesOut,
                messages.window,
                link,
                writability,
                () -> Math.min(messages.writer.maxFrameBytes(), peer.maxMessageBytes()));

        Promises promises = new Promises(loop, settings.revokeTimeout(), mayBlock);
        WaitQueue senders = newWaitQueue();
        WaitQueue requesters = newWaitQueue();
        MessageSender sender =
                new MessageSender(messagesOut, messages.items, writability, scheduler, promises, pool, node.workers());
        Requester requester = new Requester(
                messagesOut,
                messages.items,
                confirmations,
                requesters,
                writability,
                scheduler,
                pool,
                peer.maxRequests());
        Responder responder = new Responder(
                repliesOut,
                replies.items,
                newWaitQueue(),
                scheduler,
                pool,
                mayBlock,
                settings.maxRequests(),
                peer.maxMessageBytes());
        FileReplies fileReplies = new FileReplies(
                responder,
                repliesOut,
                replies.items,
                scheduler,
                promises,
                pool.budget(),
                node.workers(),
                laneSettings.maxRetained());
        BooleanSupplier preparingReplies = () -> !fileReplies.isIdle() || responder.isPreparing();

        ReceiveQueue receiveQueue = Handler.blocking().equals(given) ? newReceiveQueue(messagesIn) : null;
        Handler handler = receiveQueue == null ? given : receiveQueue;
        HandlerDispatcher dispatcher = new HandlerDispatcher(
                handler,
                handler instanceof BufferingHandler buffer ? buffer : null,
                receiveQueue,
                retained,
                responder,
                fileReplies,
                scheduler,
                pool,
                counters,
                laneSettings,
                window);
        BlockingSender blocking = new BlockingSender(
                sender,
                messagesOut,
                messages.items,
                senders,
                loop,
                pool,
                mayBlock,
                () -> messagesIn.awaitsBudget() && !dispatcher.isWanted());

        RmaResponder rmaResponder =
                new RmaResponder(ranges, pieces, control, scheduler, counters, settings.maxOperations());
        RemoteGrants remoteGrants =
                new RemoteGrants(operations, sender, promises, control, scheduler, pool, settings.maxGrants());
        LocalGrants localGrants = new LocalGrants(
                regions,
                ranges,
                promises,
                control,
                scheduler,
                settings,
                handshake.greeting().maxGrants(),
                node.random().nextLong());

        DeliveryStatus status =
                new DeliveryStatus(messagesOut, repliesOut, messagesIn, repliesIn, dispatcher, counters);
        Heartbeat heartbeat = new Heartbeat(settings.idleTimeout(), status, control, scheduler, counters);
        Supplier<ProgressTimeout> timeouts =
                () -> new ProgressTimeout(settings.closeTimeout(), status, heartbeat, scheduler);
        MemoryWatch memoryWatch = new MemoryWatch(
                handshake.name(),
                window,
                messagesIn,
                retained,
                messages.items,
                () -> messagesIn.missingBytes() + repliesIn.missingBytes() + operations.missingFetchBytes(),
                () -> Math.max(repliesOut.liveBytes(), messagesOut.liveBytes() - blocking.lentBytes()),
                status,
                heartbeat,
                scheduler,
                pool);
        CloseReport report = new CloseReport(
                handshake.name(),
                isStream,
                confirmations,
                messagesOut,
                repliesOut,
                preparingReplies,
                loop,
                settings.closeTimeout());
        SyncMarkers syncs = new SyncMarkers(messagesOut, confirmations, status, report, timeouts, control, scheduler);
        SendGate gate = new SendGate(
                messagesOut, messages.items, writeThrough, requester, operations, senders, requesters, writability);
        Teardown teardown = new Teardown(loop);
        Lifecycle lifecycle = new Lifecycle(
                handshake.isClient(),
                links,
                messagesOut,
                repliesOut,
                messagesIn,
                repliesIn,
                operations,
                responder,
                preparingReplies,
                dispatcher,
                gate,
                status,
                report,
                timeouts.get(),
                teardown,
                control,
                scheduler);
        FrameRouter router = new FrameRouter(
                messagesOut,
                repliesOut,
                messagesIn,
                repliesIn,
                sendSlots,
                receiveSlots,
                ranges,
                new RmaFrameRouter(localGrants, remoteGrants, operations, rmaResponder),
                requester,
                responder,
                dispatcher,
                syncs,
                heartbeat,
                lifecycle,
                scheduler);

        CompletableFuture<FarwireException> closed = scheduler.newFuture();
        ToLongFunction<Metric> metrics = metric -> measure(metric, retained.bytes() + retainedReplies.bytes());
        StreamConnection connection = new FarwireConnection(
                handshake,
                links,
                loop,
                scheduler,
                sender,
                blocking,
                writeThrough,
                receiveQueue,
                dispatcher,
                requester,
                new BlockingRequester(requester, blocking, messagesOut, requesters, loop),
                responder,
                fileReplies,
                localGrants,
                remoteGrants,
                gate,
                syncs,
                lifecycle,
                report,
                closed,
                metrics);
        dispatcher.attach(connection);
        messagesIn.deliverTo(dispatcher, router::onMessageMarker);
        repliesIn.deliverTo(requester, router::onReplyMarker);
        scheduler.drive(new ConnectionPump(
                link,
                messagesIn,
                repliesIn,
                List.of(repliesOut::pump, messagesOut::pump, operations::pump, rmaResponder::pump),
                responder,
                fileReplies,
                receiveSlots,
                dispatcher,
                gate,
                lifecycle,
                control,
                scheduler));

        Runnable onBeat = () -> {
            // These reports were not worth a frame of their own.
            status.returnCredit();
            receiveSlots.onBeat();
            sendSlots.onBeat();
            long now = loop.nanoTime();
            long oldestSend = Math.max(messagesOut.oldestNanos(now), repliesOut.oldestNanos(now));
            long oldestCall = Math.max(requester.oldestNanos(now), operations.oldestNanos(now));
            counters.set(Metric.OLDEST_PENDING_NANOS, Math.max(oldestSend, oldestCall));
            memoryWatch.beat();
            links.onBeat();
        };
        Runnable opening = () -> {
            Runnable onPathChange = () -> {
                messagesOut.onPathChange();
                repliesOut.onPathChange();
            };
            links.open(router, onPathChange, heartbeat::onFrame);
            heartbeat.start(onBeat);
            Log.debug(() -> "Opened " + connection + ", passing over " + connection.fallbacks());
            Recorder.connected(connection);
        };
        ManagedConnection managed =
                new ManagedConnection(connection, opening, dispatcher, lifecycle, syncs, report, scheduler, metrics);
        teardown.plan(List.of(
                _ -> heartbeat.stop(),
                _ -> report.noteReplies(),
                lifecycle::sendReset,
                _ -> links.close(),
                _ -> teardown.await(link::whenReleased),
                _ -> responder.end(),
                fileReplies::end,
                messagesOut::end,
                repliesOut::end,
                operations::end,
                requester::end,
                remoteGrants::end,
                localGrants::end,
                _ -> messagesIn.end(),
                _ -> repliesIn.end(),
                _ -> receiveSlots.end(),
                _ -> control.clear(),
                report::record,
                cause -> syncs.end(cause, report.loss().unreported()),
                cause -> recordEnd(connection, cause),
                _ -> onEnd.accept(managed),
                dispatcher::closed,
                closed::complete));
        return managed;
    }

    private Sending sending(int lane, Use use) {
        SendWindow credit = new SendWindow(
                scheduler,
                counters,
                peer.window(),
                nanos -> Recorder.stalled(nanos, link.transport(), handshake.remoteAddress()));
        LaneWriter writer = new LaneWriter(lane, link, credit, scheduler);
        SendOperations items = new SendOperations(use, pool, spareSends, scheduler, window);
        BulkSender bulk = new BulkSender(
                writer,
                credit,
                remote,
                sendSlots,
                ranges,
                items::spareBlock,
                scheduler,
                counters,
                laneSettings.largeMessage());
        SendLane sendLane = new SendLane(
                writer,
                credit,
                bulk,
                items,
                confirmations,
                writability,
                scheduler,
                pool,
                counters,
                laneSettings.sendQueue(),
                peer.maxMessageBytes());
        return new Sending(sendLane, items, credit, writer);
    }

    private ReceiveLane receiving(int lane, RetainedBytes retained) {
        PayloadDelivery delivery = new PayloadDelivery(retained, receiveSlots, pool, scheduler, counters);
        return new ReceiveLane(
                lane, window, laneSettings, delivery, operations, control, scheduler, loop, pool, counters);
    }

    private WaitQueue newWaitQueue() {
        return new WaitQueue(loop, scheduler::wake);
    }

    private ReceiveQueue newReceiveQueue(ReceiveLane messagesIn) {
        return new ReceiveQueue(loop, () -> pool.budget().bound(window), new ReceiveQueue.Owner() {
            @Override
            public void onSpace() {
                scheduler.wake();
            }

            @Override
            public void onWanted() {
                if (messagesIn.awaitsBudget()) {
                    scheduler.wake();
                }
            }

            @Override
            public void crash(Throwable thrown) {
                scheduler.crash(thrown);
            }
        });
    }

    private long measure(Metric metric, long retainedBytes) {
        return switch (metric) {
            case CONNECTIONS -> scheduler.isOpen() ? 1 : 0;
            case RETAINED_BYTES -> retainedBytes;
            case LOOP_LAG_NANOS -> loop.lagNanos();
            default -> counters.get(metric);
        };
    }

    private static void recordEnd(Connection connection, FarwireException cause) {
        Log.debug(() -> "Closed " + connection + ": " + cause.getMessage());
        Recorder.closed(connection, cause);
    }
}
