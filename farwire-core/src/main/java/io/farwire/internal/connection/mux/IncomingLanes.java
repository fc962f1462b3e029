package io.farwire.internal.connection.mux;

import io.farwire.FarwireException;
import io.farwire.Priority;
import io.farwire.internal.connection.rpc.OwedRequests;
import io.farwire.internal.lane.LaneScheduler;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongBinaryOperator;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;

/** The lanes that the peer has opened. Each is made when a frame first names it. */
public final class IncomingLanes {
    private static final int UNKNOWN = Integer.MAX_VALUE;

    private final LaneNames names;
    private final LaneScheduler turns;
    private final ConnectionScheduler scheduler;
    private final boolean allowsNamed;

    @SuppressWarnings("NullAway.Init") // By start, before the first frame.
    private LaneFactory factory;

    @SuppressWarnings("NullAway.Init")
    private Runnable onPeerClosing;

    @SuppressWarnings("NullAway.Init")
    private SyncAnswers syncs;

    /** By number. Replaced whole. */
    private volatile IncomingLane[] lanes = {};

    /** How many named lanes the peer had when it closed, and when it heard that this end is going away. */
    private int namedAtEnd = UNKNOWN;

    private int namedAtLastRequest = UNKNOWN;

    /** @param allowsNamed false for a byte stream, which has one order */
    public IncomingLanes(LaneNames names, LaneScheduler turns, ConnectionScheduler scheduler, boolean allowsNamed) {
        this.names = names;
        this.turns = turns;
        this.scheduler = scheduler;
        this.allowsNamed = allowsNamed;
    }

    /**
     * Makes the default lane.
     *
     * @param onEnded runs when the last item of the last lane has been taken
     */
    public void start(LaneFactory lanesFactory, SyncAnswers answers, Runnable onEnded) {
        factory = lanesFactory;
        syncs = answers;
        onPeerClosing = onEnded;
        open(add(), LaneNames.DEFAULT, Priority.NORMAL);
    }

    /** Any thread. */
    public IncomingLane defaultLane() {
        return lanes[0];
    }

    /** Any thread. */
    public List<IncomingLane> list() {
        return List.of(lanes);
    }

    /** The lane of a request. An id that never was one's gets a lane that does not know it either. Any thread. */
    public IncomingLane owing(long requestId) {
        IncomingLane[] all = lanes;
        int number = OwedRequests.laneNumber(requestId);
        return all[number < all.length ? number : 0];
    }

    /** The lane that a peer's frame names. The peer numbers them in order, so those below it exist too. */
    public IncomingLane at(int number) {
        while (number >= lanes.length) {
            Protocol.check(allowsNamed && number <= namedAtEnd, "a frame in a lane that does not exist");
            add();
        }
        return lanes[number];
    }

    private IncomingLane add() {
        int number = lanes.length;
        IncomingLane lane = factory.incoming(number);
        lane.messages().deliverTo(lane.sink(), (kind, id, rest) -> onMarker(number, kind, id, rest));
        lane.replies().onPathChange();
        IncomingLane[] more = Arrays.copyOf(lanes, number + 1);
        more[number] = lane;
        lanes = more;
        return lane;
    }

    private void open(IncomingLane lane, String name, Priority priority) {
        Protocol.check(names.addOfPeer(name), "two lanes of one name");
        lane.sink().open(names.pauseOf(name));
        lane.messages().name(name);
        turns.add(lane.replies(), priority);
    }

    private void onMarker(int number, int kind, long id, Fields rest) {
        IncomingLane lane = lanes[number];
        Protocol.check(lane.sink().isOpen() != (kind == Frames.OPEN), "a lane that does not start with its one name");
        switch (kind) {
            case Frames.OPEN -> {
                String name = rest.text();
                Protocol.check(
                        LaneNames.isValid(name) && id >= 0 && id < LaneNames.PRIORITIES.size(),
                        "a lane with a name or a priority that none may have");
                open(lane, name, LaneNames.PRIORITIES.get((int) id));
            }
            case Frames.SYNC -> syncs.answer(lane.messages(), id);
            case Frames.LAST_REQUEST -> {
                namedAtLastRequest = number == 0 ? checkedCount(id) : namedAtLastRequest;
                lane.responder().onLastRequest();
            }
            case Frames.END -> {
                namedAtEnd = number == 0 ? checkedCount(id) : namedAtEnd;
                if (haveEnded()) {
                    onPeerClosing.run();
                }
            }
            default -> throw new ProtocolViolation("a marker of the unknown kind " + kind);
        }
    }

    private static int checkedCount(long named) {
        Protocol.check(named >= 0 && named < Frames.MOST_LANES, "more lanes than there can be");
        return (int) named;
    }

    public void onCancel(int number, long wireId) {
        at(number).sink().onCancel(wireId);
    }

    public void onPathChange() {
        for (IncomingLane lane : lanes) {
            lane.replies().onPathChange();
        }
    }

    /** As {@link ReceiveLane#pump()}, for all of them. */
    public boolean deliver() {
        boolean more = false;
        for (IncomingLane lane : lanes) {
            more |= lane.deliver();
        }
        return more;
    }

    /** For after the replies have had their turn on the link. */
    public void prepareReplies() {
        for (IncomingLane lane : lanes) {
            if (lane.prepareReplies()) {
                scheduler.pumpSoon();
            }
        }
    }

    /** Whether the peer has heard that this end is going away, and has had its replies. A lane that it opened later has no requests. */
    public boolean haveAnsweredLastRequest() {
        return namedAtLastRequest < lanes.length
                && Arrays.stream(lanes, 0, namedAtLastRequest + 1)
                        .allMatch(lane -> lane.responder().hasAnsweredLastRequest());
    }

    /** Whether the peer's last item has been taken, in every lane. */
    public boolean haveEnded() {
        return namedAtEnd < lanes.length && !any(lane -> !lane.messages().hasEnded());
    }

    /**
     * Takes the next steps of a close.
     *
     * @param closedHere whether this end's application asked for it
     */
    public void advanceClose(boolean closedHere) {
        boolean ended = haveEnded();
        for (IncomingLane lane : lanes) {
            if (closedHere) {
                lane.discardIfStopped();
            }
            if (ended) {
                lane.closeReplies();
            }
        }
    }

    /** Whether the replies have been closed, and all have left. */
    public boolean areDone() {
        return !any(lane -> lane.replies().isAccepting() || !lane.replies().isIdle());
    }

    /** Whether the peer has yet to take a reply that the application has given. */
    public boolean haveUnconfirmedReplies() {
        return any(lane -> lane.isPreparingReplies()
                || !lane.replies().isIdle()
                || !lane.replies().isAllTaken());
    }

    /** Whether such a reply has yet to leave. Any thread. */
    public boolean haveUnsentReplies() {
        return any(lane -> lane.isPreparingReplies() || lane.replies().queuedBytes() > 0);
    }

    /** As {@link ReceiveLane#awaitsBudget()}. Any thread. */
    public boolean awaitBudget() {
        return any(lane -> lane.messages().awaitsBudget());
    }

    /** Whether delivery waits for the application to close messages. */
    public boolean awaitRelease() {
        return any(lane -> lane.messages().isBehind() && lane.retained().isOverLimit());
    }

    public boolean areBehind() {
        return any(lane -> lane.messages().isBehind());
    }

    /** Any thread. */
    public long retainedBytes() {
        return fold(lane -> lane.retained().bytes(), Long::sum);
    }

    /** As {@link SendLane#progress()}. */
    public long sendProgress() {
        return fold(lane -> lane.replies().progress(), Long::sum);
    }

    /** As {@link ReceiveLane#progress()}. */
    public long receiveProgress() {
        return fold(lane -> lane.messages().progress(), Long::sum);
    }

    /** As {@link ReceiveLane#missingBytes()}. */
    public long missingBytes() {
        return fold(lane -> lane.messages().missingBytes(), Long::sum);
    }

    /** The memory that the fullest lane holds until the peer takes its replies. */
    public long mostHeldBytes() {
        return fold(lane -> lane.replies().liveBytes(), Math::max);
    }

    public long oldestNanos(long now) {
        long oldest = 0;
        for (IncomingLane lane : lanes) {
            oldest = Math.max(oldest, lane.replies().oldestNanos(now));
        }
        return oldest;
    }

    public Undelivered discarded() {
        Undelivered all = Undelivered.NOTHING;
        for (IncomingLane lane : lanes) {
            all = all.plus(lane.messages().discarded());
        }
        return all;
    }

    public void returnCredit() {
        for (IncomingLane lane : lanes) {
            lane.messages().returnCredit();
        }
    }

    public void onBeat() {
        for (IncomingLane lane : lanes) {
            lane.messages().window().onBeat();
            lane.replies().onBeat();
        }
    }

    private boolean any(Predicate<IncomingLane> holds) {
        for (IncomingLane lane : lanes) {
            if (holds.test(lane)) {
                return true;
            }
        }
        return false;
    }

    private long fold(ToLongFunction<IncomingLane> measure, LongBinaryOperator combine) {
        long result = 0;
        for (IncomingLane lane : lanes) {
            result = combine.applyAsLong(result, measure.applyAsLong(lane));
        }
        return result;
    }

    /** Refuses later replies. It allocates nothing. */
    public void stopReplies() {
        for (IncomingLane lane : lanes) {
            lane.replies().stopAccepting();
        }
    }

    /** Fails the replies that are left. The link is closed. */
    public void endReplies(FarwireException cause) {
        for (IncomingLane lane : lanes) {
            lane.end(cause);
        }
    }

    /** Frees what was never delivered. */
    public void endMessages() {
        for (IncomingLane lane : lanes) {
            lane.messages().end();
        }
    }
}
