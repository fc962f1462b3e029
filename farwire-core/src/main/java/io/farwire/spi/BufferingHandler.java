package io.farwire.spi;

import io.farwire.Handler;

/**
 * A handler that keeps messages for a reader, as a socket's buffer does. Once the peer has sent its last message or
 * is gone, such a handler is given whatever has arrived even if it has paused. So the peer's close does not wait for
 * the reader. An adapter may implement it. The loop calls these methods.
 */
public interface BufferingHandler extends Handler {
    /** Called in place of {@link #onOpen}. */
    default void onStreamOpen(StreamConnection connection) {}

    /** A number that grows whenever the reader takes something. A peer that is closing waits while it does. */
    long taken();

    /** The bytes that it was given and has thrown away unread, so that the peer is not told that all arrived. */
    default long droppedBytes() {
        return 0;
    }
}
