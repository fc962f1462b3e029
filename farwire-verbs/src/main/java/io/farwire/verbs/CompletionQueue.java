package io.farwire.verbs;

import io.farwire.verbs.internal.DataPath;
import io.farwire.verbs.internal.Function;
import io.farwire.verbs.internal.VerbsStructs.IbvCq;
import org.jspecify.annotations.Nullable;

/**
 * Where finished requests are reported. An overrun ruins it, so size it for every slot of every queue that feeds it.
 *
 * <p>One thread at a time may poll, arm and resize; polling and arming take no lock and allocate nothing. Any thread
 * may close it: that waits for a call in progress, closes the queue pairs that feed it, and makes later calls throw.
 */
public final class CompletionQueue extends DataPathResource {
    final Device device;

    private final @Nullable CompletionChannel channel;
    private final DataPath poll;
    private final DataPath arm;

    CompletionQueue(Device device, @Nullable CompletionChannel channel, long handle) {
        super(handle);
        this.device = device;
        this.channel = channel;
        this.poll = device.provider.poll();
        this.arm = device.provider.arm();
    }

    /** Moves as many completions as are ready and fit into {@code batch}, and returns how many. Never blocks. */
    public int poll(Completions batch) {
        int count;
        enter();
        try {
            count = poll.call(handle, batch.capacity(), batch.address);
        } finally {
            exit();
        }
        batch.filled(Math.max(count, 0));
        if (count < 0) {
            throw new VerbsException("ibv_poll_cq", "", Errno.EIO.code());
        }
        return count;
    }

    /** Asks for one notification on the channel, when the next completion arrives. */
    public void arm() {
        arm(0);
    }

    /** Asks for one notification, when a request fails or a {@link SendList#SOLICITED} message arrives. */
    public void armForSolicited() {
        arm(1);
    }

    private void arm(int solicitedOnly) {
        if (channel == null) {
            throw new IllegalStateException("This queue has no channel to notify. Create it from a CompletionChannel.");
        }
        int status;
        enter();
        try {
            status = arm.call(handle, solicitedOnly, 0);
        } finally {
            exit();
        }
        if (status != 0) {
            throw new VerbsException("ibv_req_notify_cq", "", Math.abs(status));
        }
    }

    /** How many entries fit, which may be more than was asked for. */
    public int capacity() {
        try (var _ = pin()) {
            return IbvCq.CQE.get(handle);
        }
    }

    /**
     * Changes the capacity to at least this many entries, keeping those not yet polled.
     *
     * @return false if the device cannot resize queues
     */
    public boolean resize(int entries) {
        Calls.inRange("number of entries", entries, 1, Integer.MAX_VALUE);
        try (var _ = pin()) {
            Function.Result result = Calls.attempt(Function.IBV_RESIZE_CQ, handle, entries);
            if (Calls.failedWith(result, Errno.EOPNOTSUPP) || Calls.failedWith(result, Errno.ENOSYS)) {
                return false;
            }
            Calls.check(Function.IBV_RESIZE_CQ, " to " + entries + " entries", result);
            return true;
        }
    }

    @Override
    void destroy() {
        device.eventSources.remove(handle);
        if (channel != null) {
            channel.forget(this);
        }
        Calls.destroy(Function.IBV_DESTROY_CQ, handle);
    }
}
