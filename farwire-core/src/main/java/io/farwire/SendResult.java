package io.farwire;

/** The answer to an offer. After any but {@code ACCEPTED}, nothing was sent and the payload is still the caller's. */
public enum SendResult {
    /** It will be delivered, or the connection will end with a cause. */
    ACCEPTED,
    /** There is no space now. {@link Handler#onWritable} follows when there is. */
    FULL,
    /** It exceeds the peer's {@link Limits#maxMessageBytes()}. The connection lives. */
    TOO_LARGE,
    /** The connection is draining, closing or closed. */
    CLOSED
}
