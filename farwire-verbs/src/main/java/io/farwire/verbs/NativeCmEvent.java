package io.farwire.verbs;

import io.farwire.verbs.internal.CmStructs.RdmaCmEvent;
import io.farwire.verbs.internal.Function;
import io.farwire.verbs.libc.HeapRetry;
import org.jspecify.annotations.Nullable;

/**
 * An event that librdmacm has handed over. The kernel will not give it again, and closing its id waits for its acknowledgement. So this is made
 * before the event is taken, and each step outlasts a full heap.
 */
final class NativeCmEvent {
    private static final HeapRetry<NativeCmEvent> COPY = new HeapRetry<>(NativeCmEvent::copy);
    private static final HeapRetry<NativeCmEvent> ACKNOWLEDGE =
            new HeapRetry<>(event -> Calls.call(Function.RDMA_ACK_CM_EVENT, event.struct));
    private static final HeapRetry<NativeCmEvent> REFUSE = new HeapRetry<>(NativeCmEvent::refuse);

    private final CmChannel channel;
    private final CmEvent.Type[] types = CmEvent.Type.values();
    private long struct;
    private long subject;
    private @Nullable CmId requested;
    private @Nullable CmEvent copy;

    NativeCmEvent(CmChannel channel) {
        this.channel = channel;
    }

    /** Returns null if another thread is closing the event's id. */
    @Nullable
    CmEvent copyAndAcknowledge(long taken) {
        struct = taken;
        subject = RdmaCmEvent.ID.get(struct);
        boolean isRequest = type() == CmEvent.Type.CONNECT_REQUEST;
        try {
            COPY.run(this);
            return copy;
        } finally {
            ACKNOWLEDGE.run(this);
            if (isRequest && copy == null) {
                REFUSE.run(this);
            }
        }
    }

    private CmEvent.Type type() {
        return Calls.decode(types, RdmaCmEvent.EVENT.get(struct));
    }

    private void copy() {
        if (type() != CmEvent.Type.CONNECT_REQUEST) {
            CmId id = channel.ids.get(subject);
            copy = id == null ? null : id.advance(type(), struct);
            return;
        }
        CmId listener = channel.ids.get(RdmaCmEvent.LISTEN_ID.get(struct));
        if (listener != null) {
            if (requested == null) {
                requested = new CmId(channel, subject);
            }
            copy = new CmEvent(type(), channel.add(requested), listener, 0, struct);
        }
    }

    /** The kernel rejects the request of an id that is destroyed. */
    private void refuse() {
        if (requested == null) {
            Calls.destroy(Function.RDMA_DESTROY_ID, subject);
        } else {
            requested.close();
        }
    }
}
