package io.farwire.internal.connection.mux;

import io.farwire.FarwireException;
import io.farwire.Lane;
import io.farwire.Priority;
import io.farwire.internal.lane.LaneScheduler;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.config.parse.UserText;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.wire.Frames;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.LongBinaryOperator;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** The lanes that this end has opened. Any thread may open one, and the loop takes it up at its next pump. */
public final class OutgoingLanes {
    private final LaneFactory factory;
    private final LaneScheduler turns;
    private final ConnectionScheduler scheduler;
    private final OutgoingLane first;

    /** By number. Replaced whole, under this object's lock. */
    private volatile OutgoingLane[] opened;

    /** Those of them that the loop has taken up. */
    private OutgoingLane[] lanes = {};

    private boolean accepting = true;
    private boolean peerIsLeaving;
    private int undrained;

    public OutgoingLanes(LaneFactory factory, LaneScheduler turns, ConnectionScheduler scheduler) {
        this.factory = factory;
        this.turns = turns;
        this.scheduler = scheduler;
        first = factory.outgoing(0, LaneNames.DEFAULT, Priority.NORMAL);
        opened = new OutgoingLane[] {first};
    }

    /** Any thread. */
    public OutgoingLane defaultLane() {
        return first;
    }

    /** Any thread. */
    public List<OutgoingLane> list() {
        return List.of(opened);
    }

    /**
     * Finds or opens a lane. Any thread.
     *
     * @param priority null for any
     */
    public Lane named(String name, @Nullable Priority priority) {
        OutgoingLane known = find(name);
        OutgoingLane lane = known != null ? known : open(name, Objects.requireNonNullElse(priority, Priority.NORMAL));
        if (priority != null) {
            checkPriority(name, lane.priority(), priority);
        }
        return lane.api();
    }

    private @Nullable OutgoingLane find(String name) {
        for (OutgoingLane lane : opened) {
            if (name.equals(lane.api().name())) {
                return lane;
            }
        }
        return null;
    }

    public static void checkPriority(String name, Priority first, Priority wanted) {
        if (first != wanted) {
            throw new IllegalArgumentException(
                    "The lane \"%s\" is open with the priority %s, which cannot change. Use another name for %s."
                            .formatted(name, first, wanted));
        }
    }

    public static IllegalStateException tooMany() {
        return new IllegalStateException("There are " + Frames.MOST_LANES
                + " lanes already, which is all that a connection can have. Let several uses share one.");
    }

    /** Throws unless a lane can have this name. */
    public static void checkName(String name) {
        if (!LaneNames.isValid(name)) {
            throw new IllegalArgumentException(
                    "A lane's name has up to 64 printable ASCII characters, unlike " + UserText.quote(name) + ".");
        }
    }

    private synchronized OutgoingLane open(String name, Priority priority) {
        OutgoingLane raced = find(name);
        if (raced != null) {
            return raced;
        }
        checkName(name);
        int number = opened.length;
        if (number == Frames.MOST_LANES) {
            throw tooMany();
        }
        OutgoingLane lane = factory.outgoing(number, name, priority);
        if (!accepting) {
            // The peer never hears of it.
            lane.stopAccepting();
            return lane;
        }
        if (peerIsLeaving) {
            lane.requester().refuseRequests();
        }
        OutgoingLane[] more = Arrays.copyOf(opened, number + 1);
        more[number] = lane;
        lane.messages().open(LaneNames.PRIORITIES.indexOf(priority), name);
        opened = more;
        scheduler.wake();
        return lane;
    }

    /** Takes up the lanes that have been opened since the last call. */
    public void adopt() {
        OutgoingLane[] all = opened;
        if (all.length == lanes.length) {
            return;
        }
        int known = lanes.length;
        lanes = all;
        for (int number = known; number < all.length; number++) {
            OutgoingLane lane = all[number];
            lane.messages().onPathChange();
            turns.add(lane.messages(), lane.priority());
            if (peerIsLeaving) {
                lane.requester().onGoingAway(0);
            }
        }
    }

    /** The lane that a peer's frame names. */
    public OutgoingLane at(int number) {
        Protocol.check(number < lanes.length, "a frame in a lane that does not exist");
        return lanes[number];
    }

    public void onPathChange() {
        for (OutgoingLane lane : lanes) {
            lane.messages().onPathChange();
        }
    }

    /** As {@link ReceiveLane#pump()}, for all the replies. */
    public boolean deliverReplies() {
        boolean more = false;
        for (OutgoingLane lane : lanes) {
            more |= lane.replies().pump();
        }
        return more;
    }

    /** Serves whoever waits for room, and returns whether {@code onWritable} is due. */
    public boolean announceSpace() {
        boolean due = false;
        for (OutgoingLane lane : lanes) {
            due |= lane.announceSpace();
        }
        return due;
    }

    /** The peer is shutting down, and closes once it has answered everything ahead of the markers that this sends. */
    public void onGoingAway() {
        Protocol.check(!peerIsLeaving, "a second notice that it is going away");
        synchronized (this) {
            // Each lane is either counted in the marker, or takes no request.
            adopt();
            peerIsLeaving = true;
        }
        int named = lanes.length - 1;
        for (OutgoingLane lane : lanes) {
            lane.requester().onGoingAway(named);
        }
    }

    /** Refuses new messages, requests and lanes. It allocates nothing. Any thread. */
    public synchronized void stopAccepting() {
        accepting = false;
        for (OutgoingLane lane : opened) {
            lane.stopAccepting();
        }
    }

    /** Puts a marker behind all that was accepted, in each lane. They have stopped accepting. */
    public void drain() {
        adopt();
        undrained = lanes.length;
        for (OutgoingLane lane : lanes) {
            lane.drain();
        }
    }

    /** Returns whether that was the last lane to be drained. */
    public boolean onDrained(int number) {
        at(number).onDrained();
        return --undrained == 0;
    }

    /** Puts {@code END} behind all that was accepted, in each lane. They have stopped accepting. */
    public void close() {
        adopt();
        for (OutgoingLane lane : lanes) {
            lane.close(lanes.length - 1);
        }
    }

    /** Whether they have been closed, and everything has left. */
    public boolean areDone() {
        return all(OutgoingLane::isDone);
    }

    public boolean haveAllReplies() {
        return all(lane -> lane.replies().hasEnded());
    }

    /** Whether the peer has reported taking everything. */
    public boolean areAllTaken() {
        return all(lane -> lane.messages().isAllTaken());
    }

    /** Whether the loop has yet to see something that another thread sent. Any thread. */
    public boolean haveHandedOver() {
        return !all(lane -> !lane.messages().hasHandedOver() && !lane.async().hasWaiting());
    }

    /** Whether the connection ended while a message waited for room. */
    public boolean haveFailedWaitingMessage() {
        return !all(lane -> !lane.hasFailedWaitingMessage());
    }

    public boolean awaitBudget() {
        return !all(lane -> !lane.awaitsBudget());
    }

    /** As {@link SendLane#progress()}. */
    public long sendProgress() {
        return fold(lane -> lane.messages().progress(), Long::sum);
    }

    /** As {@link ReceiveLane#progress()}. */
    public long receiveProgress() {
        return fold(lane -> lane.replies().progress(), Long::sum);
    }

    /** As {@link ReceiveLane#missingBytes()}. */
    public long missingBytes() {
        return fold(lane -> lane.replies().missingBytes(), Long::sum);
    }

    /** The memory that the fullest lane holds until the peer takes its payloads. */
    public long mostHeldBytes() {
        return fold(OutgoingLane::heldBytes, Math::max);
    }

    public long oldestNanos(long now) {
        long oldest = 0;
        for (OutgoingLane lane : lanes) {
            oldest = Math.max(
                    oldest,
                    Math.max(lane.messages().oldestNanos(now), lane.requester().oldestNanos(now)));
        }
        return oldest;
    }

    public void returnCredit() {
        for (OutgoingLane lane : lanes) {
            lane.replies().returnCredit();
        }
    }

    public void onBeat() {
        for (OutgoingLane lane : lanes) {
            lane.messages().onBeat();
            lane.replies().window().onBeat();
        }
    }

    private boolean all(Predicate<OutgoingLane> holds) {
        for (OutgoingLane lane : opened) {
            if (!holds.test(lane)) {
                return false;
            }
        }
        return true;
    }

    private long fold(ToLongFunction<OutgoingLane> measure, LongBinaryOperator combine) {
        long result = 0;
        for (OutgoingLane lane : lanes) {
            result = combine.applyAsLong(result, measure.applyAsLong(lane));
        }
        return result;
    }

    /** Fails what has not been sent. The link is closed, and they have stopped accepting. */
    public void endSends(FarwireException cause) {
        for (OutgoingLane lane : opened) {
            lane.messages().end(cause);
        }
    }

    /** Fails the requests, and frees the replies that were never delivered. */
    public void endRequests(FarwireException cause) {
        for (OutgoingLane lane : opened) {
            lane.requester().end(cause);
            lane.replies().end();
        }
    }
}
