package io.farwire.internal.connection;

import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Message;

/** Stands for the blocking style. Each connection swaps it for a mailbox of its own, so it is never called. */
public enum BlockingStyle implements Handler {
    MARKER;

    @Override
    public void onMessage(Connection connection, Message message) {
        throw new IllegalStateException("Handler.blocking() only selects a style. Pass it on as it is, unwrapped.");
    }
}
