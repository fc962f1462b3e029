package io.farwire.internal.connection.receive;

import io.farwire.Handler;
import io.farwire.internal.lane.Undelivered;

/**
 * A handler that keeps messages for a reader, as a socket's buffer does. Once the peer has sent its last message or
 * is gone, such a handler is given whatever has arrived even if it has paused. So the peer's close does not wait for
 * the reader. The loop calls these methods.
 */
public interface BufferingHandler extends Handler {
    /** A number that grows whenever the reader takes something. A peer that is closing waits while it does. */
    long taken();

    /** What it was given and has thrown away unread, so that the peer is not told that all arrived. */
    Undelivered dropped();
}
