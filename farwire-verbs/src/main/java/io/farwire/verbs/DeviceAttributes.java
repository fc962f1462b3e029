package io.farwire.verbs;

/** The limits and features of a device. Immutable. */
public sealed interface DeviceAttributes permits Copies.OfDevice {
    /** The firmware's version; empty for a software device. */
    String firmware();

    /** The node's GUID. */
    long guid();

    /** The maker's IEEE number. */
    int vendorId();

    /** The maker's number for the model. */
    int partId();

    /** How many ports there are; they count from 1. */
    int ports();

    /** The largest registration, at most {@link Long#MAX_VALUE}. */
    long maxRegionBytes();

    /** The most queue pairs. */
    int maxQueuePairs();

    /** The most requests in a send or receive queue. */
    int maxQueueDepth();

    /** The most buffers in a request. */
    int maxGather();

    /** The most buffers in a READ. */
    int maxReadGather();

    /** The most completion queues. */
    int maxCompletionQueues();

    /** The most entries in a completion queue. */
    int maxCompletionEntries();

    /** The most memory regions. */
    int maxRegions();

    /** The most protection domains. */
    int maxProtectionDomains();

    /** The most type-2 memory windows; 0 if the device has none. */
    int maxWindows();

    /** The most READs and atomics that a queue pair can have outstanding. */
    int maxInitiatorDepth();

    /** The most READs and atomics that a queue pair can serve at once. */
    int maxResponderDepth();

    /** Whether the device has compare-and-swap and fetch-and-add. */
    boolean atomics();

    /** What works on memory that is not pinned. */
    OnDemandPaging onDemandPaging();

    /** The on-demand paging capabilities for reliable connections. Immutable. */
    sealed interface OnDemandPaging permits Copies.OfPaging {
        /** Whether the device has it at all. */
        boolean supported();

        /** Whether {@link ProtectionDomain#registerAddressSpace} works. */
        boolean implicit();

        /** Whether SEND can use such memory. */
        boolean send();

        /** Whether a receive can. */
        boolean receive();

        /** Whether WRITE can. */
        boolean write();

        /** Whether READ can. */
        boolean read();

        /** Whether atomics can. */
        boolean atomic();
    }
}
