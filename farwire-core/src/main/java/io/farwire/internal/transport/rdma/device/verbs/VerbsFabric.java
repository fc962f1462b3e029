package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.runtime.log.FailureLog;
import io.farwire.internal.runtime.os.Numa;
import io.farwire.internal.transport.rdma.device.CmChannel;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Fabric.IpAddress;
import io.farwire.internal.transport.rdma.device.Gid;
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
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The machine's real devices. Making one loads no library and opens nothing. */
public final class VerbsFabric implements Fabric {
    private static final FailureLog PASSED_OVER = FailureLog.debug("Passing over %s.");

    private static final FailureLog NOT_CLOSED = FailureLog.warning("Could not close %s.");

    private static final long SURVEY_NANOS = 1_000_000_000;

    private record Survey(long time, List<Port> ports) {
        boolean isInfiniband() {
            return ports.stream().anyMatch(port -> port.linkLayer() == Port.LinkLayer.INFINIBAND);
        }
    }

    private final Map<String, VerbsDevice> cards = new HashMap<>();
    private final Map<String, Survey> surveys = new ConcurrentHashMap<>();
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
        Optional<DeviceException> shortage = reason.flatMap(_ -> VerbsFailures.lackOfDescriptors());
        if (shortage.isPresent()) {
            throw shortage.get();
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
        List<String> names = deviceNames();
        surveys.keySet().retainAll(names);
        for (String name : names) {
            try {
                ports.addAll(portsOf(name));
            } catch (DeviceException failure) {
                throwIfShortage(failure);
                PASSED_OVER.report(name, failure);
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

    /** Opening a device and reading a table of P_Keys are slow, so what takes either is remembered for a moment. */
    private List<Port> portsOf(String name) {
        VerbsDevice card = openCard(name);
        Survey last = surveys.get(name);
        if (last != null && System.nanoTime() - last.time < SURVEY_NANOS && (card == null || last.isInfiniband())) {
            return last.ports;
        }
        List<Port> ports = card != null ? card.ports(files) : portsOfClosed(name);
        surveys.put(name, new Survey(System.nanoTime(), ports));
        return ports;
    }

    /** A device is kept open only for a caller that reads its events, or it could hold up its own removal. */
    private List<Port> portsOfClosed(String name) {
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
    public List<IpAddress> addresses(List<Port> ports) {
        return HostAddresses.read(ports);
    }

    @Override
    public OptionalInt currentNumaNode() {
        return Numa.currentNode();
    }

    @Override
    public Priority defaultPriority(Port port, Gid gid) {
        // The connection manager would need a zone for a link-local address.
        Gid routable = gid.address().isLinkLocalAddress()
                ? port.gids().stream()
                        .filter(other -> !other.address().isLinkLocalAddress())
                        .findFirst()
                        .orElse(null)
                : gid;
        return routable == null || port.linkLayer() != Port.LinkLayer.ETHERNET
                ? Priority.NONE
                : card(port.device()).defaultPriority(routable);
    }

    @Override
    public int pageBytes() {
        return Verbs.pageBytes();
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
                NOT_CLOSED.report(card.name(), failure);
            }
        }
        removed.clear();
    }
}
