package io.farwire.sim;

/** The calls that {@link SimHost#failCall} can make fail. */
public enum Call {
    OPEN,
    NEW_DOMAIN,
    REGISTER,
    NEW_WINDOW,
    NEW_COMPLETION_QUEUE,
    RESIZE,
    NEW_QUEUE_PAIR,
    CONNECT_QUEUE_PAIR,
    POST,
    POST_RECEIVES,
    OPEN_CHANNEL,
    NEW_ID,
    LISTEN,
    RESOLVE,
    CONNECT,
    ACCEPT
}
