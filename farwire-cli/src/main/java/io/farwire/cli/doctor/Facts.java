package io.farwire.cli.doctor;

import io.farwire.Transport;
import io.farwire.internal.card.Capabilities;
import io.farwire.internal.card.CardException;
import io.farwire.internal.card.Fabric;
import io.farwire.internal.card.Port;
import io.farwire.internal.card.verbs.VerbsFabric;
import io.farwire.internal.config.Config;
import io.farwire.internal.config.Keys;
import io.farwire.internal.os.Pollers;
import io.farwire.internal.route.Candidates;
import io.farwire.internal.route.Machine;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * All that the checks know.
 *
 * @param nativeCalls whether the platform and the settings allow them
 * @param cards by device name
 */
record Facts(
        Config config,
        boolean nativeCalls,
        Machine machine,
        Map<String, Capabilities> cards,
        DeviceFiles deviceFiles,
        Allowances allowances) {

    /** Stands for a TCP socket that is on no card. */
    private static final InetAddress NO_SOCKET = InetAddress.ofLiteral("0.0.0.0");

    static Facts gather(Config config) {
        KernelFiles files = new KernelFiles(Path.of("/"));
        boolean nativeCalls = config.get(Keys.NATIVE) && Pollers.isNativeAvailable();
        Map<String, Capabilities> cards = new HashMap<>();
        Machine machine = nativeCalls ? survey(cards) : noDevices("No device is opened without native calls.");
        Allowances allowances = Allowances.read(files, Runtime.getRuntime().availableProcessors());
        return new Facts(config, nativeCalls, machine, cards, DeviceFiles.read(files), allowances);
    }

    Candidates candidates() {
        return Candidates.of(machine, config, NO_SOCKET);
    }

    boolean allows(Transport transport) {
        return config.get(Keys.TRANSPORTS).contains(transport);
    }

    /** Whether there is a card, working or not, that the settings would use. */
    boolean wantsRdma() {
        boolean hasCard = !deviceFiles.devices().isEmpty() || !machine.ports().isEmpty();
        return hasCard && nativeCalls && allows(Transport.RDMA);
    }

    private static Machine survey(Map<String, Capabilities> cards) {
        try (Fabric fabric = new VerbsFabric()) {
            Machine machine = Machine.of(fabric);
            for (Port port : machine.ports()) {
                cards.put(port.device(), fabric.open(port.device()).capabilities());
            }
            return machine;
        } catch (CardException e) {
            return noDevices(String.valueOf(e.getMessage()));
        }
    }

    private static Machine noDevices(String why) {
        return new Machine(Optional.of(why), List.of(), List.of());
    }
}
