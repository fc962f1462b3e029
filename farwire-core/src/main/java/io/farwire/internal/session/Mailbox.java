package io.farwire.internal.session;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.internal.line.Failures;
import io.farwire.internal.loop.Deadlines;
import java.time.Duration;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The blocking style: a handler that keeps messages for {@link Connection#receive()}, and pauses when it has enough. */
final class Mailbox implements BufferingHandler {
    private static final long MIN_WEIGHT = 256;

    /** Messages, and last the cause, which each reader puts back for the next. */
    private final LinkedTransferQueue<Object> queue = new LinkedTransferQueue<>();

    private final AtomicLong weight = new AtomicLong();
    private final long limit;
    private volatile boolean shut;

    Mailbox(long limit) {
        this.limit = limit;
    }

    @Override
    public void onMessage(Connection connection, Message message) {
        long added = Math.max(message.length(), MIN_WEIGHT);
        long inside = weight.addAndGet(added);
        queue.add(message.retain());
        if (inside >= limit) {
            connection.pause();
            // A reader may have emptied the queue, and resumed, just before that pause.
            if (weight.get() < limit / 2) {
                connection.resume();
            }
        }
        if (shut) {
            shut();
        }
    }

    @Override
    public void onRequest(Connection connection, Message request) {
        onMessage(connection, request);
    }

    @Override
    public void onClosed(Connection connection, FarwireException cause) {
        queue.add(cause);
    }

    @Nullable
    Message take(Connection connection, Duration timeout) throws FarwireException, InterruptedException {
        Object next = queue.poll(Deadlines.nanos(timeout), TimeUnit.NANOSECONDS);
        if (next instanceof Message message) {
            long taken = Math.max(message.length(), MIN_WEIGHT);
            long inside = weight.addAndGet(-taken);
            if (inside < limit / 2 && inside + taken >= limit / 2) {
                connection.resume();
            }
            return message;
        }
        if (!(next instanceof FarwireException cause)) {
            throw new FarwireException(
                    FarwireException.Code.TIMED_OUT, "No message arrived within " + timeout.toMillis() + " ms.");
        }
        queue.add(cause);
        if (cause.code() == FarwireException.Code.CLOSED && !shut) {
            return null;
        }
        throw Failures.rethrown(cause);
    }

    /** This end has closed the connection: drops what nobody will read, and wakes the readers. Any thread. */
    void shut() {
        shut = true;
        for (Object next = queue.poll(); next != null; next = queue.poll()) {
            if (next instanceof Message message) {
                message.close();
            }
        }
        queue.add(new FarwireException(FarwireException.Code.CLOSED, "This end has closed the connection."));
    }
}
