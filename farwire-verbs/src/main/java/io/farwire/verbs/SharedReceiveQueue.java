package io.farwire.verbs;

import io.farwire.verbs.internal.DataPath;
import io.farwire.verbs.internal.Function;
import io.farwire.verbs.internal.VerbsStructs.IbvContext;
import java.util.Objects;

/**
 * Receives that several queue pairs draw on, from {@link ProtectionDomain#createSharedReceiveQueue}. A completion's
 * {@linkplain Completions#queuePairNumber queue-pair number} tells whose message it was.
 *
 * <p>A peer that sends more than was agreed takes the other peers' buffers, so share one only between peers that you trust. One thread at a
 * time may post. Closing it closes its queue pairs.
 */
public final class SharedReceiveQueue extends DataPathResource {
    final ProtectionDomain domain;
    private final DataPath postReceive;
    private final int depth;

    SharedReceiveQueue(ProtectionDomain domain, long handle, int depth) {
        super(handle);
        this.domain = domain;
        this.postReceive = DataPath.at(IbvContext.POST_SRQ_RECV.get(domain.device.handle), false);
        this.depth = depth;
    }

    /** The most posted receives, as the device granted it. */
    public int depth() {
        return depth;
    }

    /**
     * Posts {@code count} receives, starting at index {@code from}, with one native call.
     *
     * @throws PostException if the provider refuses one
     */
    public void post(ReceiveList list, int from, int count) {
        Objects.checkFromIndexSize(from, count, list.capacity());
        enter();
        try {
            if (count != 0) {
                list.post("ibv_post_srq_recv", postReceive, handle, from, count);
            }
        } finally {
            exit();
        }
    }

    @Override
    void destroy() {
        Calls.destroy(Function.IBV_DESTROY_SRQ, handle);
    }
}
