package io.farwire;

/** What a node is willing to receive on one connection, as it said while connecting. Immutable. */
public interface Limits {
    /** The largest message, request or reply. */
    long maxMessageBytes();

    /** The most requests that may be unanswered on the default lane. */
    int maxRequests();
}
