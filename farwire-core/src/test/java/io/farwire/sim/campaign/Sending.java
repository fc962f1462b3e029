package io.farwire.sim.campaign;

import static io.farwire.sim.campaign.Application.when;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.ReplyHandler;
import io.farwire.SendResult;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;

/** A party's messages and requests, in every form that the API has, and the book of those accepted. */
final class Sending {
    private static final Duration AMPLE = Duration.ofDays(1);

    private final Application application;
    private final Run run;
    private final InvariantChecker invariants;
    private final Choices draw;
    private final ArrayDeque<SentMessage> underWay = new ArrayDeque<>();
    private final int favouriteSize;

    Sending(Application application) {
        this.application = application;
        run = application.run;
        invariants = run.invariants;
        draw = run.draw;
        favouriteSize = draw.below(8);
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

    void act() {
        Connection connection = application.connection;
        MemorySegment body = drawBody();
        var sentMessage = new SentMessage(body, draw.oneIn(4));
        invariants.trace(application, "offers", sentMessage);
        if (sentMessage.isRequest) {
            request(sentMessage);
            return;
        }
        switch (draw.below(12)) {
            case 0 -> offer(sentMessage, application.attempt(() -> connection.trySend(halves(body))));
            case 1, 2 -> {
                try (Buffer buffer = bufferOf(body)) {
                    offer(sentMessage, connection.trySend(buffer));
                }
            }
            case 3, 4 -> sendWithListener(sentMessage);
            case 5, 6 -> lend(sentMessage);
            case 7 -> {
                book(sentMessage);
                application.expect(
                        "a file",
                        application.start(() -> connection.sendFile(
                                PayloadBytes.file(), PayloadBytes.positionOf(body), body.byteSize())),
                        (_, failure) -> sent(
                                sentMessage,
                                failure,
                                when(body.byteSize() > connection.peerLimits().maxMessageBytes(), Code.TOO_LARGE)));
            }
            default -> offer(sentMessage, application.attempt(() -> connection.trySend(body)));
        }
    }

    private MemorySegment[] halves(MemorySegment whole) {
        int cut = draw.below((int) whole.byteSize() + 1);
        return new MemorySegment[] {whole.asSlice(0, cut), whole.asSlice(cut)};
    }

    void book(SentMessage sentMessage) {
        underWay.add(sentMessage);
    }

    boolean offer(SentMessage sentMessage, SendResult result) {
        boolean tooLarge = sentMessage.body.byteSize()
                > application.connection.peerLimits().maxMessageBytes();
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
    private void sendWithListener(SentMessage sentMessage) {
        Buffer buffer = bufferOf(sentMessage.body);
        Runnable ended = application.expectCallback("a send with a listener");
        SendResult result = application.connection.trySend(buffer, (back, failure) -> {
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

    private void lend(SentMessage sentMessage) {
        MemorySegment lent = run.scratch.take(sentMessage.body.byteSize(), 1).copyFrom(sentMessage.body);
        Runnable ended = application.expectCallback("a loan");
        SendResult result = application.connection.tryLend(halves(lent), (_, failure) -> {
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

    private void request(SentMessage sentMessage) {
        Connection connection = application.connection;
        boolean hasty = draw.oneIn(4);
        boolean cancelled = draw.oneIn(5);
        Duration timeout = hasty ? Duration.ofNanos(draw.spread(0, 2_000_000)) : AMPLE;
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
                        when(hasty, Code.TIMED_OUT),
                        when(cancelled, Code.CANCELLED),
                        when(sentMessage.delivered && (!answerable || sentMessage.mayFindNoMemory), Code.REMOTE_ERROR),
                        when(application.isEnding() && sentMessage.delivered && !sentMessage.answerIsDue, Code.CLOSED));
            }
        };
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
            application.later(draw.gapNanos(), () -> connection.cancelRequest(handler, 0));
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

    /** What the peer has to be given next, or null if nothing is due. */
    SentMessage takeNext() {
        while (!underWay.isEmpty() && underWay.peek().withdrawn) {
            underWay.remove();
        }
        return underWay.poll();
    }

    /** The plain messages that were accepted, and that neither arrived nor were reported as failed. */
    long lostMessages() {
        return underWay.stream()
                .filter(sentMessage -> !sentMessage.isRequest && !sentMessage.isSettled())
                .count();
    }

    boolean isSettled() {
        for (SentMessage sentMessage : underWay) {
            if (!sentMessage.isSettled()) {
                return false;
            }
        }
        return true;
    }
}
