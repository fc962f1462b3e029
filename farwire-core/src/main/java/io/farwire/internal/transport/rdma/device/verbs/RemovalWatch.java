package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.runtime.loop.Poller;
import io.farwire.internal.runtime.os.Pollers;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.verbs.CmChannel;
import io.farwire.verbs.CmEvent;
import io.farwire.verbs.CmId;
import io.farwire.verbs.Device;
import io.farwire.verbs.Errno;
import io.farwire.verbs.VerbsException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Notices the removal of a software device. A card's driver cuts its users off and tells them, but Soft-RoCE and
 * Soft-iWARP silently wait for every context to close. Only the connection manager tells, so this keeps an id bound to
 * the device, and joins its descriptor with the device's own. One thread at a time may use it.
 */
final class RemovalWatch {
    private final CmChannel channel;
    private final Poller both;
    private final List<Poller.Watch> watches;

    private RemovalWatch(CmChannel channel, Poller both, Device device) {
        this.channel = channel;
        this.both = both;
        watches = List.of(both.watch(channel.descriptor(), () -> {}), both.watch(device.eventDescriptor(), () -> {}));
    }

    /** Null if the device needs no watch, or has no address or connection manager to keep one with. */
    static @Nullable RemovalWatch of(Device device, HostFiles files) {
        if (!Set.of("rxe", "siw").contains(device.provider()) || !Pollers.isNativeAvailable()) {
            return null;
        }
        CmChannel channel;
        try {
            channel = CmChannel.open();
        } catch (VerbsException failure) {
            if (VerbsFailures.of(failure).isShortage()) {
                throw failure;
            }
            return null;
        }
        RemovalWatch watch = null;
        Poller both = null;
        try {
            if (addressOf(device, files)
                    .filter(address -> bind(channel, device, address))
                    .isPresent()) {
                both = Pollers.open(true);
                watch = new RemovalWatch(channel, both, device);
            }
            return watch;
        } catch (UncheckedIOException failure) {
            throw new DeviceException(Errno.ENOSPC, "Could not watch " + device + ": " + failure.getMessage(), failure);
        } finally {
            if (watch == null && both != null) {
                both.close();
            }
            if (watch == null) {
                channel.close();
            }
        }
    }

    private static Optional<InetAddress> addressOf(Device device, HostFiles files) {
        return PortQuery.of(device, files).stream()
                .flatMap(port -> port.gids().stream())
                .map(Gid::address)
                .filter(address -> !address.isLinkLocalAddress())
                .min(Comparator.comparingInt(address -> address.getAddress().length));
    }

    private static boolean bind(CmChannel channel, Device device, InetAddress address) {
        try {
            CmId id = channel.createId();
            id.bind(new InetSocketAddress(address, 0));
            return id.devicePort() != 0 && id.deviceName().equals(device.name());
        } catch (VerbsException failure) {
            // A removal that has begun must not be held up by this context, and a shortage must not cost the watch.
            if (failure.errno() == Errno.ENODEV || VerbsFailures.of(failure).isShortage()) {
                throw failure;
            }
            return false;
        }
    }

    /** Readable when the device or this watch has an event, and for good after {@link #stop()}. */
    int descriptor() {
        return both.descriptor();
    }

    boolean sawRemoval() {
        for (CmEvent event = channel.poll(); event != null; event = channel.poll()) {
            if (event.type() == CmEvent.Type.DEVICE_REMOVAL) {
                return true;
            }
        }
        return false;
    }

    /** Releases the device's descriptor, and keeps its own open. */
    void stop() {
        both.wakeup();
        watches.forEach(Poller.Watch::close);
        channel.close();
    }

    void close() {
        stop();
        both.close();
    }
}
