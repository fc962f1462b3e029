package io.farwire;

/** Stands for the blocking style. Each connection swaps it for a queue of its own, so it is never called. */
enum BlockingStyle implements Handler {
    MARKER;

    @Override
    public void onMessage(Connection connection, Message message) {
        throw new IllegalStateException("Handler.blocking() only selects a style. Pass it on as it is, unwrapped.");
    }
}
