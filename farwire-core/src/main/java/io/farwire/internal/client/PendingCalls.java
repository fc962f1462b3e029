package io.farwire.internal.client;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Lane;
import io.farwire.Message;
import io.farwire.ReplyHandler;
import io.farwire.SendResult;
import io.farwire.internal.connection.rpc.FutureReply;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.WaitingBytes;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A client's requests, from when they reach its loop until they end. Those of one lane leave in order, and so do their repeats. */
final class PendingCalls implements Dialer.Owner {
    /** How a view of the client makes its requests. */
    record Options(String lane, LaneAdmission admission, boolean isIdempotent) {}

    /** One request. It keeps its body until it has ended, since it may have to go again. */
    final class Call implements ReplyHandler {
        private final Options options;
        private final BufferHandle body;
        private final long deadline;
        private final CompletableFuture<Message> future;
        private final Timer timer = new Timer(loop, this::timeOut);
        private long place;

        /** Where it is, if it has been sent and not answered. */
        private @Nullable Lane sentOn;

        private boolean mayHaveRun;
        private boolean over;

        /** Takes over the body. Any thread. */
        Call(Options options, BufferHandle body, long deadline, CompletableFuture<Message> future) {
            this.options = options;
            this.body = body;
            this.deadline = deadline;
            this.future = future;
        }

        void start() {
            place = nextPlace++;
            if (closed) {
                fail(closedFailure());
            } else if (!over) {
                enqueue();
            }
        }

        private void enqueue() {
            try {
                timer.start(deadline - loop.nanoTime());
                queues.computeIfAbsent(options.lane(), _ -> new TreeSet<>(IN_ORDER))
                        .add(this);
                loop.defer(sending);
            } catch (OutOfMemoryError exhausted) {
                fail(Failures.of(exhausted));
            }
        }

        /** Returns false if it has to wait. */
        private boolean trySend(Connection connection) {
            if (future.isDone()) {
                end();
                return true;
            }
            SendResult result;
            try (Buffer copy = body.untrackedSlice(0, body.length())) {
                Lane lane = connection.lane(options.lane(), options.admission().priority());
                result = lane.tryRequest(copy, Duration.ofNanos(deadline - loop.nanoTime()), this, 0);
                sentOn = result == SendResult.ACCEPTED ? lane : null;
            } catch (RuntimeException | OutOfMemoryError thrown) {
                fail(Failures.of(thrown));
                return true;
            }
            switch (result) {
                case ACCEPTED -> dequeue();
                case TOO_LARGE ->
                    fail(Failures.undelivered(
                            Code.TOO_LARGE,
                            "The server takes requests of up to %d bytes. Send it in parts, or raise the server's max-message."
                                    .formatted(connection.peerLimits().maxMessageBytes())));
                case CLOSED -> dialer.retire(connection);
                case FULL -> {}
            }
            return result == SendResult.ACCEPTED || result == SendResult.TOO_LARGE;
        }

        private void dequeue() {
            timer.cancel();
            TreeSet<Call> queue = queues.get(options.lane());
            if (queue != null) {
                queue.remove(this);
            }
        }

        @Override
        public void onReply(long context, Message reply) {
            dialer.onReply();
            end();
            new FutureReply(future).onReply(context, reply);
        }

        @Override
        public void onFailure(long context, FarwireException failure) {
            sentOn = null;
            mayHaveRun |= !failure.isSafeToRetry();
            if (failure.code() == Code.REMOTE_ERROR) {
                dialer.onReply();
            }
            if (failure.code() == Code.REMOTE_ERROR || future.isDone() || closed) {
                fail(failure);
            } else if (deadline - loop.nanoTime() <= 0) {
                fail(
                        failure.code() == Code.TIMED_OUT
                                ? failure
                                : new FarwireException(
                                        Code.TIMED_OUT,
                                        "No reply came in time. " + failure.getMessage(),
                                        failure,
                                        !mayHaveRun,
                                        null));
            } else if (!mayHaveRun || options.isIdempotent()) {
                enqueue();
            } else {
                fail(new FarwireException(
                        failure.code(),
                        "The outcome is unknown: the request may have run, and was not marked as idempotent. "
                                + failure.getMessage(),
                        failure));
            }
        }

        private void timeOut() {
            fail(timedOut("The request could not be sent in time."));
        }

        /** The caller has ended the future. */
        void cancel() {
            if (sentOn != null) {
                sentOn.cancelRequest(this, 0);
            } else {
                end();
            }
        }

        /** An earlier try may have run, whatever became of the last. */
        void fail(FarwireException why) {
            end();
            future.completeExceptionally(mayHaveRun && why.isSafeToRetry() ? Failures.endedBy(why, false) : why);
        }

        private void end() {
            if (!over) {
                over = true;
                sentOn = null;
                dequeue();
                release();
            }
        }

        /** For a call that never reaches the loop, too. */
        void release() {
            body.close();
            options.admission().release(WaitingBytes.weight(body.length()));
        }
    }

    /** One call of {@link Client#connection}. */
    private record ConnectionWait(CompletableFuture<Connection> future) {}

    private static final Comparator<Call> IN_ORDER = Comparator.comparingLong(call -> call.place);

    private final EventLoop loop;

    private final Map<String, TreeSet<Call>> queues = new LinkedHashMap<>();
    private final Map<ConnectionWait, Timer> awaitingConnection = new LinkedHashMap<>();

    /** Deferred, so that all the requests of a connection that has ended are back in order before any leaves again. */
    private final DeferredTask sending = DeferredTask.of(this::send);

    @SuppressWarnings("NullAway.Init") // By use, before any call.
    private Dialer dialer;

    private long nextPlace;
    private boolean closed;

    PendingCalls(EventLoop loop) {
        this.loop = loop;
    }

    void use(Dialer given) {
        dialer = given;
    }

    static FarwireException closedFailure() {
        return Failures.undelivered(Code.CLOSED, "The client is closed.");
    }

    /** Any thread. */
    FarwireException timedOut(String what) {
        FarwireException last = dialer.connections().isEmpty() ? dialer.lastFailure() : null;
        String why = last != null
                ? " There is no connection: " + last.getMessage()
                : dialer.connections().isEmpty() ? " No address has answered yet." : " The server is not keeping up.";
        return new FarwireException(Code.TIMED_OUT, what + why, last, true, null);
    }

    /** Completes the future with the present connection, or the next. */
    void awaitConnection(CompletableFuture<Connection> future, long deadline) {
        Timer timer =
                new Timer(loop, () -> future.completeExceptionally(timedOut("The client did not connect in time.")));
        if (closed) {
            future.completeExceptionally(closedFailure());
        }
        if (!future.isDone()) {
            awaitingConnection.put(new ConnectionWait(future), timer);
            timer.start(deadline - loop.nanoTime());
            send();
        }
    }

    /** The future has ended. */
    void forget(CompletableFuture<Connection> future) {
        Optional.ofNullable(awaitingConnection.remove(new ConnectionWait(future)))
                .ifPresent(Timer::cancel);
    }

    @Override
    public boolean wantsConnection() {
        return !awaitingConnection.isEmpty() || queues.values().stream().anyMatch(queue -> !queue.isEmpty());
    }

    @Override
    public void onWritable() {
        loop.defer(sending);
    }

    /** The application's callbacks can add calls only by a task, so the collections stay as they are meanwhile. */
    private void send() {
        Connection connection = wantsConnection() ? dialer.connection() : null;
        if (connection == null) {
            return;
        }
        for (TreeSet<Call> queue : queues.values()) {
            while (!queue.isEmpty() && queue.first().trySend(connection)) {
                // It has left the queue.
            }
        }
        if (connection.equals(dialer.connection())) {
            awaitingConnection.keySet().forEach(wait -> wait.future().complete(connection));
        }
    }

    @Override
    public void onHopeless(FarwireException cause) {
        awaitingConnection.keySet().forEach(wait -> wait.future().completeExceptionally(cause));
        queues.values().forEach(queue -> List.copyOf(queue).forEach(call -> call.fail(cause)));
    }

    /** Those that have been sent end with their connection. */
    void close() {
        closed = true;
        dialer.close();
        onHopeless(closedFailure());
    }
}
