package io.farwire.verbs;

import org.jspecify.annotations.Nullable;

/** Something that happened to a device, a port or a queue, outside any request. Immutable. */
public sealed interface AsyncEvent permits Copies.OfEvent {
    /** What happened. */
    Type type();

    /** The queue pair that it concerns, if any and not yet closed. */
    @Nullable
    QueuePair queuePair();

    /** The completion queue that it concerns, if any and not yet closed. */
    @Nullable
    CompletionQueue completionQueue();

    /** The port that it concerns, or 0. */
    int port();

    /** {@code enum ibv_event_type}; see ibv_get_async_event(3). */
    enum Type {
        CQ_ERR,
        QP_FATAL,
        QP_REQ_ERR,
        QP_ACCESS_ERR,
        COMM_EST,
        SQ_DRAINED,
        PATH_MIG,
        PATH_MIG_ERR,
        DEVICE_FATAL,
        PORT_ACTIVE,
        PORT_ERR,
        LID_CHANGE,
        PKEY_CHANGE,
        SM_CHANGE,
        SRQ_ERR,
        SRQ_LIMIT_REACHED,
        QP_LAST_WQE_REACHED,
        CLIENT_REREGISTER,
        GID_CHANGE,
        WQ_FATAL,
        UNKNOWN
    }
}
