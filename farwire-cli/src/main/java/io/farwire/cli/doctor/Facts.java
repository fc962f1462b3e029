package io.farwire.cli.doctor;

import io.farwire.Transport;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.os.Pollers;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.verbs.VerbsFabric;
import io.farwire.internal.transport.rdma.probe.Capabilities;
import io.farwire.internal.transport.rdma.probe.CapabilityProbe;
import io.farwire.internal.transport.rdma.route.Candidates;
import io.farwire.internal.transport.rdma.route.HostPorts;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;

/**
 * All that the checks know.
 *
 * @param nativeCalls whether the platform and the settings allow them
 * @param cards by device name
 * @param failedCards why each of the others could not be probed
 */
record Facts(
        Config config,
        boolean nativeCalls,
        HostPorts machine,
        Map<String, Capabilities> cards,
        Map<String, String> failedCards,
        DeviceFiles deviceFiles,
        ResourceLimits allowances) {

    /** Stands for a TCP socket that is on no card. */
    private static final InetAddress NO_SOCKET = InetAddress.ofLiteral("0.0.0.0");

    static Facts gather(Config config) {
        KernelFiles files = new KernelFiles(Path.of("/"));
        boolean nativeCalls = config.get(AllSettings.NATIVE) && Pollers.isNativeAvailable();
        Map<String, Capabilities> cards = new HashMap<>();
        Map<String, String> failedCards = new TreeMap<>();
        HostPorts machine =
                nativeCalls ? survey(cards, failedCards) : noDevices("No device is opened without native calls.");
        ResourceLimits allowances =
                ResourceLimits.read(files, Runtime.getRuntime().availableProcessors());
        return new Facts(config, nativeCalls, machine, cards, failedCards, DeviceFiles.read(files), allowances);
    }

    Candidates candidates() {
        return Candidates.of(machine, config.route(), NO_SOCKET, OptionalInt.empty());
    }

    boolean allows(Transport transport) {
        return config.get(AllSettings.TRANSPORTS).contains(transport);
    }

    /** Whether there is a card, working or not, that the settings would use. */
    boolean wantsRdma() {
        boolean hasCard = !deviceFiles.devices().isEmpty() || !machine.ports().isEmpty();
        return hasCard && nativeCalls && allows(Transport.RDMA);
    }

    private static HostPorts survey(Map<String, Capabilities> cards, Map<String, String> failedCards) {
        try (Arena arena = Arena.ofShared();
                Fabric fabric = new VerbsFabric()) {
            HostPorts machine = HostPorts.of(fabric);
            MemorySegment memory = arena.allocate(CapabilityProbe.BYTES, CapabilityProbe.BYTES);
            for (Port port : machine.ports()) {
                try {
                    if (port.state() == Port.State.ACTIVE && port.linkLayer() != Port.LinkLayer.OTHER) {
                        cards.computeIfAbsent(
                                port.device(), name -> CapabilityProbe.run(fabric.open(name), port, memory));
                    }
                } catch (DeviceException e) {
                    failedCards.put(port.device(), String.valueOf(e.getMessage()));
                }
            }
            return machine;
        } catch (DeviceException e) {
            return noDevices(String.valueOf(e.getMessage()));
        }
    }

    private static HostPorts noDevices(String why) {
        return new HostPorts(Optional.of(why), List.of(), List.of(), Fabric.Topology.UNKNOWN);
    }
}
