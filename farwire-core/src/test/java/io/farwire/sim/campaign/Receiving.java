package io.farwire.sim.campaign;

import static io.farwire.sim.campaign.Application.when;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Lane;
import io.farwire.Message;
import io.farwire.internal.runtime.loop.EventLoop;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import java.util.Set;

/** An application as a reader: it checks what arrives, and until the period of faults is over it pauses, holds, defers and throws. */
final class Receiving {
    /** What a handler throws on purpose. */
    static final class Tantrum extends RuntimeException {
        private static final long serialVersionUID = 1;

        Tantrum() {
            super("on purpose", null, false, false);
        }
    }

    private final Application application;
    private final Run run;
    private final InvariantChecker invariants;
    private final Choices draw;
    private final int holdingOdds;
    private boolean paused;
    private final Set<String> pausedLanes = new HashSet<>();
    private boolean everStopped;

    Receiving(Application application) {
        this.application = application;
        run = application.run;
        invariants = run.invariants;
        draw = run.draw;
        holdingOdds = draw.spread(1, 30);
    }

    /** Whether a close may have found it paused, or holding too much. */
    boolean hasEverStopped() {
        return everStopped;
    }

    void pauseAWhile() {
        if (!paused && run.isFaulty()) {
            invariants.trace(application, "pauses", "");
            invariants.reach("pause");
            paused = true;
            everStopped = true;
            application.connection.pause();
            run.putOff(() -> {
                invariants.trace(application, "resumes", "");
                paused = false;
                application.connection.resume();
            });
        }
    }

    private void pauseLaneAWhile(String name) {
        Lane lane = run.isFaulty()
                ? application.orIfOutOfMemory(() -> application.connection.lane(name, Sending.priorityOf(name)), null)
                : null;
        if (lane != null && pausedLanes.add(name)) {
            invariants.trace(application, "pauses", lane);
            invariants.reach("pause of a lane");
            everStopped = true;
            lane.pause();
            run.putOff(() -> {
                invariants.trace(application, "resumes", lane);
                pausedLanes.remove(name);
                lane.resume();
            });
        }
    }

    void onMessage(Message message) {
        SentMessage sent = application.partner.sending.takeNext(message);
        invariants.trace(application, "receives", sent);
        invariants.check(
                !paused && !pausedLanes.contains(message.lane()),
                application,
                "was given a message while it was paused");
        if (sent == null
                || sent.isRequest != message.isRequest()
                || message.segment().mismatch(sent.body) >= 0) {
            invariants.object(
                    "%s was given %d wrong bytes, where %s was due".formatted(application, message.length(), sent));
            return;
        }
        if (sent.isRequest) {
            invariants.check(
                    message.timeLeft().toNanos() >= sent.deadline - run.sim.nanoTime(),
                    application,
                    "was shown a deadline that is too early");
            invariants.check(
                    message.timeLeft().toNanos()
                            <= sent.deadline - run.sim.nanoTime() + 2 * run.sim.nanoTime() + 100_000,
                    application,
                    "was shown a deadline that is far too late");
        }
        invariants.reach("delivered on a named lane", message.lane().isEmpty() ? 0 : 1);
        if (draw.oneIn(30)) {
            pauseLaneAWhile(message.lane());
        }
        sent.delivered = true;
        sent.onDelivery.run();
        invariants.reach("delivered");
        keepSometimes(message, sent.body);
        if (draw.oneIn(40)) {
            throw new Tantrum();
        }
        if (sent.isRequest) {
            answerSoonerOrLater(sent, message.requestId());
        } else if (draw.oneIn(8)) {
            application.sending.offer(
                    new SentMessage(sent.body, false),
                    application.attempt(() -> application.connection.trySend(message)));
        }
        if (draw.oneIn(4)) {
            application.act();
        }
    }

    void keepSometimes(Message message, MemorySegment expected) {
        if (!run.isFaulty() || !draw.oneIn(holdingOdds)) {
            return;
        }
        invariants.reach("retained");
        everStopped = true;
        Message kept = application.orIfOutOfMemory(message::retain, null);
        if (kept == null) {
            return;
        }
        run.putOff(() -> {
            try (kept) {
                invariants.check(
                        application.simNode.isFreed() || kept.segment().mismatch(expected) < 0,
                        application,
                        "saw a retained message change");
            }
        });
    }

    private void answerSoonerOrLater(SentMessage request, long id) {
        if (run.isFaulty() && draw.oneIn(3)) {
            run.putOff(() -> application.later(0, () -> answerLate(request, id)));
        } else {
            request.answerIsDue = true;
            answer(request, id);
        }
    }

    /** On the loop, since elsewhere it would wait. */
    private void answerLate(SentMessage request, long id) {
        if (!application.simNode.hasAmpleBudget() && !((EventLoop) application.connection.executor()).inLoop()) {
            application.connection.executor().execute(() -> answerLate(request, id));
            return;
        }
        request.answerIsDue = !application.isEnding();
        request.mayFindNoMemory = !application.simNode.hasAmpleBudget();
        answer(request, id);
    }

    private void answer(SentMessage request, long id) {
        try {
            reply(request, id);
        } catch (SimNode.OutOfMemory _) {
            request.reply = null;
            application.abortIfOutOfMemory(() -> application.connection.replyError(id, "no memory"));
        }
        if (draw.oneIn(60)) {
            application.close();
        }
    }

    private void reply(SentMessage request, long id) {
        Connection connection = application.connection;
        if (draw.oneIn(10)) {
            connection.replyError(id, "on purpose");
            return;
        }
        MemorySegment reply = application.sending.drawBody();
        request.reply = reply;
        switch (draw.below(8)) {
            case 0, 3 -> {
                boolean due = request.answerIsDue;
                boolean tooLarge = reply.byteSize() > connection.peerLimits().maxMessageBytes();
                application.expect(
                        "a file reply",
                        connection.replyFile(id, PayloadBytes.file(), PayloadBytes.positionOf(reply), reply.byteSize()),
                        (_, failure) -> {
                            if (failure != null) {
                                application.failed(failure, when(tooLarge, Code.TOO_LARGE), when(!due, Code.CLOSED));
                            } else {
                                invariants.reach("file reply");
                                request.answerIsDue = true;
                            }
                        });
            }
            case 1, 2 -> connection.reply(id, application.sending.bufferOf(reply));
            default -> connection.reply(id, reply);
        }
    }

    Buffer onLargeMessage(long length) {
        if (draw.oneIn(8)) {
            pauseAWhile();
        } else if (draw.oneIn(4)) {
            invariants.reach("own buffer for a large message");
            Buffer own = application.simNode.buffer(length + draw.below(2));
            run.sim.after(0, own::close);
            return own;
        }
        return null;
    }
}
