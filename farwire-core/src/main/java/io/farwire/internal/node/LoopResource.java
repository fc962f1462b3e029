package io.farwire.internal.node;

/** Something that keeps a loop open until it has ended. The loop's thread calls these, and it leaves when it has. */
interface LoopResource {
    /** Ends at once. */
    void abort();

    /** Ends in good order. */
    default void close() {
        abort();
    }

    /** Ends in good order, once the peer has been warned and has had its replies. */
    default void goAway() {
        close();
    }
}
