package io.farwire.sim;

/** The calls that {@link SimHost#failCall} can make fail. */
public enum Call {
    OPEN,
    NEW_DOMAIN,
    REGISTER,
    NEW_WINDOW,
    NEW_COMPLETION_QUEUE,

    NEW_QUEUE_PAIR,
    CONNECT_QUEUE_PAIR,
    POST,
    POST_RECEIVES,
    OPEN_CHANNEL,
    NEW_ID,
    LISTEN,
    RESOLVE,
    CONNECT,
    ACCEPT;

    /** Whether it is a firmware command, or can block. Listening is left out, as an application asks for it by a call that blocks. */
    boolean isSlow() {
        return this != POST && this != POST_RECEIVES && this != OPEN_CHANNEL && this != NEW_ID && this != LISTEN;
    }
}
