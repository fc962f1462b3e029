package io.farwire.verbs;

import static io.farwire.verbs.internal.Constants.IBV_QPS_ERR;
import static io.farwire.verbs.internal.Constants.IBV_QPS_INIT;
import static io.farwire.verbs.internal.Constants.IBV_QPS_RTR;
import static io.farwire.verbs.internal.Constants.IBV_QPS_RTS;
import static io.farwire.verbs.internal.Constants.IBV_QPS_SQD;
import static io.farwire.verbs.internal.Constants.IBV_QP_ACCESS_FLAGS;
import static io.farwire.verbs.internal.Constants.IBV_QP_AV;
import static io.farwire.verbs.internal.Constants.IBV_QP_DEST_QPN;
import static io.farwire.verbs.internal.Constants.IBV_QP_MAX_DEST_RD_ATOMIC;
import static io.farwire.verbs.internal.Constants.IBV_QP_MAX_QP_RD_ATOMIC;
import static io.farwire.verbs.internal.Constants.IBV_QP_MIN_RNR_TIMER;
import static io.farwire.verbs.internal.Constants.IBV_QP_PATH_MTU;
import static io.farwire.verbs.internal.Constants.IBV_QP_PKEY_INDEX;
import static io.farwire.verbs.internal.Constants.IBV_QP_PORT;
import static io.farwire.verbs.internal.Constants.IBV_QP_RETRY_CNT;
import static io.farwire.verbs.internal.Constants.IBV_QP_RNR_RETRY;
import static io.farwire.verbs.internal.Constants.IBV_QP_RQ_PSN;
import static io.farwire.verbs.internal.Constants.IBV_QP_SQ_PSN;
import static io.farwire.verbs.internal.Constants.IBV_QP_STATE;
import static io.farwire.verbs.internal.Constants.IBV_QP_TIMEOUT;

import io.farwire.verbs.internal.DataPath;
import io.farwire.verbs.internal.Function;
import io.farwire.verbs.internal.VerbsStructs.IbvEce;
import io.farwire.verbs.internal.VerbsStructs.IbvQp;
import io.farwire.verbs.internal.VerbsStructs.IbvQpAttr;
import io.farwire.verbs.internal.VerbsStructs.IbvQpInitAttr;
import java.lang.foreign.Arena;
import java.util.Objects;
import java.util.Optional;

/**
 * One end of a reliable connection, from {@link ProtectionDomain#createQueuePair}.
 *
 * <p>One thread at a time may post; posting takes no lock and allocates nothing. Any thread may close it: that waits
 * for a post in progress, closes the {@link CmId} that connected it, and makes later calls throw. Once it is closed the
 * card has let go of its buffers, but their completions may never appear; to get them all, {@link #moveToError} and
 * poll first.
 */
public final class QueuePair extends DataPathResource {
    /**
     * The sizes of a queue pair.
     *
     * @param sendDepth the most send requests whose completions have not been polled
     * @param receiveDepth the most posted receives
     * @param maxGather the most buffers in a send request
     * @param maxScatter the most buffers in a receive
     * @param maxInline the most inline bytes in a request
     */
    public record Capacity(int sendDepth, int receiveDepth, int maxGather, int maxScatter, int maxInline) {
        /** Checks that no size is negative. */
        public Capacity {
            if ((sendDepth | receiveDepth | maxGather | maxScatter | maxInline) < 0) {
                throw new IllegalArgumentException("The sizes of a queue pair cannot be negative.");
            }
        }

        void writeTo(long struct) {
            IbvQpInitAttr.MAX_SEND_WR.set(struct, sendDepth);
            IbvQpInitAttr.MAX_RECV_WR.set(struct, receiveDepth);
            IbvQpInitAttr.MAX_SEND_SGE.set(struct, maxGather);
            IbvQpInitAttr.MAX_RECV_SGE.set(struct, maxScatter);
            IbvQpInitAttr.MAX_INLINE_DATA.set(struct, maxInline);
        }

        static Capacity copyOf(long struct) {
            return new Capacity(
                    IbvQpInitAttr.MAX_SEND_WR.get(struct),
                    IbvQpInitAttr.MAX_RECV_WR.get(struct),
                    IbvQpInitAttr.MAX_SEND_SGE.get(struct),
                    IbvQpInitAttr.MAX_RECV_SGE.get(struct),
                    IbvQpInitAttr.MAX_INLINE_DATA.get(struct));
        }
    }

    final ProtectionDomain domain;

    private final DataPath postSend;
    private final DataPath postReceive;
    private final int number;
    private final int port;
    private final Capacity capacity;
    /** Some providers would take a send before this, and never run it. */
    private volatile boolean connected;

    QueuePair(ProtectionDomain domain, long handle, int port, Capacity capacity) {
        super(handle);
        this.domain = domain;
        this.postSend = domain.device.provider.postSend();
        this.postReceive = domain.device.provider.postReceive();
        this.number = IbvQp.QP_NUM.get(handle);
        this.port = port;
        this.capacity = capacity;
    }

    /** The number that a peer addresses, and that completions carry. The device reuses it after a close. */
    public int number() {
        return number;
    }

    /** The sizes that the device granted. Most are at least those asked for, but the inline size may be smaller. */
    public Capacity capacity() {
        return capacity;
    }

    /**
     * Posts {@code count} requests, starting at index {@code from}, with one native call.
     *
     * @throws PostException if the provider refuses one
     * @throws IllegalStateException if the queue pair is closed, or not yet connected
     */
    public void post(SendList list, int from, int count) {
        Objects.checkFromIndexSize(from, count, list.capacity());
        enter();
        try {
            if (!connected) {
                throw new IllegalStateException("This QueuePair cannot send until it is connected.");
            }
            if (count != 0) {
                list.post(postSend, this, from, count);
            }
        } finally {
            exit();
        }
    }

    /**
     * Posts {@code count} receives, starting at index {@code from}, with one native call. Post some before connecting,
     * since the peer may send at once.
     *
     * @throws PostException if the provider refuses one
     */
    public void post(ReceiveList list, int from, int count) {
        Objects.checkFromIndexSize(from, count, list.capacity());
        enter();
        try {
            if (count != 0) {
                list.post("ibv_post_recv", postReceive, handle, from, count);
            }
        } finally {
            exit();
        }
    }

    /** Connects by hand, to a peer whose address came by other means and which does the same. Not on iWARP. */
    public void connect(QueuePairPath path) {
        if (domain.device.isIwarp()) {
            throw new VerbsException(
                    "ibv_modify_qp",
                    Errno.EOPNOTSUPP,
                    "An iWARP queue pair cannot be connected by hand (EOPNOTSUPP). Use a CmId.");
        }
        try (Arena arena = Arena.ofConfined()) {
            long attributes = IbvQpAttr.TYPE.allocate(arena);
            path.writeTo(attributes, port);
            modify(
                    attributes,
                    IBV_QPS_RTR,
                    IBV_QP_STATE
                            | IBV_QP_AV
                            | IBV_QP_PATH_MTU
                            | IBV_QP_DEST_QPN
                            | IBV_QP_RQ_PSN
                            | IBV_QP_MAX_DEST_RD_ATOMIC
                            | IBV_QP_MIN_RNR_TIMER
                            | (path.hasPartition() ? IBV_QP_PKEY_INDEX : 0));
            modify(
                    attributes,
                    IBV_QPS_RTS,
                    IBV_QP_STATE
                            | IBV_QP_SQ_PSN
                            | IBV_QP_MAX_QP_RD_ATOMIC
                            | IBV_QP_RETRY_CNT
                            | IBV_QP_RNR_RETRY
                            | IBV_QP_TIMEOUT);
        }
        markConnected();
    }

    /**
     * A vendor's options for enhanced connection establishment (ECE), such as selective retransmission.
     *
     * @param vendorId the maker's PCI number
     */
    public record Enhancements(int vendorId, int options) {}

    /** Before connecting, what the card offers; afterwards, what it uses. Empty if it has no such options. */
    public Optional<Enhancements> enhancements() {
        try (var _ = pin();
                Arena arena = Arena.ofConfined()) {
            long struct = IbvEce.TYPE.allocate(arena);
            return Calls.attempt(Function.IBV_QUERY_ECE, handle, struct).failed()
                    ? Optional.empty()
                    : Optional.of(new Enhancements(IbvEce.VENDOR_ID.get(struct), IbvEce.OPTIONS.get(struct)));
        }
    }

    /** Passes on the peer's {@link #enhancements}, before {@link #connect}. Returns false if the card has no use for them. */
    public boolean enhance(Enhancements peer) {
        try (var _ = pin();
                Arena arena = Arena.ofConfined()) {
            long struct = IbvEce.TYPE.allocate(arena);
            IbvEce.VENDOR_ID.set(struct, peer.vendorId());
            IbvEce.OPTIONS.set(struct, peer.options());
            return !Calls.attempt(Function.IBV_SET_ECE, handle, struct).failed();
        }
    }

    /** Stops the queue pair for good. Outstanding requests complete with {@link CompletionStatus#WR_FLUSH_ERR}. */
    public void moveToError() {
        moveTo(IBV_QPS_ERR);
    }

    void moveTo(int state) {
        try (Arena arena = Arena.ofConfined()) {
            modify(IbvQpAttr.TYPE.allocate(arena), state, IBV_QP_STATE);
        }
    }

    /** The queue pair allows every remote operation that the device has; regions and windows decide the rest. */
    void initialize() {
        try (Arena arena = Arena.ofConfined()) {
            long attributes = IbvQpAttr.TYPE.allocate(arena);
            IbvQpAttr.QP_ACCESS_FLAGS.set(attributes, domain.device.remoteAccess());
            if (domain.device.isIwarp()) {
                modify(attributes, IBV_QPS_INIT, IBV_QP_STATE | IBV_QP_ACCESS_FLAGS);
            } else {

                IbvQpAttr.PORT_NUM.set(attributes, port);
                modify(attributes, IBV_QPS_INIT, IBV_QP_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX | IBV_QP_PORT);
            }
        }
    }

    void modify(long attributes, int state, int mask) {
        try (var _ = pin()) {
            IbvQpAttr.QP_STATE.set(attributes, state);
            Calls.check(
                    Function.IBV_MODIFY_QP,
                    " to " + nameOf(state),
                    Calls.attempt(Function.IBV_MODIFY_QP, handle, attributes, mask));
        }
    }

    private static String nameOf(int state) {
        return switch (state) {
            case IBV_QPS_INIT -> "INIT";
            case IBV_QPS_RTR -> "RTR";
            case IBV_QPS_RTS -> "RTS";
            case IBV_QPS_SQD -> "SQD";
            default -> "ERR";
        };
    }

    void markConnected() {
        connected = true;
    }

    @Override
    void destroy() {
        domain.device.eventSources.remove(handle);
        domain.destroyDespiteWindows(Function.IBV_DESTROY_QP, this);
    }
}
