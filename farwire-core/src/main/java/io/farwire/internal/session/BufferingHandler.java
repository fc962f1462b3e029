package io.farwire.internal.session;

import io.farwire.Handler;

/**
 * A handler that keeps messages for a reader, as a socket's buffer does. Once the peer has sent its last message or
 * is gone, such a handler is given whatever has arrived even if it has paused. So the peer's close does not wait for
 * the reader, and loses nothing.
 */
public interface BufferingHandler extends Handler {}
