package io.farwire.sim.campaign;

import static io.farwire.sim.campaign.Application.when;

import io.farwire.Buffer;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Lane;
import io.farwire.Message;
import io.farwire.Priority;
import io.farwire.ReplyHandler;
import io.farwire.SendResult;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** A party's messages and requests, in every form that the API has, and the book of those accepted. */
final class Sending {
    private static final List<String> NAMES = List.of("", "LOW", "HIGH", "NORMAL");
    private static final Duration AMPLE = Duration.ofDays(1);

    /** Enough to tell a request from the one after it, if the peer drops it. */
    private static final int DISTINCT_BYTES = 16;

    private final Application application;
    private final Run run;
    private final InvariantChecker invariants;
    private final Choices draw;
    private final Map<String, ArrayDeque<SentMessage>> underWay = new TreeMap<>();
    private final int namedLanes;
    private final int futureOdds;
    private final int favouriteSize;

    Sending(Application application) {
        this.application = application;
        run = application.run;
        invariants = run.invariants;
        draw = run.draw;
        favouriteSize = draw.below(8);
        namedLanes = draw.oneIn(2) ? 0 : draw.between(1, 3);
        futureOdds = draw.spread(1, 30);
    }

    /** Sizes gather around the borders between the paths. */
    MemorySegment drawBody() {
        Config own = application.simNode.config;
        int packet = Math.min(
                own.get(AllSettings.RDMA_BUFFER_SIZE),
                application.partner.simNode.config.get(AllSettings.RDMA_BUFFER_SIZE));
        int large = Math.min(
                own.get(AllSettings.LARGE_MESSAGE), application.partner.simNode.config.get(AllSettings.LARGE_MESSAGE));
        int length = switch (draw.oneIn(2) ? favouriteSize : draw.below(8)) {
            case 0, 1 -> draw.spread(0, 200);
            case 2 -> draw.below(packet);
            case 3 -> packet - draw.below(40);
            case 4, 5 -> draw.between(Math.min(packet, large), large);
            case 6 -> large + draw.between(-1, 1);
            default -> draw.between(large, draw.oneIn(200) ? PayloadBytes.MAX_BYTES : 3 * large);
        };
        return PayloadBytes.draw(draw, length);
    }

    Buffer bufferOf(MemorySegment body) {
        Buffer buffer = application.simNode.buffer(body.byteSize());
        buffer.segment().copyFrom(body);
        return buffer;
    }

    static Priority priorityOf(String lane) {
        return lane.isEmpty() ? Priority.NORMAL : Priority.valueOf(lane);
    }

    /** One of the lanes that this end uses. Null if there was no memory to open it. */
    Lane drawLane() {
        int number = draw.below(namedLanes + 1);
        return number == 0
                ? application.connection
                : application.orIfOutOfMemory(
                        () -> application.connection.lane(NAMES.get(number), priorityOf(NAMES.get(number))), null);
    }

    void act() {
        if (draw.oneIn(futureOdds)) {
            application.whereNothingWaits(() -> act(true));
        } else {
            act(false);
        }
    }

    private void act(boolean asFuture) {
        Lane connection = drawLane();
        if (connection == null) {
            return;
        }
        boolean isRequest = draw.oneIn(4);
        MemorySegment drawn = drawBody();
        MemorySegment body = isRequest && drawn.byteSize() < DISTINCT_BYTES && !draw.oneIn(4)
                ? PayloadBytes.draw(draw, DISTINCT_BYTES)
                : drawn;
        var sentMessage = new SentMessage(body, isRequest);
        sentMessage.lane = connection.name();
        invariants.trace(application, "offers", sentMessage);
        if (sentMessage.isRequest) {
            request(connection, sentMessage, asFuture);
            return;
        }
        if (asFuture) {
            sendAsync(connection, sentMessage);
            return;
        }
        switch (draw.below(12)) {
            case 0 -> offer(sentMessage, application.attempt(() -> connection.trySend(halves(body))));
            case 1, 2 -> {
                try (Buffer buffer = bufferOf(body)) {
                    offer(sentMessage, connection.trySend(buffer));
                }
            }
            case 3, 4 -> sendWithListener(connection, sentMessage);
            case 5, 6 -> lend(connection, sentMessage);
            case 7 -> {
                book(sentMessage);
                application.expect(
                        "a file",
                        application.start(() -> connection.sendFile(
                                PayloadBytes.file(), PayloadBytes.positionOf(body), body.byteSize())),
                        (_, failure) -> sent(sentMessage, failure, when(isTooLarge(sentMessage), Code.TOO_LARGE)));
            }
            default -> offer(sentMessage, application.attempt(() -> connection.trySend(body)));
        }
    }

    private MemorySegment[] halves(MemorySegment whole) {
        int cut = draw.below((int) whole.byteSize() + 1);
        return new MemorySegment[] {whole.asSlice(0, cut), whole.asSlice(cut)};
    }

    void book(SentMessage sentMessage) {
        underWay.computeIfAbsent(sentMessage.lane, _ -> new ArrayDeque<>()).add(sentMessage);
    }

    private boolean isTooLarge(SentMessage sentMessage) {
        return sentMessage.body.byteSize() > application.connection.peerLimits().maxMessageBytes();
    }

    private void sendAsync(Lane lane, SentMessage sentMessage) {
        book(sentMessage);
        CompletableFuture<Void> accepted = application.start(
                () -> draw.oneIn(3) ? lane.sendAsync(bufferOf(sentMessage.body)) : lane.sendAsync(sentMessage.body));
        invariants.reach("send that waited", accepted.isDone() ? 0 : 1);

        application.expect("a send", accepted, (_, failure) -> {
            sent(
                    sentMessage,
                    failure,
                    when(isTooLarge(sentMessage), Code.TOO_LARGE),
                    when(accepted.isCancelled(), Code.CANCELLED));
        });
        if (draw.oneIn(6)) {
            application.later(draw.gapNanos(), () -> accepted.cancel(false));
        }
    }

    boolean offer(SentMessage sentMessage, SendResult result) {
        boolean tooLarge = isTooLarge(sentMessage);
        invariants.check(
                result == SendResult.CLOSED || tooLarge == (result == SendResult.TOO_LARGE),
                application,
                "was misled about a message's size");
        boolean accepted = application.accepted(result);
        if (accepted) {
            book(sentMessage);
        }
        return accepted;
    }

    /** Memory that comes back is overwritten at once, so that a card which still reads it sends rubbish. */
    private void sendWithListener(Lane lane, SentMessage sentMessage) {
        Buffer buffer = bufferOf(sentMessage.body);
        Runnable ended = application.expectCallback("a send with a listener");
        SendResult result = lane.trySend(buffer, (back, failure) -> {
            ended.run();
            back.segment().fill((byte) 0);
            back.close();
            sent(sentMessage, failure);
        });
        if (!offer(sentMessage, result)) {
            ended.run();
            buffer.close();
        }
    }

    private void lend(Lane lane, SentMessage sentMessage) {
        MemorySegment lent = run.scratch.take(sentMessage.body.byteSize(), 1).copyFrom(sentMessage.body);
        Runnable ended = application.expectCallback("a loan");
        SendResult result = lane.tryLend(halves(lent), (_, failure) -> {
            ended.run();
            lent.fill((byte) 0);
            sent(sentMessage, failure);
        });
        if (!offer(sentMessage, result)) {
            ended.run();
        }
    }

    void sent(SentMessage sentMessage, FarwireException failure, Code... ownReasons) {
        if (failure != null) {
            application.failed(failure, ownReasons);
            sentMessage.withdrawn = failure.isSafeToRetry();
            invariants.check(
                    !sentMessage.withdrawn || !sentMessage.delivered,
                    application,
                    "was told to retry what had been delivered");
        }
    }

    private void request(Lane connection, SentMessage sentMessage, boolean asFuture) {
        boolean isDistinct = sentMessage.body.byteSize() >= DISTINCT_BYTES;
        boolean hasty = isDistinct && draw.oneIn(4);
        boolean cancelled = isDistinct && draw.oneIn(5);
        Duration timeout = hasty ? Duration.ofNanos(draw.spread(0, 2_000_000)) : AMPLE;
        sentMessage.deadline = run.sim.nanoTime() + timeout.toNanos();
        Runnable ended = application.expectCallback("a request");
        ReplyHandler handler = new ReplyHandler() {
            @Override
            public void onReply(long context, Message reply) {
                ended.run();
                invariants.reach("reply");
                invariants.check(
                        sentMessage.reply != null && reply.segment().mismatch(sentMessage.reply) < 0,
                        application,
                        "was given a reply that was not sent");
                application.receiving.keepSometimes(reply, sentMessage.reply);
                application.act();
            }

            @Override
            public void onFailure(long context, FarwireException failure) {
                ended.run();
                boolean answerable = sentMessage.reply != null
                        && sentMessage.reply.byteSize() <= application.simNode.config.get(AllSettings.MAX_MESSAGE);
                sent(
                        sentMessage,
                        failure,
                        when(application.partner.simNode.isLeaving() && !sentMessage.delivered, Code.GOING_AWAY),
                        when(hasty && run.sim.nanoTime() >= sentMessage.deadline, Code.TIMED_OUT),
                        when(isTooLarge(sentMessage), Code.TOO_LARGE),
                        when(asFuture && application.isEnding() && failure.isSafeToRetry(), Code.CLOSED),
                        when(cancelled, Code.CANCELLED),
                        when(asFuture && application.simNode.hasRunOut, Code.NO_MEMORY),
                        when(sentMessage.delivered && (!answerable || sentMessage.mayFindNoMemory), Code.REMOTE_ERROR),
                        when(application.isEnding() && sentMessage.delivered && !sentMessage.answerIsDue, Code.CLOSED));
            }
        };
        if (asFuture) {
            requestAsync(connection, sentMessage, timeout, handler, cancelled);
            return;
        }
        SendResult result;
        if (draw.oneIn(3)) {
            try (Buffer buffer = bufferOf(sentMessage.body)) {
                result = connection.tryRequest(buffer, timeout, handler, 0);
            }
        } else {
            result = application.attempt(() -> connection.tryRequest(sentMessage.body, timeout, handler, 0));
        }
        if (!offer(sentMessage, result)) {
            ended.run();
        } else if (cancelled) {
            application.later(draw.gapNanos(), () -> {
                sentMessage.cancelled = true;
                connection.cancelRequest(handler, 0);
            });
        }
    }

    private void requestAsync(
            Lane lane, SentMessage sentMessage, Duration timeout, ReplyHandler handler, boolean cancelled) {
        book(sentMessage);
        MemorySegment body = sentMessage.body;
        CompletableFuture<Message> future = application.start(() -> switch (draw.below(4)) {
            case 0 -> lane.requestAsync(bufferOf(body), timeout);
            case 1 -> lane.requestAsync(halves(body), timeout);
            default -> lane.requestAsync(body, timeout);
        });
        application.expect("the future of a request", future, (reply, failure) -> {
            if (failure == null) {
                try (reply) {
                    handler.onReply(0, reply);
                }
            } else {
                handler.onFailure(
                        0, future.isCancelled() ? new FarwireException(Code.CANCELLED, "On purpose.") : failure);
            }
        });
        if (cancelled) {
            application.later(draw.gapNanos(), () -> {
                sentMessage.cancelled = true;
                future.cancel(false);
            });
        }
    }

    void drain() {
        application.expect("a drain", application.connection.drain(), (_, failure) -> {
            if (failure != null) {
                boolean dropped = application.partner.receiving.hasEverStopped() && !isSettled();
                application.failed(failure, when(dropped, Code.CLOSED_EARLY));
            } else {
                invariants.reach("drained");
                invariants.check(isSettled(), application, "was told of a drain before its messages were delivered");
            }
        });
    }

    /** What the peer has to be given next on the lane of this message, or null if nothing is due. */
    SentMessage takeNext(Message arrived) {
        ArrayDeque<SentMessage> lane = underWay.getOrDefault(arrived.lane(), new ArrayDeque<>());
        for (SentMessage next = lane.poll(); next != null; next = lane.poll()) {
            boolean wasDropped = next.isAbandoned(run.sim.nanoTime())
                    && (!arrived.isRequest() || arrived.segment().mismatch(next.body) >= 0);
            if (!next.withdrawn && !wasDropped) {
                return next;
            }
            invariants.reach("dropped request", next.withdrawn ? 0 : 1);
        }
        return null;
    }

    private Stream<SentMessage> unsettled() {
        return underWay.values().stream()
                .flatMap(ArrayDeque::stream)
                .filter(sentMessage -> !sentMessage.isSettled(run.sim.nanoTime()));
    }

    /** The plain messages that were accepted, and that neither arrived nor were reported as failed. */
    long lostMessages() {
        return unsettled().filter(sentMessage -> !sentMessage.isRequest).count();
    }

    boolean isSettled() {
        for (ArrayDeque<SentMessage> lane : underWay.values()) {
            for (SentMessage sentMessage : lane) {
                if (!sentMessage.isSettled(run.sim.nanoTime())) {
                    return false;
                }
            }
        }
        return true;
    }
}
