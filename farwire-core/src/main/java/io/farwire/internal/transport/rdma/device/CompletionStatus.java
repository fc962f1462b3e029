package io.farwire.internal.transport.rdma.device;

/** How a request ended. The values are those of libibverbs. Any but success leaves the queue pair in error. */
public final class CompletionStatus {
    public static final int SUCCESS = 0;
    public static final int LOCAL_LENGTH = 1;
    public static final int LOCAL_OPERATION = 2;
    public static final int LOCAL_PROTECTION = 4;
    public static final int FLUSHED = 5;
    public static final int BIND_FAILED = 6;
    public static final int REMOTE_INVALID_REQUEST = 9;
    public static final int REMOTE_ACCESS = 10;
    public static final int REMOTE_OPERATION = 11;
    public static final int RETRIES_EXCEEDED = 12;
    public static final int RECEIVER_NOT_READY = 13;

    private CompletionStatus() {}

    /** A clause for an error message. */
    public static String describe(int status) {
        return switch (status) {
            case SUCCESS -> "success";
            case LOCAL_LENGTH -> "a message was larger than its buffer or the port allows";
            case LOCAL_OPERATION -> "the card found a request inconsistent";
            case LOCAL_PROTECTION -> "a request named memory that its local key does not cover";
            case FLUSHED -> "the queue pair was disconnected or had failed";
            case BIND_FAILED -> "a memory window could not be bound";
            case REMOTE_INVALID_REQUEST -> "the peer's card found a request invalid";
            case REMOTE_ACCESS -> "the peer's card refused a key, a range or a right";
            case REMOTE_OPERATION -> "the peer's card could not complete a request";
            case RETRIES_EXCEEDED -> "the peer's card did not answer; the peer or the link is down";
            case RECEIVER_NOT_READY -> "the peer had no receive posted";
            default -> "the card reported completion status " + status;
        };
    }
}
