package io.farwire.sim;

import io.farwire.internal.transport.rdma.device.CmChannel;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Fabric.IpAddress;
import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** A machine with several cards. Its connection manager knows only the first. */
public final class SimMachine implements Fabric {
    private final List<SimHost> cards;
    private Topology topology = Topology.UNKNOWN;

    SimMachine(List<SimHost> cards) {
        this.cards = cards;
    }

    public List<SimHost> cards() {
        return cards;
    }

    public void setTopology(Topology topology) {
        this.topology = topology;
    }

    @Override
    public Topology topology(List<Port> ports) {
        return topology;
    }

    @Override
    public OptionalInt currentNumaNode() {
        return OptionalInt.of(0);
    }

    @Override
    public Optional<String> whyUnavailable() {
        return cards.stream().anyMatch(SimHost::isPresent)
                ? Optional.empty()
                : cards.getFirst().whyUnavailable();
    }

    @Override
    public List<Port> ports() {
        return cards.stream().flatMap(card -> card.ports().stream()).toList();
    }

    @Override
    public RdmaDevice open(String device) {
        return named(device).open(device);
    }

    private SimHost named(String device) {
        return cards.stream()
                .filter(card -> card.device.equals(device))
                .findFirst()
                .orElseThrow();
    }

    @Override
    public CmChannel openChannel() {
        return cards.getFirst().openChannel();
    }

    @Override
    public List<IpAddress> addresses(List<Port> ports) {
        return cards.stream().flatMap(card -> card.addresses(ports).stream()).toList();
    }

    @Override
    public int pageBytes() {
        return cards.getFirst().pageBytes();
    }

    @Override
    public Priority defaultPriority(Port port, Gid gid) {
        return named(port.device()).defaultPriority(port, gid);
    }

    @Override
    public long lockedMemoryLimit() {
        return cards.getFirst().lockedMemoryLimit();
    }

    @Override
    public Map<String, Long> counters(String device, int port) {
        return named(device).counters(device, port);
    }

    @Override
    public void close() {
        cards.forEach(SimHost::close);
    }
}
