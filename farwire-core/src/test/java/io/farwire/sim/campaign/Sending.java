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

    private final Application party;
    private final Run run;
    private final InvariantChecker invariants;
    private final Choices draw;
    private final ArrayDeque<SentMessage> underWay = new ArrayDeque<>();
    private final int favouriteSize;

    Sending(Application party) {
        this.party = party;
        run = party.run;
        invariants = run.invariants;
        draw = run.draw;
        favouriteSize = draw.below(8);
    }

    /** Sizes gather around the borders between the paths. */
    MemorySegment drawBody() {
        Config own = party.member.config;
        int packet = Math.min(
                own.get(AllSettings.RDMA_BUFFER_SIZE), party.partner.member.config.get(AllSettings.RDMA_BUFFER_SIZE));
        int large = Math.min(
                own.get(AllSettings.LARGE_MESSAGE), party.partner.member.config.get(AllSettings.LARGE_MESSAGE));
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
        Buffer buffer = party.member.buffer(body.byteSize());
        buffer.segment().copyFrom(body);
        return buffer;
    }

    void act() {
        Connection connection = party.connection;
        MemorySegment body = drawBody();
        var letter = new SentMessage(body, draw.oneIn(4));
        invariants.trace(party, "offers", letter);
        if (letter.isRequest) {
            request(letter);
            return;
        }
        switch (draw.below(12)) {
            case 0 -> offer(letter, party.attempt(() -> connection.trySend(halves(body))));
            case 1, 2 -> {
                try (Buffer buffer = bufferOf(body)) {
                    offer(letter, connection.trySend(buffer));
                }
            }
            case 3, 4 -> sendWithListener(letter);
            case 5, 6 -> lend(letter);
            case 7 -> {
                book(letter);
                party.expect(
                        "a file",
                        party.start(() -> connection.sendFile(
                                PayloadBytes.file(), PayloadBytes.positionOf(body), body.byteSize())),
                        (_, failure) -> sent(
                                letter,
                                failure,
                                when(body.byteSize() > connection.peerLimits().maxMessageBytes(), Code.TOO_LARGE)));
            }
            default -> offer(letter, party.attempt(() -> connection.trySend(body)));
        }
    }

    private MemorySegment[] halves(MemorySegment whole) {
        int cut = draw.below((int) whole.byteSize() + 1);
        return new MemorySegment[] {whole.asSlice(0, cut), whole.asSlice(cut)};
    }

    void book(SentMessage letter) {
        underWay.add(letter);
    }

    boolean offer(SentMessage letter, SendResult result) {
        boolean tooLarge =
                letter.body.byteSize() > party.connection.peerLimits().maxMessageBytes();
        invariants.check(
                result == SendResult.CLOSED || tooLarge == (result == SendResult.TOO_LARGE),
                party,
                "was misled about a message's size");
        boolean accepted = party.accepted(result);
        if (accepted) {
            book(letter);
        }
        return accepted;
    }

    /** Memory that comes back is overwritten at once, so that a card which still reads it sends rubbish. */
    private void sendWithListener(SentMessage letter) {
        Buffer buffer = bufferOf(letter.body);
        Runnable ended = party.expectCallback("a send with a listener");
        SendResult result = party.connection.trySend(buffer, (back, failure) -> {
            ended.run();
            back.segment().fill((byte) 0);
            back.close();
            sent(letter, failure);
        });
        if (!offer(letter, result)) {
            ended.run();
            buffer.close();
        }
    }

    private void lend(SentMessage letter) {
        MemorySegment lent = run.scratch.take(letter.body.byteSize(), 1).copyFrom(letter.body);
        Runnable ended = party.expectCallback("a loan");
        SendResult result = party.connection.tryLend(halves(lent), (_, failure) -> {
            ended.run();
            lent.fill((byte) 0);
            sent(letter, failure);
        });
        if (!offer(letter, result)) {
            ended.run();
        }
    }

    void sent(SentMessage letter, FarwireException failure, Code... ownReasons) {
        if (failure != null) {
            party.failed(failure, ownReasons);
            letter.withdrawn = failure.isSafeToRetry();
            invariants.check(
                    !letter.withdrawn || !letter.delivered, party, "was told to retry what had been delivered");
        }
    }

    private void request(SentMessage letter) {
        Connection connection = party.connection;
        boolean hasty = draw.oneIn(4);
        boolean cancelled = draw.oneIn(5);
        Duration timeout = hasty ? Duration.ofNanos(draw.spread(0, 2_000_000)) : AMPLE;
        Runnable ended = party.expectCallback("a request");
        ReplyHandler handler = new ReplyHandler() {
            @Override
            public void onReply(long context, Message reply) {
                ended.run();
                invariants.reach("reply");
                invariants.check(
                        letter.reply != null && reply.segment().mismatch(letter.reply) < 0,
                        party,
                        "was given a reply that was not sent");
                party.receiving.keepSometimes(reply, letter.reply);
                party.act();
            }

            @Override
            public void onFailure(long context, FarwireException failure) {
                ended.run();
                boolean answerable = letter.reply != null
                        && letter.reply.byteSize() <= party.member.config.get(AllSettings.MAX_MESSAGE);
                sent(
                        letter,
                        failure,
                        when(party.partner.member.isLeaving() && !letter.delivered, Code.GOING_AWAY),
                        when(hasty, Code.TIMED_OUT),
                        when(cancelled, Code.CANCELLED),
                        when(letter.delivered && (!answerable || letter.mayFindNoMemory), Code.REMOTE_ERROR),
                        when(party.isEnding() && letter.delivered && !letter.answerIsDue, Code.CLOSED));
            }
        };
        SendResult result;
        if (draw.oneIn(3)) {
            try (Buffer buffer = bufferOf(letter.body)) {
                result = connection.tryRequest(buffer, timeout, handler, 0);
            }
        } else {
            result = party.attempt(() -> connection.tryRequest(letter.body, timeout, handler, 0));
        }
        if (!offer(letter, result)) {
            ended.run();
        } else if (cancelled) {
            party.later(draw.gapNanos(), () -> connection.cancelRequest(handler, 0));
        }
    }

    void drain() {
        party.expect("a drain", party.connection.drain(), (_, failure) -> {
            if (failure != null) {
                boolean dropped = party.partner.receiving.hasEverStopped() && !isSettled();
                party.failed(failure, when(dropped, Code.CLOSED_EARLY));
            } else {
                invariants.reach("drained");
                invariants.check(isSettled(), party, "was told of a drain before its messages were delivered");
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
                .filter(letter -> !letter.isRequest && !letter.isSettled())
                .count();
    }

    boolean isSettled() {
        for (SentMessage letter : underWay) {
            if (!letter.isSettled()) {
                return false;
            }
        }
        return true;
    }
}
