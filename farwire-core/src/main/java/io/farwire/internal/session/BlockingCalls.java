package io.farwire.internal.session;

import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.SendResult;
import io.farwire.internal.line.Failures;
import io.farwire.internal.line.Line;
import io.farwire.internal.loop.Deadlines;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** The calls that wait: each repeats a non-blocking offer until there is room. */
final class BlockingCalls {
    private final Session session;
    private final Line line;
    private final BooleanSupplier mayBlock;

    BlockingCalls(Session session, BooleanSupplier mayBlock) {
        this.session = session;
        this.line = session.line;
        this.mayBlock = mayBlock;
    }

    boolean areAllowed() {
        return !line.loop.inLoop() && mayBlock.getAsBoolean();
    }

    void checkAllowed() {
        if (!areAllowed()) {
            throw Failures.wouldStopLoop();
        }
    }

    void send(Supplier<SendResult> offer, Duration timeout) throws FarwireException, InterruptedException {
        SendResult result = repeat(offer, deadline(timeout));
        if (result != SendResult.ACCEPTED) {
            throw line.refusal(result);
        }
    }

    Message request(MemorySegment body, Duration timeout) throws FarwireException, InterruptedException {
        long deadline = deadline(timeout);
        FutureReply reply = new FutureReply(line.loop);
        SendResult result =
                repeat(() -> session.requests.request(body, Duration.ofNanos(left(deadline)), reply, 0), deadline);
        if (result != SendResult.ACCEPTED) {
            throw session.requests.refusal(result);
        }
        CompletableFuture<Message> future = reply.cancelling(session.connection);
        try {
            return Failures.await(future);
        } catch (InterruptedException interrupted) {
            if (!future.cancel(false) && !future.isCompletedExceptionally()) {
                future.resultNow().close();
            }
            throw interrupted;
        }
    }

    private SendResult repeat(Supplier<SendResult> offer, long deadline) throws FarwireException, InterruptedException {
        checkAllowed();
        while (true) {
            int epoch = line.room.epoch();
            SendResult result = offer.get();
            if (result != SendResult.FULL) {
                return result;
            }
            try {
                line.room.await(epoch, left(deadline));
            } catch (TimeoutException _) {
                throw Failures.undelivered(
                        FarwireException.Code.TIMED_OUT,
                        "There was no room to send in time: the peer is not keeping up.");
            }
        }
    }

    private long deadline(Duration timeout) {
        return Deadlines.after(line.loop.nanoTime(), Deadlines.nanos(timeout));
    }

    private long left(long deadline) {
        return deadline - line.loop.nanoTime();
    }
}
