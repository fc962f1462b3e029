package io.farwire;

import java.util.Locale;

/** What a connection can be waiting for. More may be added. */
public enum WaitReason {
    /** A callback has held this connection's loop for a quarter of a second or more. */
    BLOCKED_HANDLER,
    /** Messages have arrived that this end's application does not take: it has paused, does not read, retains too much, or is slow. */
    OWN_APPLICATION,
    /** A large message waits for this node's {@code max-memory}. */
    MEMORY_BUDGET,
    /** The peer's application has yet to take what was sent, or to answer a request. */
    PEER_APPLICATION,
    /** The peer's loop has yet to give back receive buffers, or space in a shared ring. */
    CREDIT,
    /** The socket is full, every card has failed, or heartbeats go unanswered. A peer whose loop has stopped looks the same. */
    NETWORK;

    /** The name in output and tags, such as {@code peer_application}. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
