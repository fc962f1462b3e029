package io.farwire;

import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The handler of one connection, which publishes its messages and requests to one subscriber. The connection is paused while that wants
 * none, so the peer is held back. The subscriber is called on the loop's thread, must not block, and must close each message.
 *
 * <p>A close in good order completes the subscriber, and any other end fails it. Cancelling the subscription closes the connection.
 */
public final class MessagePublisher implements Handler, Flow.Publisher<Message> {
    private final CompletableFuture<Connection> opened = new CompletableFuture<>();
    private final CompletableFuture<FarwireException> closed = new CompletableFuture<>();
    private final AtomicBoolean subscribed = new AtomicBoolean();
    private final AtomicLong demand = new AtomicLong();

    /** Null before it has subscribed, and after its last signal. */
    private volatile Flow.@Nullable Subscriber<? super Message> subscriber;

    /** Why the subscriber is to be failed in place of being told how the connection ended. */
    private volatile @Nullable Throwable fault;

    /**
     * Pass it to {@code connect}, or return it from an {@link Acceptor}. It hears nothing of a {@code connect} that fails,
     * so subscribe once that has succeeded.
     */
    public MessagePublisher() {}

    /** Completes once the connection has opened. */
    public CompletableFuture<Connection> connection() {
        return opened.copy();
    }

    @Override
    public void subscribe(Flow.Subscriber<? super Message> given) {
        Objects.requireNonNull(given);
        if (subscribed.getAndSet(true)) {
            given.onSubscribe(new Flow.Subscription() {
                @Override
                public void request(long count) {}

                @Override
                public void cancel() {}
            });
            given.onError(new IllegalStateException("A connection's messages go to only one subscriber."));
            return;
        }
        subscriber = given;
        Demand subscription = new Demand();
        given.onSubscribe(subscription);
        subscription.start();
        var _ = closed.thenAccept(this::finish);
    }

    private final class Demand implements Flow.Subscription {
        /** Nothing is published until {@code onSubscribe} has returned. */
        private volatile boolean started;

        void start() {
            started = true;
            resume();
        }

        @Override
        public void request(long count) {
            if (count <= 0) {
                fault = new IllegalArgumentException(
                        "A subscriber must request at least one message, not " + count + ".");
                stop();
                return;
            }
            demand.accumulateAndGet(count, (wanted, more) -> wanted + more < 0 ? Long.MAX_VALUE : wanted + more);
            resume();
        }

        private void resume() {
            if (started) {
                var _ = opened.thenAccept(
                        connection -> connection.executor().execute(() -> pauseUnlessWanted(connection)));
            }
        }

        @Override
        public void cancel() {
            subscriber = null;
            stop();
        }

        /** On the loop, where a close does not wait. */
        private void stop() {
            var _ = opened.thenAccept(connection -> connection.executor().execute(() -> {
                connection.pause();
                connection.close();
            }));
        }
    }

    private void pauseUnlessWanted(Connection connection) {
        if (demand.get() > 0 && subscriber != null && fault == null) {
            connection.resume();
        } else {
            connection.pause();
        }
    }

    @Override
    public void onOpen(Connection connection) {
        connection.pause();
        if (!opened.complete(connection)) {
            throw new IllegalStateException(
                    "A MessagePublisher serves one connection. Have the acceptor make one for each.");
        }
    }

    @Override
    public void onMessage(Connection connection, Message message) {
        Flow.Subscriber<? super Message> current = subscriber;
        if (demand.decrementAndGet() == 0 || current == null) {
            connection.pause();
        }
        if (current != null) {
            current.onNext(message.retain());
        }
    }

    @Override
    public void onRequest(Connection connection, Message request) {
        onMessage(connection, request);
    }

    /** A message may have been lost, and the sequence cannot go on with a hole in it. */
    @Override
    public void onError(Connection connection, Throwable error) {
        if (isOwn(connection)) {
            fault = error;
        } else {
            Handler.super.onError(connection, error);
        }
        connection.abort();
    }

    @Override
    public void onClosed(Connection connection, FarwireException cause) {
        if (isOwn(connection)) {
            closed.complete(cause);
        }
    }

    private boolean isOwn(Connection connection) {
        return connection.equals(opened.getNow(connection));
    }

    private void finish(FarwireException cause) {
        Flow.Subscriber<? super Message> current = subscriber;
        Throwable failure = fault != null ? fault : cause.code() == FarwireException.Code.CLOSED ? null : cause;
        subscriber = null;
        if (current != null && failure != null) {
            current.onError(failure);
        } else if (current != null) {
            current.onComplete();
        }
    }
}
