package io.farwire.internal.runtime.config;

import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.config.parse.IpNetwork;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The settings of the choice of a port, and of how its packets travel. */
public record RouteSettings(
        Optional<String> device,
        Optional<Integer> port,
        Optional<Integer> gidIndex,
        Optional<Integer> partitionKey,
        List<IpNetwork> networks,
        List<String> interfaces,
        Optional<Integer> mtu,
        Optional<Integer> trafficClass,
        Optional<Integer> serviceLevel,
        int hopLimit,
        Optional<Duration> ackTimeout,
        Optional<Integer> retries,
        Duration idleTimeout) {
    /** These give a setting as it would be written, for a message. */
    public String describeDevice() {
        return AllSettings.RDMA_DEVICE.assign(device);
    }

    public String describePort() {
        return AllSettings.RDMA_PORT.assign(port);
    }

    public String describeGidIndex() {
        return AllSettings.RDMA_GID_INDEX.assign(gidIndex);
    }

    public String describePartitionKey() {
        return AllSettings.RDMA_PKEY.assign(partitionKey);
    }

    public String describeNetworks() {
        return AllSettings.RDMA_NETWORKS.assign(networks);
    }

    public String describeInterfaces() {
        return AllSettings.RDMA_INTERFACES.assign(interfaces);
    }
}
