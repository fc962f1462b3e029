package io.farwire;

import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A connection's callbacks. They run on its loop's thread, one at a time, and must not block. One that throws is
 * reported to {@link #onError}, and the connection goes on. A handler that several connections share can be called
 * from several loops at once.
 */
@FunctionalInterface
public interface Handler {
    /** Selects the blocking style: messages and requests wait for {@link Connection#receive()}. Do not wrap it. */
    static Handler blocking() {
        return BlockingStyle.MARKER;
    }

    /** A handler for requests alone. A plain message is reported to {@link #onError}, and dropped. */
    static Handler forRequests(BiConsumer<Connection, Message> onRequest) {
        return new Handler() {
            @Override
            public void onRequest(Connection connection, Message request) {
                onRequest.accept(connection, request);
            }

            @Override
            public void onMessage(Connection connection, Message message) {
                throw new IllegalStateException("The peer sent a plain message, and this end takes only requests.");
            }
        };
    }

    /** The first callback. */
    default void onOpen(Connection connection) {}

    /** A message has arrived. It is valid until this returns, unless {@linkplain Message#retain() retained}. */
    void onMessage(Connection connection, Message message);

    /** A request has arrived. Answer it, now or later and from any thread, by its {@link Message#requestId()}. */
    default void onRequest(Connection connection, Message request) {
        connection.replyError(request.requestId(), "This peer takes no requests.");
    }

    /** The peer has stopped waiting for this request, so a reply would be dropped. */
    default void onCancel(Connection connection, long requestId) {}

    /**
     * A message or request above the {@code large-message} setting is about to be fetched, and no memory has been
     * taken for it. To defer it, call {@link Connection#pause()}: this is asked again after {@code resume()}. It may
     * be asked before earlier large messages have been delivered.
     *
     * @return a writable buffer of at least {@code length} bytes to receive it, or null for pooled memory. It stays
     *     the application's, to leave alone until the message has been delivered or the connection has closed
     */
    default @Nullable Buffer onLargeMessage(Connection connection, long length) {
        return null;
    }

    /** There is space again on a lane that answered {@link SendResult#FULL}, or {@link Lane#requestWritable()} was called. */
    default void onWritable(Connection connection) {}

    /** The peer is shutting down. It will answer the requests already accepted; send new ones elsewhere. */
    default void onGoingAway(Connection connection) {}

    /** A callback of this connection threw. The default logs it. */
    default void onError(Connection connection, Throwable error) {
        System.getLogger("io.farwire")
                .log(System.Logger.Level.WARNING, "A callback of " + connection + " threw", error);
    }

    /** The last callback, made exactly once. The code {@code CLOSED} means that nothing was lost either way. */
    default void onClosed(Connection connection, FarwireException cause) {}
}
