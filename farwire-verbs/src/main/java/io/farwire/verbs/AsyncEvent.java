package io.farwire.verbs;

import io.farwire.verbs.internal.VerbsStructs.IbvAsyncEvent;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Something that happened to a device, a port or a queue, outside any request.
 *
 * @param type what happened
 * @param queuePair the queue pair that it concerns, if any and not yet closed
 * @param completionQueue the completion queue that it concerns, if any and not yet closed
 * @param port the port that it concerns, or 0
 */
public record AsyncEvent(
        Type type, @Nullable QueuePair queuePair, @Nullable CompletionQueue completionQueue, int port) {
    /** {@code enum ibv_event_type}; see ibv_get_async_event(3). */
    public enum Type {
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

    static AsyncEvent copyOf(long struct, Map<Long, Resource> sources) {
        Type type = Calls.decode(Type.values(), IbvAsyncEvent.EVENT_TYPE.get(struct));
        return switch (type) {
            case CQ_ERR -> new AsyncEvent(type, null, (CompletionQueue) sources.get(IbvAsyncEvent.CQ.get(struct)), 0);
            case QP_FATAL,
                    QP_REQ_ERR,
                    QP_ACCESS_ERR,
                    COMM_EST,
                    SQ_DRAINED,
                    PATH_MIG,
                    PATH_MIG_ERR,
                    QP_LAST_WQE_REACHED ->
                new AsyncEvent(type, (QueuePair) sources.get(IbvAsyncEvent.QP.get(struct)), null, 0);
            case PORT_ACTIVE, PORT_ERR, LID_CHANGE, PKEY_CHANGE, SM_CHANGE, CLIENT_REREGISTER, GID_CHANGE ->
                new AsyncEvent(type, null, null, IbvAsyncEvent.PORT_NUM.get(struct));
            default -> new AsyncEvent(type, null, null, 0);
        };
    }
}
