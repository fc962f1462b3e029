package io.farwire.verbs;

import static io.farwire.verbs.internal.Constants.IBV_ATOMIC_NONE;
import static io.farwire.verbs.internal.Constants.IBV_DEVICE_MEM_WINDOW_TYPE_2A;
import static io.farwire.verbs.internal.Constants.IBV_DEVICE_MEM_WINDOW_TYPE_2B;
import static io.farwire.verbs.internal.Constants.IBV_ODP_SUPPORT;
import static io.farwire.verbs.internal.Constants.IBV_ODP_SUPPORT_ATOMIC;
import static io.farwire.verbs.internal.Constants.IBV_ODP_SUPPORT_IMPLICIT;
import static io.farwire.verbs.internal.Constants.IBV_ODP_SUPPORT_READ;
import static io.farwire.verbs.internal.Constants.IBV_ODP_SUPPORT_RECV;
import static io.farwire.verbs.internal.Constants.IBV_ODP_SUPPORT_SEND;
import static io.farwire.verbs.internal.Constants.IBV_ODP_SUPPORT_WRITE;

import io.farwire.verbs.internal.Memory;
import io.farwire.verbs.internal.VerbsStructs.IbvDeviceAttr;
import java.nio.ByteBuffer;

/**
 * The limits and features of a device.
 *
 * @param firmware the firmware's version; empty for a software device
 * @param guid the node's GUID
 * @param vendorId the maker's IEEE number
 * @param partId the maker's number for the model
 * @param ports how many ports there are; they count from 1
 * @param maxRegionBytes the largest registration, at most {@link Long#MAX_VALUE}
 * @param maxQueuePairs the most queue pairs
 * @param maxQueueDepth the most requests in a send or receive queue
 * @param maxGather the most buffers in a request
 * @param maxReadGather the most buffers in a READ
 * @param maxCompletionQueues the most completion queues
 * @param maxCompletionEntries the most entries in a completion queue
 * @param maxRegions the most memory regions
 * @param maxProtectionDomains the most protection domains
 * @param maxWindows the most type-2 memory windows; 0 if the device has none
 * @param maxInitiatorDepth the most READs and atomics that a queue pair can have outstanding
 * @param maxResponderDepth the most READs and atomics that a queue pair can serve at once
 * @param atomics whether the device has compare-and-swap and fetch-and-add
 * @param onDemandPaging what works on memory that is not pinned
 */
public record DeviceAttributes(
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
        OnDemandPaging onDemandPaging) {

    /**
     * The on-demand paging capabilities for reliable connections.
     *
     * @param supported whether the device has it at all
     * @param implicit whether {@link ProtectionDomain#registerAddressSpace} works
     * @param send whether SEND can use such memory
     * @param receive whether a receive can
     * @param write whether WRITE can
     * @param read whether READ can
     * @param atomic whether atomics can
     */
    public record OnDemandPaging(
            boolean supported,
            boolean implicit,
            boolean send,
            boolean receive,
            boolean write,
            boolean read,
            boolean atomic) {}

    static DeviceAttributes copyOf(long struct) {
        long paging = IbvDeviceAttr.GENERAL_CAPS.get(struct);
        int operations = IbvDeviceAttr.RC_ODP_CAPS.get(struct);
        boolean windows = (IbvDeviceAttr.DEVICE_CAP_FLAGS.get(struct)
                        & (IBV_DEVICE_MEM_WINDOW_TYPE_2A | IBV_DEVICE_MEM_WINDOW_TYPE_2B))
                != 0;
        long regionBytes = IbvDeviceAttr.MAX_MR_SIZE.get(struct);
        return new DeviceAttributes(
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
                new OnDemandPaging(
                        (paging & IBV_ODP_SUPPORT) != 0,
                        (paging & IBV_ODP_SUPPORT) != 0 && (paging & IBV_ODP_SUPPORT_IMPLICIT) != 0,
                        (operations & IBV_ODP_SUPPORT_SEND) != 0,
                        (operations & IBV_ODP_SUPPORT_RECV) != 0,
                        (operations & IBV_ODP_SUPPORT_WRITE) != 0,
                        (operations & IBV_ODP_SUPPORT_READ) != 0,
                        (operations & IBV_ODP_SUPPORT_ATOMIC) != 0));
    }
}
