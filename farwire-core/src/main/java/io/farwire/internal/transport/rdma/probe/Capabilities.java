package io.farwire.internal.transport.rdma.probe;

import io.farwire.internal.transport.rdma.device.DeviceInfo;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;

/**
 * What a card has been seen to do.
 *
 * @param maxInlineBytes the most that a queue pair is granted, and really sends inline
 * @param windows whether it binds memory windows of type 2
 * @param implicitPaging whether {@link ProtectionDomain#registerEverything()} works
 */
public record Capabilities(DeviceInfo info, int maxInlineBytes, boolean windows, boolean implicitPaging) {
    public int maxGather() {
        return info.breaksGatherLists() ? 1 : info.maxGather();
    }
}
