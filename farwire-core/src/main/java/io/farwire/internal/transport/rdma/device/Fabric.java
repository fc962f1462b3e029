package io.farwire.internal.transport.rdma.device;

import io.farwire.internal.runtime.config.parse.IpNetwork;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** The RDMA devices of one machine. Any thread may use it. Its calls enter the kernel, but never wait for a peer. */
public interface Fabric extends AutoCloseable {
    /** The {@link #lockedMemoryLimit()} of a process that has none. */
    long UNLIMITED = Long.MAX_VALUE;

    /**
     * Why there is no device to use just now, with the fix; empty if there is one.
     *
     * @throws DeviceException for a {@linkplain DeviceException#isShortage() shortage} that keeps it from looking, as
     *     {@link #ports()} does
     */
    Optional<String> whyUnavailable();

    /** Every port, active or not, of every device that will open, as it is now. It is slow: prefer a worker. */
    List<Port> ports();

    /**
     * Where a machine's cards are, and what they reach.
     *
     * @param numaNodes by device, where that is known
     * @param bondMembers by network interface, for a bond that sends on several links at once
     * @param routes by network interface, the networks that it leads to through a router
     */
    record Topology(
            Map<String, Integer> numaNodes, Map<String, Integer> bondMembers, Map<String, List<IpNetwork>> routes) {
        public static final Topology UNKNOWN = new Topology(Map.of(), Map.of(), Map.of());
    }

    /** For some of {@link #ports()}. It is slow: prefer a worker. */
    default Topology topology(List<Port> ports) {
        return Topology.UNKNOWN;
    }

    /**
     * An address of a network interface.
     *
     * @param network the address with its prefix length
     */
    record IpAddress(String interfaceName, IpNetwork network, Optional<Ipoib> ipoib) {}

    /**
     * What an interface for IP over InfiniBand runs on.
     *
     * @param portGuid the low half of the port's GID
     * @param partitionKey it always claims full membership, so only the port's table tells that
     */
    record Ipoib(long portGuid, int partitionKey) {}

    /** Those of every interface, on a machine with these ports. It is slow: prefer a worker. */
    List<IpAddress> addresses(List<Port> ports);

    /** The NUMA node that the calling thread is running on, if that is known. */
    default OptionalInt currentNumaNode() {
        return OptionalInt.empty();
    }

    /** How an administrator has told a RoCE port to mark its packets, so that they take the lossless queue. */
    record Priority(int trafficClass, int serviceLevel) {
        public static final Priority NONE = new Priority(0, 0);
    }

    /** The priority that the connection manager gives to packets from this address. It is slow: prefer a worker. */
    Priority defaultPriority(Port port, Gid gid);

    /** The card of this name, which the fabric owns. It is the same object each time, until the device is removed. */
    RdmaDevice open(String device);

    /** A new channel to the connection manager, which the caller owns. */
    CmChannel openChannel();

    /** The bytes that this process may lock: RLIMIT_MEMLOCK, or {@link #UNLIMITED} with CAP_IPC_LOCK. */
    long lockedMemoryLimit();

    /** The size of a page, in which locked memory is counted. */
    int pageBytes();

    /** The port's {@code counters} and {@code hw_counters} by name; empty if they cannot be read. */
    Map<String, Long> counters(String device, int port);

    /** Closes the cards. Whatever was made from them must be closed first. */
    @Override
    void close();
}
