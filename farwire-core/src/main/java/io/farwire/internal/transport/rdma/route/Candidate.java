package io.farwire.internal.transport.rdma.route;

import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;

/**
 * A local address that RDMA could use.
 *
 * @param interfaceName empty if there is none or it is not known
 */
public record Candidate(Port port, Gid gid, String interfaceName, RdmaAddress address) {
    /** As in "GID 3, RoCE v2 10.0.0.1/24 on eth0". */
    public String describeWithinPort() {
        return (port.iwarp() ? "" : "GID " + gid.index() + ", ")
                + address
                + (interfaceName.isEmpty() ? "" : " on " + interfaceName);
    }

    @Override
    public String toString() {
        return name(port) + " (" + describeWithinPort() + ")";
    }

    static String name(Port port) {
        return port.device() + " port " + port.number();
    }
}
