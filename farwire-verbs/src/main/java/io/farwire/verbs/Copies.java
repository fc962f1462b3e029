package io.farwire.verbs;

import static io.farwire.verbs.internal.Constants.IBV_ATOMIC_NONE;
import static io.farwire.verbs.internal.Constants.IBV_DEVICE_MEM_WINDOW_TYPE_2A;
import static io.farwire.verbs.internal.Constants.IBV_DEVICE_MEM_WINDOW_TYPE_2B;
import static io.farwire.verbs.internal.Constants.IBV_MTU_256;
import static io.farwire.verbs.internal.Constants.IBV_ODP_SUPPORT;
import static io.farwire.verbs.internal.Constants.IBV_ODP_SUPPORT_ATOMIC;
import static io.farwire.verbs.internal.Constants.IBV_ODP_SUPPORT_IMPLICIT;
import static io.farwire.verbs.internal.Constants.IBV_ODP_SUPPORT_READ;
import static io.farwire.verbs.internal.Constants.IBV_ODP_SUPPORT_RECV;
import static io.farwire.verbs.internal.Constants.IBV_ODP_SUPPORT_SEND;
import static io.farwire.verbs.internal.Constants.IBV_ODP_SUPPORT_WRITE;
import static io.farwire.verbs.internal.Constants.IBV_QPF_GRH_REQUIRED;

import io.farwire.verbs.internal.Memory;
import io.farwire.verbs.internal.VerbsStructs.IbvAsyncEvent;
import io.farwire.verbs.internal.VerbsStructs.IbvDeviceAttr;
import io.farwire.verbs.internal.VerbsStructs.IbvPortAttr;
import java.nio.ByteBuffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What queries and events say, copied out of their structs. The API shows interfaces, which can gain fields. */
final class Copies {
    private Copies() {}

    record OfDevice(
            String firmware,
            long guid,
            int vendorId,
            int partId,
            int ports,
            long maxRegionBytes,
            int maxQueuePairs,
            int maxQueueDepth,
            int maxGather,
            int maxReadGather,
            int maxCompletionQueues,
            int maxCompletionEntries,
            int maxRegions,
            int maxProtectionDomains,
            int maxWindows,
            int maxInitiatorDepth,
            int maxResponderDepth,
            boolean atomics,
            OnDemandPaging onDemandPaging)
            implements DeviceAttributes {
        static DeviceAttributes at(long struct) {
            long paging = IbvDeviceAttr.GENERAL_CAPS.get(struct);
            int operations = IbvDeviceAttr.RC_ODP_CAPS.get(struct);
            boolean windows = (IbvDeviceAttr.DEVICE_CAP_FLAGS.get(struct)
                            & (IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B))
                    != 0;
            long regionBytes = IbvDeviceAttr.MAX_MR_SIZE.get(struct);
            return new OfDevice(
                    IbvDeviceAttr.FW_VER.string(struct),
                    ByteBuffer.wrap(Memory.bytes(struct + IbvDeviceAttr.NODE_GUID.offset(), Long.BYTES))
                            .getLong(),
                    IbvDeviceAttr.VENDOR_ID.get(struct),
                    IbvDeviceAttr.VENDOR_PART_ID.get(struct),
                    IbvDeviceAttr.PHYS_PORT_CNT.get(struct),
                    regionBytes < 0 ? Long.MAX_VALUE : regionBytes,
                    IbvDeviceAttr.MAX_QP.get(struct),
                    IbvDeviceAttr.MAX_QP_WR.get(struct),
                    IbvDeviceAttr.MAX_SGE.get(struct),
                    IbvDeviceAttr.MAX_SGE_RD.get(struct),
                    IbvDeviceAttr.MAX_CQ.get(struct),
                    IbvDeviceAttr.MAX_CQE.get(struct),
                    IbvDeviceAttr.MAX_MR.get(struct),
                    IbvDeviceAttr.MAX_PD.get(struct),
                    windows ? IbvDeviceAttr.MAX_MW.get(struct) : 0,
                    IbvDeviceAttr.MAX_QP_INIT_RD_ATOM.get(struct),
                    IbvDeviceAttr.MAX_QP_RD_ATOM.get(struct),
                    IbvDeviceAttr.ATOMIC_CAP.get(struct) != IBV_ATOMIC_NONE,
                    new OfPaging(
                            (paging & IBV_ODP_SUPPORT) != 0,
                            (paging & IBV_ODP_SUPPORT) != 0 && (paging & IBV_ODP_SUPPORT_IMPLICIT) != 0,
                            (operations & IBV_ODP_SUPPORT_SEND) != 0,
                            (operations & IBV_ODP_SUPPORT_RECV) != 0,
                            (operations & IBV_ODP_SUPPORT_WRITE) != 0,
                            (operations & IBV_ODP_SUPPORT_READ) != 0,
                            (operations & IBV_ODP_SUPPORT_ATOMIC) != 0));
        }
    }

    record OfPaging(
            boolean supported,
            boolean implicit,
            boolean send,
            boolean receive,
            boolean write,
            boolean read,
            boolean atomic)
            implements DeviceAttributes.OnDemandPaging {}

    record OfPort(
            int number,
            State state,
            LinkLayer linkLayer,
            int activeMtu,
            int maxMtu,
            long maxMessageBytes,
            int lid,
            int gidTableLength,
            boolean requiresGid)
            implements PortAttributes {
        static PortAttributes at(int number, long struct) {
            return new OfPort(
                    number,
                    Calls.decode(State.values(), IbvPortAttr.STATE.get(struct)),
                    Calls.decode(LinkLayer.values(), IbvPortAttr.LINK_LAYER.get(struct)),
                    mtuBytes(IbvPortAttr.ACTIVE_MTU.get(struct)),
                    mtuBytes(IbvPortAttr.MAX_MTU.get(struct)),
                    Integer.toUnsignedLong(IbvPortAttr.MAX_MSG_SZ.get(struct)),
                    IbvPortAttr.LID.get(struct),
                    IbvPortAttr.GID_TBL_LEN.get(struct),
                    (IbvPortAttr.FLAGS.get(struct) & IBV_QPF_GRH_REQUIRED) != 0);
        }

        private static int mtuBytes(int code) {
            return code < IBV_MTU_256 ? 0 : 256 << (code - IBV_MTU_256);
        }
    }

    record OfGid(int index, Gid gid, GidEntry.Type type, int interfaceIndex) implements GidEntry {}

    record OfEvent(
            AsyncEvent.Type type,
            @Nullable QueuePair queuePair,
            @Nullable CompletionQueue completionQueue,
            int port) implements AsyncEvent {
        static AsyncEvent at(long struct, Map<Long, Resource> sources) {
            AsyncEvent.Type type = Calls.decode(AsyncEvent.Type.values(), IbvAsyncEvent.EVENT_TYPE.get(struct));
            return switch (type) {
                case CQ_ERR -> new OfEvent(type, null, (CompletionQueue) sources.get(IbvAsyncEvent.CQ.get(struct)), 0);
                case QP_FATAL,
                        QP_REQ_ERR,
                        QP_ACCESS_ERR,
                        COMM_EST,
                        SQ_DRAINED,
                        PATH_MIG,
                        PATH_MIG_ERR,
                        QP_LAST_WQE_REACHED ->
                    new OfEvent(type, (QueuePair) sources.get(IbvAsyncEvent.QP.get(struct)), null, 0);
                case PORT_ACTIVE, PORT_ERR, LID_CHANGE, PKEY_CHANGE, SM_CHANGE, CLIENT_REREGISTER, GID_CHANGE ->
                    new OfEvent(type, null, null, IbvAsyncEvent.PORT_NUM.get(struct));
                default -> new OfEvent(type, null, null, 0);
            };
        }
    }
}
