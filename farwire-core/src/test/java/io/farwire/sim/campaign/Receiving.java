package io.farwire.sim.campaign;

import static io.farwire.sim.campaign.Application.when;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.internal.runtime.loop.EventLoop;
import java.lang.foreign.MemorySegment;

/** A party as a reader: it checks what arrives, and until the storm is over it pauses, holds, defers and throws. */
final class Receiving {
    /** What a handler throws on purpose. */
    static final class Tantrum extends RuntimeException {
        private static final long serialVersionUID = 1;

        Tantrum() {
            super("on purpose", null, false, false);
        }
    }

    private static final long AMPLE_BUDGET = 16 << 20;

    private final Application party;
    private final Run run;
    private final InvariantChecker invariants;
    private final Choices draw;
    private final int holdingOdds;
    private boolean paused;
    private boolean everStopped;

    Receiving(Application party) {
        this.party = party;
        run = party.run;
        invariants = run.invariants;
        draw = run.draw;
        holdingOdds = draw.spread(1, 30);
    }

    /** Whether a close may have found it paused, or holding too much. */
    boolean hasEverStopped() {
        return everStopped;
    }

    void pauseAWhile() {
        if (!paused && run.isStormy()) {
            invariants.trace(party, "pauses", "");
            invariants.reach("pause");
            paused = true;
            everStopped = true;
            party.connection.pause();
            run.putOff(() -> {
                invariants.trace(party, "resumes", "");
                paused = false;
                party.connection.resume();
            });
        }
    }

    void onMessage(Message message) {
        SentMessage letter = party.partner.sending.takeNext();
        invariants.trace(party, "receives", letter);
        invariants.check(!paused, party, "was given a message while it was paused");
        if (letter == null
                || letter.isRequest != message.isRequest()
                || message.segment().mismatch(letter.body) >= 0) {
            invariants.object(
                    "%s was given %d wrong bytes, where %s was due".formatted(party, message.length(), letter));
            return;
        }
        letter.delivered = true;
        letter.onDelivery.run();
        invariants.reach("delivered");
        keepSometimes(message, letter.body);
        if (draw.oneIn(40)) {
            throw new Tantrum();
        }
        if (letter.isRequest) {
            answerSoonerOrLater(letter, message.requestId());
        } else if (draw.oneIn(8)) {
            party.sending.offer(
                    new SentMessage(letter.body, false), party.attempt(() -> party.connection.trySend(message)));
        }
        if (draw.oneIn(4)) {
            party.act();
        }
    }

    void keepSometimes(Message message, MemorySegment expected) {
        if (!run.isStormy() || !draw.oneIn(holdingOdds)) {
            return;
        }
        invariants.reach("retained");
        everStopped = true;
        Message kept = party.orIfOutOfMemory(message::retain, null);
        if (kept == null) {
            return;
        }
        run.putOff(() -> {
            try (kept) {
                invariants.check(
                        party.member.isFreed() || kept.segment().mismatch(expected) < 0,
                        party,
                        "saw a retained message change");
            }
        });
    }

    private void answerSoonerOrLater(SentMessage request, long id) {
        if (run.isStormy() && draw.oneIn(3)) {
            run.putOff(() -> party.later(0, () -> answerLate(request, id)));
        } else {
            request.answerIsDue = true;
            answer(request, id);
        }
    }

    /** On the loop, since elsewhere it would wait. */
    private void answerLate(SentMessage request, long id) {
        if (party.member.pool().budget().limit() < AMPLE_BUDGET
                && !((EventLoop) party.connection.executor()).inLoop()) {
            party.connection.executor().execute(() -> answerLate(request, id));
            return;
        }
        request.answerIsDue = !party.isEnding();
        request.mayFindNoMemory = party.member.pool().budget().limit() < AMPLE_BUDGET;
        answer(request, id);
    }

    private void answer(SentMessage request, long id) {
        try {
            reply(request, id);
        } catch (SimNode.OutOfMemory _) {
            request.reply = null;
            party.abortIfOutOfMemory(() -> party.connection.replyError(id, "no memory"));
        }
        if (draw.oneIn(60)) {
            party.close();
        }
    }

    private void reply(SentMessage request, long id) {
        Connection connection = party.connection;
        if (draw.oneIn(10)) {
            connection.replyError(id, "on purpose");
            return;
        }
        MemorySegment reply = party.sending.drawBody();
        request.reply = reply;
        switch (draw.below(8)) {
            case 0, 3 -> {
                boolean due = request.answerIsDue;
                boolean tooLarge = reply.byteSize() > connection.peerLimits().maxMessageBytes();
                party.expect(
                        "a file reply",
                        connection.replyFile(id, PayloadBytes.file(), PayloadBytes.positionOf(reply), reply.byteSize()),
                        (_, failure) -> {
                            if (failure != null) {
                                party.failed(failure, when(tooLarge, Code.TOO_LARGE), when(!due, Code.CLOSED));
                            } else {
                                invariants.reach("file reply");
                                request.answerIsDue = true;
                            }
                        });
            }
            case 1, 2 -> connection.reply(id, party.sending.bufferOf(reply));
            default -> connection.reply(id, reply);
        }
    }

    Buffer onLargeMessage(long length) {
        if (draw.oneIn(8)) {
            pauseAWhile();
        } else if (draw.oneIn(4)) {
            invariants.reach("own buffer for a large message");
            Buffer own = party.member.buffer(length + draw.below(2));
            run.sim.after(0, own::close);
            return own;
        }
        return null;
    }
}
