package io.farwire.verbs;

import static io.farwire.verbs.internal.Constants.IBV_QPS_ERR;
import static io.farwire.verbs.internal.Constants.IBV_QPS_INIT;
import static io.farwire.verbs.internal.Constants.IBV_QPS_RTR;
import static io.farwire.verbs.internal.Constants.IBV_QPS_RTS;
import static io.farwire.verbs.internal.Constants.IBV_QPS_SQD;
import static io.farwire.verbs.internal.Constants.RDMA_OPTION_ID;
import static io.farwire.verbs.internal.Constants.RDMA_OPTION_ID_ACK_TIMEOUT;
import static io.farwire.verbs.internal.Constants.RDMA_OPTION_ID_AFONLY;
import static io.farwire.verbs.internal.Constants.RDMA_OPTION_ID_REUSEADDR;
import static io.farwire.verbs.internal.Constants.RDMA_OPTION_ID_TOS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.farwire.verbs.internal.CmStructs.IbvSaPathRec;
import io.farwire.verbs.internal.CmStructs.RdmaCmEvent;
import io.farwire.verbs.internal.CmStructs.RdmaCmId;
import io.farwire.verbs.internal.CmUsers;
import io.farwire.verbs.internal.Field;
import io.farwire.verbs.internal.Function;
import io.farwire.verbs.internal.Memory;
import io.farwire.verbs.internal.Provider;
import io.farwire.verbs.internal.VerbsStructs.IbvContext;
import io.farwire.verbs.internal.VerbsStructs.IbvDevice;
import io.farwire.verbs.internal.VerbsStructs.IbvQpAttr;
import io.farwire.verbs.libc.FileDescriptors;
import io.farwire.verbs.libc.SocketAddresses;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A listener, or one end of a connection, in the RDMA connection manager. Its steps are asynchronous, and end in a
 * {@link CmEvent} on its channel:
 *
 * <ul>
 *   <li>To connect: {@link #resolveAddress}, {@link #resolveRoute}, {@link #connect}.
 *   <li>To serve: {@link #bind}, {@link #listen}, then {@link #accept} or {@link #reject} on each request's new id.
 * </ul>
 *
 * <p>The queue pair is the caller's, made on any {@link Device} opened under {@link #deviceName}. So one protection
 * domain and one completion queue can serve these connections and those made by hand. Closing the id ends the
 * connection and flushes the queue pair; closing the queue pair closes the id.
 *
 * <p>One thread at a time may drive an id, and any may close it. On iWARP, the kernel makes a close wait for the answer
 * to an outstanding {@link #connect}: for up to 10 s on siw.
 */
public final class CmId extends Resource {
    private volatile CmChannel channel;
    private volatile @Nullable QueuePair pair;

    private volatile @Nullable Retransmission retransmission;

    private record Retransmission(int ackTimeout, int retries) {}

    CmId(CmChannel channel, long handle) {
        super(handle);
        this.channel = channel;
    }

    /** Binds to a local address, which may be the wildcard. Port 0 picks a free one. */
    public void bind(InetSocketAddress local) {
        try (Arena arena = Arena.ofConfined()) {
            call(Function.RDMA_BIND_ADDR, " to " + local, handle, SocketAddresses.toNative(local, arena));
        }
    }

    /** Starts to deliver {@code CONNECT_REQUEST} events, of which at most {@code backlog} wait to be polled. */
    public void listen(int backlog) {
        call(Function.RDMA_LISTEN, "", handle, backlog);
    }

    /** Finds the device that reaches {@code remote}, from {@code local} if given. Ends in {@code ADDR_RESOLVED}. */
    public void resolveAddress(@Nullable InetSocketAddress local, InetSocketAddress remote, Duration timeout) {
        try (Arena arena = Arena.ofConfined()) {
            long source = local == null ? 0 : SocketAddresses.toNative(local, arena);
            call(
                    Function.RDMA_RESOLVE_ADDR,
                    " of " + remote,
                    handle,
                    source,
                    SocketAddresses.toNative(remote, arena),
                    millis(timeout));
        }
    }

    /** Finds the path to the resolved address. Ends in {@code ROUTE_RESOLVED}. */
    public void resolveRoute(Duration timeout) {
        deviceName(); // librdmacm follows the id's device without checking that it has one.
        CmUsers.INSTANCE.onResolvingRoute();
        call(Function.RDMA_RESOLVE_ROUTE, "", handle, millis(timeout));
    }

    /**
     * Asks the peer to connect to a new queue pair. Ends in {@code ESTABLISHED}, {@code REJECTED}, {@code UNREACHABLE}
     * or {@code CONNECT_ERROR}. On siw it may block while TCP connects, and throw if that fails. On iWARP this side
     * must send first.
     *
     * @param privateData up to 56 bytes, or 255 on iWARP
     */
    public void connect(QueuePair queuePair, CmParameters parameters, byte[] privateData) {
        try (var _ = pin();
                var _ = queuePair.pin();
                Arena arena = Arena.ofConfined()) {
            long struct = parameters.toNative(queuePair, privateData, arena);
            attach(queuePair, () -> {
                transition(queuePair, IBV_QPS_INIT, null);
                call(Function.RDMA_CONNECT, "", handle, struct);
            });
        }
    }

    /**
     * Accepts this id's request with a new queue pair. Ends in {@code ESTABLISHED}, which messages may precede. On
     * iWARP, wait for the peer's first message before sending.
     *
     * @param privateData up to 196 bytes, or 255 on iWARP
     */
    public void accept(QueuePair queuePair, CmParameters parameters, byte[] privateData) {
        try (var _ = pin();
                var _ = queuePair.pin();
                Arena arena = Arena.ofConfined()) {
            long struct = parameters.toNative(queuePair, privateData, arena);
            attach(queuePair, () -> {
                bringUp(queuePair, parameters);
                call(Function.RDMA_ACCEPT, "", handle, struct);
            });
            queuePair.markConnected();
        }
    }

    /**
     * Refuses this id's request. The id must still be closed.
     *
     * @param privateData up to 148 bytes, or 255 on iWARP
     */
    public void reject(byte[] privateData) {
        try (Arena arena = Arena.ofConfined()) {
            call(Function.RDMA_REJECT, "", handle, CmParameters.privateData(privateData, arena), privateData.length);
        }
    }

    /**
     * Reports an {@link AsyncEvent.Type#COMM_EST} event, so that a lost handshake packet does not stall the connection.
     */
    @SuppressWarnings("EnumOrdinal") // The ordinals are the C values.
    public void notifyEstablished() {
        try (var _ = pin()) {
            Function.Result result = Calls.attempt(Function.RDMA_NOTIFY, handle, AsyncEvent.Type.COMM_EST.ordinal());
            if (!Calls.failedWith(result, Errno.EISCONN)) {
                Calls.check(Function.RDMA_NOTIFY, "", result);
            }
        }
    }

    /**
     * Ends the connection and flushes the queue pair. Both sides get {@code DISCONNECTED}, and both should call this.
     * It does nothing if there is no connection.
     */
    public void disconnect() {
        try (var _ = pin()) {
            QueuePair connected = pair;
            if (connected == null) {
                return;
            }
            // On iWARP this state closes the stream in good order, where the error state would reset it.
            stop(connected.domain.device.isIwarp() ? IBV_QPS_SQD : IBV_QPS_ERR);
            Function.Result result = Calls.attempt(Function.RDMA_DISCONNECT, handle);
            if (!Calls.failedWith(result, Errno.EINVAL)) {
                Calls.check(Function.RDMA_DISCONNECT, "", result);
            }
        }
    }

    /** Moves this id, with its pending events, to another channel, which owns it from then on. */
    public void migrateTo(CmChannel target) {
        CmChannel source = channel;
        try (var _ = pin();
                var _ = source.pin();
                var _ = target.pin()) {
            if (target.equals(source)) {
                return;
            }
            // The target's thread may see an event before the call returns.
            target.add(this);
            CmChannel left = target;
            try {
                Calls.call(Function.RDMA_MIGRATE_ID, handle, target.handle);
                channel = target;
                left = source;
            } finally {
                left.ids.remove(handle);
                leave(left);
            }
        }
    }

    /** Sets the DSCP and ECN byte. It must precede {@link #resolveRoute} or {@link #listen}. */
    public void setTypeOfService(int value) {
        setOption(RDMA_OPTION_ID_TOS, Calls.inRange("type of service", value, 0, 255), Byte.BYTES);
    }

    /** Sets the timeout of {@link QueuePairPath#ackTimeout}. It must precede {@link #connect} or {@link #accept}. */
    public void setAckTimeout(int exponent) {
        setOption(RDMA_OPTION_ID_ACK_TIMEOUT, Calls.inRange("ack timeout", exponent, 0, 31), Byte.BYTES);
    }

    /**
     * Gives this side's queue pair its own {@link QueuePairPath#ackTimeout} and {@link QueuePairPath#retries}, in place of
     * those that the connection manager negotiates. It must precede {@link #connect} or {@link #accept}. iWARP ignores it.
     */
    public void setRetransmission(int ackTimeout, int retries) {
        retransmission = new Retransmission(
                Calls.inRange("ack timeout", ackTimeout, 0, 31), Calls.inRange("retry count", retries, 0, 7));
    }

    /** Like {@code SO_REUSEADDR}. It must precede {@link #bind}. */
    public void setReuseAddress(boolean reuse) {
        setOption(RDMA_OPTION_ID_REUSEADDR, reuse ? 1 : 0, Integer.BYTES);
    }

    /** Like {@code IPV6_V6ONLY}. It must precede {@link #bind}. */
    public void setIpv6Only(boolean only) {
        setOption(RDMA_OPTION_ID_AFONLY, only ? 1 : 0, Integer.BYTES);
    }

    /** The local address, once bound or resolved. */
    public InetSocketAddress localAddress() {
        return address(RdmaCmId.SRC_STORAGE, "local");
    }

    /** The peer's address, once resolved or requested. */
    public InetSocketAddress remoteAddress() {
        return address(RdmaCmId.DST_STORAGE, "peer");
    }

    /** The device that the queue pair must be on, once the address is resolved or a request has come. */
    public String deviceName() {
        try (var _ = pin()) {
            long context = RdmaCmId.VERBS.get(handle);
            if (context == 0) {
                throw new IllegalStateException("This CmId has no device yet. Wait for ADDR_RESOLVED.");
            }
            return IbvDevice.NAME.string(IbvContext.DEVICE.get(context));
        }
    }

    /** The port of that device; 0 while there is none. */
    public int devicePort() {
        try (var _ = pin()) {
            return RdmaCmId.PORT_NUM.get(handle);
        }
    }

    /** The traffic class of the resolved route. Unless {@link #setTypeOfService} was called, it is the port's default. */
    public int trafficClass() {
        return ofRoute(IbvSaPathRec.TRAFFIC_CLASS);
    }

    /** The service level of the resolved route, which on RoCE is the priority that its traffic class maps to. */
    public int serviceLevel() {
        return ofRoute(IbvSaPathRec.SL);
    }

    private int ofRoute(Field.U8 field) {
        try (var _ = pin()) {
            if (RdmaCmId.NUM_PATHS.get(handle) < 1) {
                throw new IllegalStateException(
                        "This CmId has no path record. Wait for ROUTE_RESOLVED, which on iWARP brings none.");
            }
            return field.get(RdmaCmId.PATH_REC.get(handle));
        }
    }

    /** Does for the caller's queue pair what librdmacm does for its own when an event arrives. */
    @Nullable
    CmEvent advance(CmEvent.Type type, long struct) {
        if (!tryPin()) {
            return null;
        }
        try {
            if (type == CmEvent.Type.CONNECT_RESPONSE) {
                return establish(struct);
            }
            QueuePair connected = pair;
            if (type == CmEvent.Type.ESTABLISHED && connected != null) {
                connected.markConnected();
            } else if (type == CmEvent.Type.REJECTED) {
                stop(IBV_QPS_ERR);
            } else if (type == CmEvent.Type.DEVICE_REMOVAL) {
                releaseRemovedDevice();
            }
            return new CmEvent(type, this, null, RdmaCmEvent.STATUS.get(struct), struct);
        } finally {
            unpin();
        }
    }

    /**
     * A card's driver cuts off the contexts of a removed device, but rxe and siw wait for them to close, and librdmacm
     * keeps its own. Without this, the device could not be removed, nor come back, while any channel is open.
     */
    private void releaseRemovedDevice() {
        long context = RdmaCmId.VERBS.get(handle);
        if (context != 0 && Provider.of(context).isSoftware()) {
            FileDescriptors.revoke(IbvContext.ASYNC_FD.get(context));
            FileDescriptors.revoke(IbvContext.CMD_FD.get(context));
        }
    }

    private @Nullable CmEvent establish(long struct) {
        QueuePair connected = pair;
        if (connected == null) {
            return null;
        }
        CmEvent established = new CmEvent(CmEvent.Type.ESTABLISHED, this, null, 0, struct);
        try {
            bringUp(connected, null);
            Calls.call(Function.RDMA_ESTABLISH, handle);
            connected.markConnected();
            return established;
        } catch (VerbsException e) {
            stop(IBV_QPS_ERR);
            return new CmEvent(
                    CmEvent.Type.CONNECT_ERROR, this, null, -e.errno().code(), struct);
        } catch (IllegalStateException e) {
            return null; // Another thread is closing the queue pair, and this id with it.
        }
    }

    /**
     * Runs the first step of a connection with the queue pair attached, since its event may reach another thread first.
     */
    private void attach(QueuePair queuePair, Runnable step) {
        String device = deviceName();
        if (!device.equals(queuePair.domain.device.name())) {
            throw new IllegalArgumentException("The queue pair is on %s, but this connection goes through %s."
                    .formatted(queuePair.domain.device, device));
        }
        if (pair != null || !queuePair.dependents().isEmpty()) {
            throw new IllegalStateException("An id and a queue pair each serve one connection. Make new ones.");
        }
        pair = queuePair;
        try {
            step.run();
        } catch (RuntimeException e) {
            pair = null;
            throw e;
        }
        // iWARP holds the queue pair until the id is destroyed, so the id must go first.
        queuePair.adopt(this);
    }

    private void bringUp(QueuePair queuePair, @Nullable CmParameters accepted) {
        transition(queuePair, IBV_QPS_INIT, accepted);
        transition(queuePair, IBV_QPS_RTR, accepted);
        transition(queuePair, IBV_QPS_RTS, accepted);
    }

    /** Applies the attributes that the kernel has negotiated; an accepting side brings its own READ depths. */
    private void transition(QueuePair queuePair, int state, @Nullable CmParameters accepted) {
        try (Arena arena = Arena.ofConfined()) {
            long attributes = IbvQpAttr.TYPE.allocate(arena);
            MemorySegment mask = arena.allocate(JAVA_INT);
            IbvQpAttr.QP_STATE.set(attributes, state);
            Calls.call(Function.RDMA_INIT_QP_ATTR, handle, attributes, mask.address());
            if (accepted != null) {
                IbvQpAttr.MAX_RD_ATOMIC.set(attributes, accepted.initiatorDepth());
                IbvQpAttr.MAX_DEST_RD_ATOMIC.set(attributes, accepted.responderDepth());
            }
            IbvQpAttr.QP_ACCESS_FLAGS.set(
                    attributes,
                    IbvQpAttr.QP_ACCESS_FLAGS.get(attributes)
                            & (queuePair.domain.device.remoteAccess() | ~Access.REMOTE));
            Retransmission own = retransmission;
            if (own != null) {
                IbvQpAttr.TIMEOUT.set(attributes, own.ackTimeout());
                IbvQpAttr.RETRY_CNT.set(attributes, own.retries());
            }
            queuePair.modify(attributes, state, mask.get(JAVA_INT, 0));
        }
    }

    private void stop(int state) {
        QueuePair connected = pair;
        if (connected != null) {
            try {
                connected.moveTo(state);
            } catch (VerbsException | IllegalStateException _) {
                // It is closed, has failed already, or has lost its device: stopped, in each case.
            }
        }
    }

    private void setOption(int option, int value, int bytes) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment data = bytes == Byte.BYTES
                    ? arena.allocateFrom(JAVA_BYTE, (byte) value)
                    : arena.allocateFrom(JAVA_INT, value);
            call(Function.RDMA_SET_OPTION, "", handle, RDMA_OPTION_ID, option, data.address(), bytes);
        }
    }

    private InetSocketAddress address(Field field, String which) {
        try (var _ = pin()) {
            MemorySegment struct = Memory.ALL.asSlice(handle + field.offset(), SocketAddresses.MAX_INET_BYTES);
            if (!SocketAddresses.isInet(struct)) {
                throw new IllegalStateException("This CmId has no " + which + " address yet.");
            }
            return SocketAddresses.read(struct);
        }
    }

    private void call(Function function, String subject, long... arguments) {
        try (var _ = pin()) {
            Calls.check(function, subject, Calls.attempt(function, arguments));
        }
    }

    private static int millis(Duration timeout) {
        return Math.clamp(TimeUnit.MILLISECONDS.convert(timeout), 1, Integer.MAX_VALUE);
    }

    @Override
    void destroy() {
        channel.ids.remove(handle);
        Calls.destroy(Function.RDMA_DESTROY_ID, handle);
    }

    @Override
    void afterDestroy() {
        stop(IBV_QPS_ERR);
    }
}
