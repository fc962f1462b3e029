package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.os.Numa;
import io.farwire.internal.transport.rdma.device.CmChannel;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import io.farwire.verbs.Device;
import io.farwire.verbs.Errno;
import io.farwire.verbs.Verbs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** The machine's real devices. Making one loads no library and opens nothing. */
public final class VerbsFabric implements Fabric {
    private final Map<String, VerbsDevice> cards = new HashMap<>();
    /** Someone may still be watching a removed card's descriptor, so it stays open. */
    private final List<VerbsDevice> removed = new ArrayList<>();

    private final HostFiles files = new HostFiles(Path.of("/"));
    private boolean closed;

    /** Loads the libraries and their drivers, which is tried only once in a process. It opens no device. */
    public static void prepare() {
        var _ = deviceNames();
    }

    @Override
    public Optional<String> whyUnavailable() {
        Optional<String> reason = Verbs.unavailableReason().or(this::whyNoneOpens);
        if (reason.isPresent() && VerbsFailures.isOutOfDescriptors()) {
            throw VerbsFailures.outOfDescriptors(null);
        }
        return reason;
    }

    private Optional<String> whyNoneOpens() {
        String reason = "its device has just been removed.";
        for (String name : deviceNames()) {
            try {
                if (openCard(name) == null) {
                    VerbsFailures.run(() -> Verbs.open(name).close());
                }
                return Optional.empty();
            } catch (DeviceException failure) {
                throwIfShortage(failure);
                reason = failure.getMessage();
            }
        }
        return Optional.of("RDMA is unavailable, because " + reason);
    }

    @Override
    public List<Port> ports() {
        List<Port> ports = new ArrayList<>();
        for (String name : deviceNames()) {
            try {
                ports.addAll(portsOf(name));
            } catch (DeviceException failure) {
                throwIfShortage(failure);
                Log.debug("Passing over " + name + ".", failure);
            }
        }
        return List.copyOf(ports);
    }

    /** A shortage passes, so it must not look as if the device were missing. */
    private static void throwIfShortage(DeviceException failure) {
        if (failure.isShortage()) {
            throw failure;
        }
    }

    /** A device is kept open only for a caller that reads its events, or it could hold up its own removal. */
    private List<Port> portsOf(String name) {
        VerbsDevice card = openCard(name);
        if (card != null) {
            return card.ports(files);
        }
        return VerbsFailures.get(() -> {
            try (Device device = Verbs.open(name)) {
                return PortQuery.of(device, files);
            }
        });
    }

    private static List<String> deviceNames() {
        try {
            return VerbsFailures.get(Verbs::deviceNames);
        } catch (DeviceException _) {
            return List.of(); // whyUnavailable() tells the cause.
        }
    }

    @Override
    public Topology topology(List<Port> ports) {
        return files.topology(ports);
    }

    @Override
    public OptionalInt currentNumaNode() {
        return Numa.currentNode();
    }

    @Override
    public RdmaDevice open(String device) {
        return card(device);
    }

    synchronized VerbsDevice card(String device) {
        if (closed) {
            throw new DeviceException(Errno.EINVAL, "The node's RDMA devices have been closed.");
        }
        VerbsDevice card = openCard(device);
        if (card == null) {
            card = VerbsFailures.get(() -> new VerbsDevice(Verbs.open(device), files));
            cards.put(device, card);
        }
        return card;
    }

    private synchronized @Nullable VerbsDevice openCard(String device) {
        VerbsDevice card = cards.get(device);
        if (card != null && !card.isStillPresent()) {
            removed.add(card);
            cards.remove(device);
        }
        return cards.get(device);
    }

    @Override
    public CmChannel openChannel() {
        return VerbsFailures.get(() -> new VerbsCmChannel(this));
    }

    @Override
    public long lockedMemoryLimit() {
        return files.lockedMemoryLimit();
    }

    @Override
    public Map<String, Long> counters(String device, int port) {
        return files.counters(device, port);
    }

    @Override
    public synchronized void close() {
        closed = true;
        removed.addAll(cards.values());
        cards.clear();
        for (VerbsDevice card : removed) {
            try {
                card.close();
            } catch (RuntimeException | Error failure) {
                Log.warn("Could not close " + card.name() + ".", failure);
            }
        }
        removed.clear();
    }
}
