package io.farwire.internal.connection.mux;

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
import io.farwire.internal.lane.bulk.OfferFetcher;
import io.farwire.internal.lane.bulk.ReceiveSlotPool;
import io.farwire.internal.lane.bulk.SendSlotPool;
import io.farwire.internal.lane.bulk.SharedBuffers;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.lane.flow.LaneWriter;
import io.farwire.internal.lane.flow.ReceiveWindow;
import io.farwire.internal.lane.flow.SendWindow;
import io.farwire.internal.lane.flow.WaitingOperations;
import io.farwire.internal.lane.flow.Writability;
import io.farwire.internal.runtime.concurrent.ObjectPool;
import io.farwire.internal.runtime.config.LaneSettings;
import io.farwire.internal.runtime.memory.MemoryBudget.Use;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Hello;
import java.util.function.LongConsumer;

/** Makes the sending and the receiving ends of one connection's lanes, which share its link, its slots and its counts. Any thread may use it. */
public final class LaneEnds {
    /** A sending end, and those of its parts that others use. */
    record Sending(
            SendLane lane,
            SendOperations items,
            WaitingOperations waiting,
            Confirmations.Tally tally,
            Writability writability,
            WriteThrough writeThrough) {}

    private static final int LEAST_WINDOW = 8 * 1024;

    private final LinkContext context;
    private final Hello peer;
    private final LaneSettings settings;
    private final Link link;
    private final RemoteMemory remote;
    private final OfferFetcher fetcher;
    private final SendSlotPool sendSlots;
    private final ReceiveSlotPool receiveSlots;
    private final ExposedRanges ranges;
    private final SharedBuffers shared;
    private final Confirmations confirmations;
    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;
    private final MemoryPool pool;
    private final ObjectPool<SendOperation> spares;
    private final LongConsumer onStall;

    /** @param onStall told how many nanoseconds each wait for credit lasted */
    public LaneEnds(
            LinkContext context,
            Hello peer,
            LaneSettings settings,
            Link link,
            RemoteMemory remote,
            OfferFetcher fetcher,
            SendSlotPool sendSlots,
            ReceiveSlotPool receiveSlots,
            ExposedRanges ranges,
            SharedBuffers shared,
            Confirmations confirmations,
            ControlFrameWriter control,
            ConnectionScheduler scheduler,
            MemoryPool pool,
            ObjectPool<SendOperation> spares,
            LongConsumer onStall) {
        this.context = context;
        this.peer = peer;
        this.settings = settings;
        this.link = link;
        this.remote = remote;
        this.fetcher = fetcher;
        this.sendSlots = sendSlots;
        this.receiveSlots = receiveSlots;
        this.ranges = ranges;
        this.shared = shared;
        this.confirmations = confirmations;
        this.control = control;
        this.scheduler = scheduler;
        this.pool = pool;
        this.spares = spares;
        this.onStall = onStall;
    }

    /** The n-th named lane gets 1/n of a limit. So all that a peer can open take only a few times the limit. */
    static int share(int limit, int number, int least) {
        return Math.max(Math.min(limit, least), limit / Math.max(1, number));
    }

    /** The receive window that this end's lanes with that number start with. */
    int window(int number) {
        return share(context.hello().window(), number, LEAST_WINDOW);
    }

    Sending sending(int number, Use use) {
        int lane = use == Use.OUTGOING_REPLIES ? Frames.replyLane(number) : Frames.messageLane(number);
        Counters counters = context.counters();
        SendWindow credit = new SendWindow(scheduler, counters, share(peer.window(), number, LEAST_WINDOW), onStall);
        LaneWriter writer = new LaneWriter(lane, link, credit, scheduler);
        SendOperations items = new SendOperations(use, pool, spares, scheduler, window(number));
        BulkSender bulk = new BulkSender(
                writer,
                credit,
                remote,
                sendSlots,
                ranges,
                shared,
                items::spareBlock,
                scheduler,
                counters,
                settings.largeMessage());
        WaitingOperations waiting = new WaitingOperations(scheduler, pool.budget());
        Confirmations.Tally tally = confirmations.newTally();
        Writability writability = new Writability(scheduler::wake);
        SendLane sendLane = new SendLane(
                writer,
                credit,
                bulk,
                items,
                tally,
                waiting,
                writability,
                scheduler,
                pool,
                counters,
                settings.sendQueue(),
                peer.maxMessageBytes());
        WriteThrough writeThrough = new WriteThrough(
                sendLane, credit, link, writability, () -> Math.min(writer.maxFrameBytes(), peer.maxMessageBytes()));
        return new Sending(sendLane, items, waiting, tally, writability, writeThrough);
    }

    ReceiveLane receiving(int lane, RetainedBytes retained) {
        PayloadDelivery delivery = new PayloadDelivery(retained, receiveSlots, pool, scheduler, context.counters());
        int least = window(lane / 2);
        int most = Math.max(least, share(settings.receiveWindow(), lane / 2, LEAST_WINDOW));
        ReceiveWindow window = new ReceiveWindow(lane, least, most, control, pool.budget());
        return new ReceiveLane(
                lane,
                window,
                settings,
                delivery,
                fetcher,
                control,
                scheduler,
                context.loop(),
                pool,
                context.counters());
    }

    /** @param isStream whether its reader may have to gather any amount before it can release some */
    RetainedBytes retention(int number, boolean isStream) {
        return RetainedBytes.limited(
                scheduler,
                receiveSlots,
                pool.budget(),
                settings.maxRetained(),
                isStream ? Long.MAX_VALUE : window(number));
    }
}
