package io.farwire.internal.client;

import io.farwire.Address;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.Endpoint;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** Keeps a connection to one of several addresses, for as long as somebody wants one. */
final class Dialer {
    private static final long FIRST_PAUSE_NANOS = 50_000_000;
    private static final long LONGEST_PAUSE_NANOS = 2_000_000_000;

    /** An address that has not answered by now does not keep the next waiting. */
    private static final Duration HEAD_START = Duration.ofSeconds(1);

    /** A connection that has lasted this long shows that the service works. One that dies young counts as a failed try. */
    private static final long STABLE_NANOS = 5_000_000_000L;

    /** Who uses the connection. */
    interface Owner {
        boolean wantsConnection();

        /** There is a connection, or it has room again. */
        void onWritable();

        /** Every address has refused for a reason that waiting does not mend. */
        void onHopeless(FarwireException cause);
    }

    private final Endpoint endpoint;
    private final List<Address> addresses;
    private final Handler handler;
    private final byte[] greeting;
    private final EventLoop loop;
    private final RandomGenerator random;
    private final Owner owner;
    private final Timer next;

    /** By address. */
    private final @Nullable Attempt[] attempts;

    /** The present one, and those that are finishing what they owe. */
    private final Set<Connection> connections = ConcurrentHashMap.newKeySet();

    /** By address, whether its last try failed for a reason that waiting does not mend. */
    private final BitSet hopeless = new BitSet();

    private @Nullable Connection current;
    private volatile @Nullable Connection last;
    private volatile @Nullable FarwireException lastFailure;
    private int nextAddress;
    private int triedInRound;

    private long pauseNanos;
    private long connectedAt;
    private boolean closed;

    Dialer(
            Endpoint endpoint,
            List<Address> addresses,
            Handler handler,
            byte[] greeting,
            EventLoop loop,
            RandomGenerator random,
            Owner owner) {
        this.endpoint = endpoint;
        this.addresses = addresses;
        this.handler = handler;
        this.greeting = greeting;
        this.loop = loop;
        this.random = random;
        this.owner = owner;
        this.next = new Timer(loop, this::dialNext);
        this.attempts = new Attempt[addresses.size()];
    }

    /** The connection, or null while there is none. Then it sees that one is sought. */
    @Nullable
    Connection connection() {
        if (current == null && !next.isRunning() && !closed) {
            next.start(0);
        }
        return current;
    }

    /** Why the last try failed, or the last connection ended. Any thread. */
    @Nullable
    FarwireException lastFailure() {
        return lastFailure;
    }

    /** Any thread. */
    List<Connection> connections() {
        return List.copyOf(connections);
    }

    /** The newest connection, whether or not it has ended. Any thread. */
    Optional<Connection> last() {
        return Optional.ofNullable(last);
    }

    /** The service has answered, so the next failure starts from a short pause. */
    void onReply() {
        pauseNanos = 0;
    }

    private void dialNext() {
        if (closed || current != null || !owner.wantsConnection()) {
            return;
        }
        if (triedInRound == addresses.size()) {
            pause();
            return;
        }
        int index = nextAddress;
        nextAddress = (index + 1) % addresses.size();
        triedInRound++;
        next.start(HEAD_START);
        if (attempts[index] == null) {
            Attempt attempt = new Attempt(index);
            attempts[index] = attempt;
            attempt.start();
        }
    }

    /** Clients that lost the same server must not all come back together. */
    private void pause() {
        triedInRound = 0;
        pauseNanos = Math.clamp(2 * pauseNanos, FIRST_PAUSE_NANOS, LONGEST_PAUSE_NANOS);
        next.start(random.nextLong(pauseNanos / 2, pauseNanos));
    }

    /** The connection takes no more requests. */
    void retire(Connection connection) {
        if (connection.equals(current)) {
            current = null;
            pauseNanos = loop.nanoTime() - connectedAt >= STABLE_NANOS ? 0 : pauseNanos;
            if (pauseNanos == 0) {
                pauseNanos = FIRST_PAUSE_NANOS / 2;
                next.start(0);
            } else {
                pause();
            }
        }
    }

    /** Gives up the tries that are under way. The connections are the caller's to close. */
    void close() {
        closed = true;
        current = null;
        next.cancel();
        cancelAttempts();
    }

    private void cancelAttempts() {
        for (int index = 0; index < attempts.length; index++) {
            Attempt attempt = attempts[index];
            attempts[index] = null;
            if (attempt != null) {
                attempt.cancel();
            }
        }
    }

    /** One try, and then its connection's handler. The application's hears only of a connection that is chosen. */
    private final class Attempt implements Handler {
        private final int index;
        private @Nullable CompletableFuture<Connection> connecting;
        private boolean chosen;

        Attempt(int index) {
            this.index = index;
        }

        void start() {
            try {
                connecting = endpoint.connectAsync(addresses.get(index), this, greeting);
                var _ = connecting.whenComplete((_, failure) -> {
                    if (failure != null) {
                        failed(Failures.of(failure));
                    }
                });
            } catch (RuntimeException | OutOfMemoryError thrown) {
                failed(Failures.of(thrown));
            }
        }

        void cancel() {
            if (connecting != null) {
                connecting.cancel(false);
            }
        }

        private void failed(FarwireException cause) {
            if (!equals(attempts[index])) {
                return;
            }
            attempts[index] = null;
            lastFailure = cause;
            if (triedInRound > 0) {
                next.start(0);
            }
            hopeless.set(index, cause.code() == Code.AUTHENTICATION || cause.code() == Code.INCOMPATIBLE);
            if (hopeless.cardinality() == addresses.size()) {
                pause();
                owner.onHopeless(cause);
            }
        }

        @Override
        public void onOpen(Connection connection) {
            if (!equals(attempts[index])) {
                connection.abort();
                return;
            }
            try {
                connections.add(connection);
            } catch (OutOfMemoryError thrown) {
                attempts[index] = null;
                connection.abort();
                return;
            }
            attempts[index] = null;
            chosen = true;
            current = connection;
            last = connection;
            connectedAt = loop.nanoTime();
            nextAddress = (index + 1) % addresses.size();
            triedInRound = 0;
            hopeless.clear();
            next.cancel();
            cancelAttempts();
            try {
                handler.onOpen(connection);
            } finally {
                owner.onWritable();
            }
        }

        @Override
        public void onWritable(Connection connection) {
            owner.onWritable();
            handler.onWritable(connection);
        }

        @Override
        public void onGoingAway(Connection connection) {
            retire(connection);
            handler.onGoingAway(connection);
        }

        @Override
        public void onClosed(Connection connection, FarwireException cause) {
            if (chosen) {
                connections.remove(connection);
                lastFailure = cause;
                retire(connection);
                handler.onClosed(connection, cause);
            }
        }

        @Override
        public void onMessage(Connection connection, Message message) {
            handler.onMessage(connection, message);
        }

        @Override
        public void onRequest(Connection connection, Message request) {
            handler.onRequest(connection, request);
        }

        @Override
        public void onCancel(Connection connection, long requestId) {
            handler.onCancel(connection, requestId);
        }

        @Override
        public @Nullable Buffer onLargeMessage(Connection connection, long length) {
            return handler.onLargeMessage(connection, length);
        }

        @Override
        public void onError(Connection connection, Throwable error) {
            handler.onError(connection, error);
        }
    }
}
