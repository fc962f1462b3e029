package io.farwire.internal.connection;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Metric;
import io.farwire.internal.connection.mux.IncomingLanes;
import io.farwire.internal.connection.mux.LaneEnds;
import io.farwire.internal.connection.mux.LaneFactory;
import io.farwire.internal.connection.mux.LaneNames;
import io.farwire.internal.connection.mux.OutgoingLanes;
import io.farwire.internal.connection.mux.SyncAnswers;
import io.farwire.internal.connection.receive.HandlerDispatcher;
import io.farwire.internal.connection.receive.ReceiveQueue;
import io.farwire.internal.connection.rma.LocalGrants;
import io.farwire.internal.connection.rma.Regions;
import io.farwire.internal.connection.rma.RemoteGrants;
import io.farwire.internal.connection.rma.RmaFrameRouter;
import io.farwire.internal.connection.rma.RmaOperation;
import io.farwire.internal.connection.rma.RmaOperations;
import io.farwire.internal.connection.rma.RmaResponder;
import io.farwire.internal.connection.rma.RmaSubmitter;
import io.farwire.internal.connection.rpc.RequestClock;
import io.farwire.internal.delivery.RemoteMemory;
import io.farwire.internal.lane.Confirmations;
import io.farwire.internal.lane.LaneScheduler;
import io.farwire.internal.lane.RetainedBytes;
import io.farwire.internal.lane.SendOperation;
import io.farwire.internal.lane.bulk.ExposedRanges;
import io.farwire.internal.lane.bulk.OfferFetcher;
import io.farwire.internal.lane.bulk.ReceiveSlotPool;
import io.farwire.internal.lane.bulk.SendSlotPool;
import io.farwire.internal.lane.bulk.SharedBuffers;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.lane.flow.DirectCalls;
import io.farwire.internal.lane.flow.PieceWriter;
import io.farwire.internal.lane.flow.WaitingOperations;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.blocking.Promises;
import io.farwire.internal.runtime.concurrent.ObjectPool;
import io.farwire.internal.runtime.concurrent.Quota;
import io.farwire.internal.runtime.config.ConnectionSettings;
import io.farwire.internal.runtime.config.LaneSettings;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.runtime.stats.History;
import io.farwire.internal.runtime.stats.LatencySampler;
import io.farwire.internal.runtime.stats.Recorder;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.wire.Hello;
import io.farwire.spi.BufferingHandler;
import io.farwire.spi.StreamConnection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Builds the parts of one connection, from the link upwards, and says in which order they end. No part knows it. */
final class ConnectionAssembly {
    private final NodeContext node;
    private final Regions regions;
    private final BooleanSupplier mayBlock;
    private final ObjectPool<SendOperation> spareSends;
    private final LinkContext context;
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

    /** The receive window of the default lane, which is also this connection's share of the memory budget. */
    private final int window;

    private final ConnectionScheduler scheduler;
    private final DirectCalls direct;
    private final ControlFrameWriter control;

    private final Confirmations confirmations;
    private final SendSlotPool sendSlots;
    private final ReceiveSlotPool receiveSlots;
    private final ExposedRanges ranges;
    private final PieceWriter pieces;
    private final RmaOperations operations;
    private final RmaSubmitter submitter;
    private final SharedBuffers sharedBuffers;
    private final OfferFetcher fetcher;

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
        this.context = context;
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
        direct = new DirectCalls(loop, scheduler, link.directInput());
        control = new ControlFrameWriter(scheduler, link, pool, settings.maxGrants());

        confirmations = new Confirmations(counters);
        sendSlots = new SendSlotPool(control, scheduler, laneSettings.largeMessage());
        ranges = new ExposedRanges(remote);
        receiveSlots = new ReceiveSlotPool(control, ranges, pool, scheduler, laneSettings);

        pieces = new PieceWriter(link, scheduler, counters);
        Quota rmaQuota = new Quota(Math.min(settings.maxOperations(), peer.maxOperations()));
        WaitingOperations rmaFutures = new WaitingOperations(scheduler, pool.budget());
        operations =
                new RmaOperations(spareOperations, rmaQuota, pieces, remote, control, rmaFutures, scheduler, counters);
        submitter = new RmaSubmitter(
                operations,
                rmaQuota,
                rmaFutures,
                new Writability(scheduler::wake),
                scheduler,
                settings.revokeTimeout());
        sharedBuffers = new SharedBuffers(link.bufferAreas(), pool);
        fetcher = new OfferFetcher(link.bufferAreas(), operations, pool.budget(), scheduler, counters);
    }

    ManagedConnection assemble(Handler given, History history, Consumer<ManagedConnection> onEnd) {
        boolean isStream = given instanceof BufferingHandler;
        Promises promises = new Promises(loop, settings.revokeTimeout(), mayBlock);
        RetainedBytes retainedReplies = RetainedBytes.exempt(scheduler, receiveSlots, pool.budget());
        LatencySampler latency = new LatencySampler(loop.clock());
        RequestClock clock = new RequestClock(control, loop.clock(), loop.stalls, latency);
        LaneScheduler turns = new LaneScheduler(scheduler);
        LaneNames names = new LaneNames();
        IncomingLanes incoming = new IncomingLanes(names, turns, scheduler, !isStream);

        ReceiveQueue receiveQueue = Handler.blocking().equals(given) ? newReceiveQueue(incoming) : null;
        Handler handler = receiveQueue == null ? given : receiveQueue;
        HandlerDispatcher dispatcher = new HandlerDispatcher(
                handler,
                handler instanceof BufferingHandler buffer ? buffer : null,
                receiveQueue,
                scheduler,
                pool,
                counters,
                laneSettings);

        SyncAnswers answers = new SyncAnswers(receiveSlots, incoming, dispatcher, control);
        LaneFactory lanes = new LaneFactory(
                node,
                loop,
                peer,
                newLaneEnds(),
                names,
                dispatcher,
                retainedReplies,
                clock,
                promises,
                control,
                scheduler,
                direct,
                answers,
                mayBlock,
                () -> incoming.awaitBudget() && !dispatcher.isWanted(),
                isStream);
        OutgoingLanes outgoing = new OutgoingLanes(lanes, turns, scheduler);

        RmaResponder rmaResponder =
                new RmaResponder(ranges, pieces, control, scheduler, counters, settings.maxOperations());
        RemoteGrants remoteGrants = new RemoteGrants(
                submitter,
                outgoing.defaultLane().sender(),
                outgoing.defaultLane().async(),
                promises,
                control,
                scheduler,
                pool,
                settings.maxGrants());
        LocalGrants localGrants = new LocalGrants(
                regions,
                ranges,
                promises,
                control,
                scheduler,
                settings,
                handshake.greeting().maxGrants(),
                node.random().nextLong());

        DeliveryStatus status = new DeliveryStatus(outgoing, incoming, dispatcher, counters);
        Heartbeat heartbeat = new Heartbeat(
                settings.idleTimeout(), handshake.isClient(), status, clock, control, scheduler, counters);
        Supplier<ProgressTimeout> timeouts =
                () -> new ProgressTimeout(settings.closeTimeout(), status, heartbeat, scheduler);
        MemoryWatch memoryWatch = new MemoryWatch(
                handshake.name(), window, outgoing, incoming, operations, status, heartbeat, scheduler, pool);
        CloseReport report = new CloseReport(
                handshake.name(), isStream, confirmations, outgoing, incoming, loop, settings.closeTimeout());
        SyncMarkers syncs = new SyncMarkers(outgoing, confirmations, report, timeouts, scheduler);
        Teardown teardown = new Teardown(loop);
        Lifecycle lifecycle = new Lifecycle(
                handshake.isClient(),
                links,
                outgoing,
                incoming,
                operations,
                fetcher,
                dispatcher,
                answers,
                report,
                timeouts.get(),
                teardown,
                control,
                scheduler);
        incoming.start(lanes, answers, lifecycle::beginClosing);
        outgoing.adopt();
        FrameRouter router = new FrameRouter(
                outgoing,
                incoming,
                clock,
                sendSlots,
                receiveSlots,
                ranges,
                new RmaFrameRouter(localGrants, remoteGrants, operations, rmaResponder),
                dispatcher,
                syncs,
                heartbeat,
                lifecycle,
                control,
                scheduler);

        CompletableFuture<FarwireException> closed = scheduler.newFuture();
        ConnectionGauges gauges = new ConnectionGauges(
                loop, scheduler, links, outgoing, incoming, retainedReplies, heartbeat, counters, latency.counts());
        StreamConnection connection = new FarwireConnection(
                handshake,
                links,
                loop,
                scheduler,
                outgoing,
                incoming,
                receiveQueue,
                dispatcher,
                localGrants,
                remoteGrants,
                sharedBuffers,
                syncs,
                lifecycle,
                report,
                closed,
                gauges);
        dispatcher.attach(connection);
        scheduler.drive(new ConnectionPump(
                link,
                outgoing,
                incoming,
                List.of(turns::pump, operations::pump, rmaResponder::pump, fetcher::pump),
                submitter,
                remoteGrants,
                receiveSlots,
                dispatcher,
                lifecycle,
                control,
                scheduler));

        BooleanSupplier onBeat = () -> {
            incoming.onBeat();
            outgoing.onBeat();
            // These reports were not worth a frame of their own.
            status.returnCredit();
            receiveSlots.onBeat();
            sendSlots.onBeat();
            fetcher.onBeat();
            long now = loop.nanoTime();
            long inLanes = Math.max(outgoing.oldestNanos(now), incoming.oldestNanos(now));
            long oldest = Math.max(inLanes, operations.oldestNanos(now));
            counters.set(Metric.OLDEST_PENDING_NANOS, oldest);
            boolean isWatched = memoryWatch.beat();
            boolean areaIsSettled = sharedBuffers.onBeat();
            return links.onBeat() && areaIsSettled && oldest == 0 && !isWatched && !sendSlots.hasArena();
        };
        Runnable opening = () -> {
            Runnable onPathChange = () -> {
                outgoing.onPathChange();
                incoming.onPathChange();
            };
            links.open(
                    router,
                    onPathChange,
                    heartbeat::onHeard,
                    (path, failure) -> history.pathChanged(connection, path, failure));
            heartbeat.start(onBeat);
            Log.debug(() -> "Opened " + connection + ", passing over " + connection.fallbacks());
            Recorder.connected(connection);
            history.opened(connection);
        };
        ManagedConnection managed =
                new ManagedConnection(connection, opening, dispatcher, lifecycle, syncs, report, scheduler, gauges);
        teardown.plan(List.of(
                _ -> heartbeat.stop(),
                _ -> report.noteReplies(),
                lifecycle::sendReset,
                _ -> links.close(),
                _ -> teardown.await(link::whenReleased),
                incoming::endReplies,
                outgoing::endSends,
                operations::end,
                outgoing::endRequests,
                remoteGrants::end,
                localGrants::end,
                _ -> incoming.endMessages(),
                _ -> fetcher.end(),
                _ -> sharedBuffers.end(),
                _ -> receiveSlots.end(),
                _ -> control.clear(),
                report::record,
                cause -> syncs.end(cause, report.loss().unreported()),
                cause -> recordEnd(connection, cause),
                cause -> history.closed(connection, cause),
                _ -> onEnd.accept(managed),
                dispatcher::closed,
                closed::complete));
        return managed;
    }

    private LaneEnds newLaneEnds() {
        return new LaneEnds(
                context,
                peer,
                laneSettings,
                link,
                remote,
                fetcher,
                sendSlots,
                receiveSlots,
                ranges,
                sharedBuffers,
                confirmations,
                control,
                scheduler,
                pool,
                spareSends,
                nanos -> Recorder.stalled(nanos, link.transport(), handshake.remoteAddress()));
    }

    private ReceiveQueue newReceiveQueue(IncomingLanes incoming) {
        return new ReceiveQueue(loop, direct, () -> pool.budget().bound(window), new ReceiveQueue.Owner() {
            @Override
            public void onSpace() {
                scheduler.wake();
            }

            @Override
            public void onWanted() {
                if (incoming.awaitBudget()) {
                    scheduler.wake();
                }
            }

            @Override
            public void crash(Throwable thrown) {
                scheduler.crash(thrown);
            }
        });
    }

    private static void recordEnd(Connection connection, FarwireException cause) {
        Log.debug(() -> "Closed " + connection + ": " + cause.getMessage());
        Recorder.closed(connection, cause);
    }
}
