package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.DeviceEvent;
import io.farwire.internal.transport.rdma.device.DeviceEvent.Kind;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.DeviceInfo;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import io.farwire.verbs.AsyncEvent;
import io.farwire.verbs.Device;
import io.farwire.verbs.DeviceAttributes;
import io.farwire.verbs.Errno;
import io.farwire.verbs.QueuePair;
import io.farwire.verbs.VerbsException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An open device. */
final class VerbsDevice implements RdmaDevice {
    /** HiSilicon's queues hold one entry less than was asked for. */
    private static final int SPARE_COMPLETIONS = 1;

    private final Device device;
    private final Map<Gid, Fabric.Priority> priorities = new ConcurrentHashMap<>();
    private final DeviceInfo info;
    private final @Nullable RemovalWatch watch;
    private final int eventDescriptor;
    private final AtomicInteger queues = new AtomicInteger();
    /** Its open domains and completion queues. */
    private int users;

    private boolean removalReported;
    private volatile boolean removed;

    /** Takes over the device. */
    VerbsDevice(Device device, HostFiles files) {
        this.device = device;
        try {
            avoidSoftIwarpsBadOffset(device);
            info = describe(device);
            watch = RemovalWatch.of(device, files);
            eventDescriptor = watch == null ? device.eventDescriptor() : watch.descriptor();
        } catch (RuntimeException | Error failure) {
            device.close();
            throw failure;
        }
    }

    /**
     * The siw library takes the mapping offset 0x90000 for an error code, and the kernel hands offsets out in order, so
     * some fiftieth queue could never be made. An idle queue of a mebibyte, which closes with the device, covers it.
     */
    private static void avoidSoftIwarpsBadOffset(Device device) {
        if (device.provider().equals("siw")) {
            device.createCompletionQueue(32_768);
        }
    }

    @Override
    public String name() {
        return device.name();
    }

    @Override
    public DeviceInfo info() {
        return info;
    }

    private static DeviceInfo describe(Device device) {
        DeviceAttributes limits = device.attributes();
        DeviceAttributes.OnDemandPaging paging = limits.onDemandPaging();
        return new DeviceInfo(
                device.provider(),
                limits.firmware(),
                limits.vendorId(),
                limits.partId(),
                device.isIwarp(),
                limits.maxGather(),
                Math.max(1, limits.maxReadGather()),
                limits.maxQueueDepth(),
                limits.maxCompletionEntries() - SPARE_COMPLETIONS,
                limits.maxInitiatorDepth(),
                limits.maxResponderDepth(),
                limits.maxRegionBytes(),
                limits.atomics(),
                limits.maxWindows() > 0,
                paging.implicit() && paging.send() && paging.write());
    }

    /** It is asked once for each address. */
    Fabric.Priority defaultPriority(Gid gid) {
        return priorities.computeIfAbsent(gid, _ -> PriorityQuery.of(name(), gid.address()));
    }

    List<Port> ports(HostFiles files) {
        return VerbsFailures.get(() -> PortQuery.of(device, files));
    }

    @Override
    public ProtectionDomain newDomain() {
        return newUser(() -> new VerbsProtectionDomain(this, device.allocateProtectionDomain()));
    }

    /** Successive queues interrupt on successive vectors, so that loops do not all wake through one core. */
    @Override
    public CompletionQueue newCompletionQueue(int entries) {
        int vector = Math.floorMod(queues.getAndIncrement(), device.completionVectors());
        return newUser(() ->
                new VerbsCompletionQueue(this, device.createCompletionChannel(), entries + SPARE_COMPLETIONS, vector));
    }

    private <T> T newUser(Supplier<T> factory) {
        synchronized (this) {
            if (removed) {
                throw new DeviceException(Errno.EIO, "The RDMA device " + name() + " has been removed.");
            }
            users++;
        }
        try {
            return VerbsFailures.get(factory);
        } catch (RuntimeException | Error failure) {
            userClosed();
            throw failure;
        }
    }

    synchronized void userClosed() {
        users--;
        letGoIfRemoved();
    }

    /** The removal of a software device waits for this. */
    private void letGoIfRemoved() {
        if (removed && watch != null) {
            VerbsFailures.attempt(watch::stop);
            if (users == 0) {
                VerbsFailures.attempt(device::close);
            }
        }
    }

    @Override
    public int eventDescriptor() {
        return eventDescriptor;
    }

    @Override
    public synchronized @Nullable DeviceEvent pollEvent() {
        try {
            if (removed || (watch != null && watch.sawRemoval())) {
                return reportRemoval();
            }
            AsyncEvent event = device.pollEvent();
            return event == null ? null : translate(event);
        } catch (VerbsException failure) {
            if (failure.errno() != Errno.EIO) {
                throw VerbsFailures.of(failure);
            }
            return reportRemoval();
        }
    }

    private @Nullable DeviceEvent translate(AsyncEvent event) {
        QueuePair pair = event.queuePair();
        int subject = pair == null ? event.port() : pair.number();
        return switch (event.type()) {
            case DEVICE_FATAL -> reportRemoval();
            case QP_FATAL, QP_REQ_ERR, QP_ACCESS_ERR ->
                new DeviceEvent(pair == null ? Kind.OTHER : Kind.QUEUE_PAIR_FAILED, subject);
            case COMM_EST -> new DeviceEvent(pair == null ? Kind.OTHER : Kind.FIRST_DATA, subject);
            case CQ_ERR -> new DeviceEvent(Kind.COMPLETION_QUEUE_FAILED, subject);
            case PORT_ERR -> new DeviceEvent(Kind.PORT_DOWN, subject);
            case PORT_ACTIVE -> new DeviceEvent(Kind.PORT_UP, subject);
            case GID_CHANGE, LID_CHANGE -> new DeviceEvent(Kind.ADDRESS_CHANGED, subject);
            default -> new DeviceEvent(Kind.OTHER, subject);
        };
    }

    private @Nullable DeviceEvent reportRemoval() {
        if (removalReported) {
            return null;
        }
        removalReported = true;
        markRemoved();
        return new DeviceEvent(Kind.DEVICE_GONE, 0);
    }

    @Override
    public boolean isRemoved() {
        return removed;
    }

    synchronized void markRemoved() {
        removed = true;
        letGoIfRemoved();
    }

    /** Asks the kernel, since a device can go and return under its old name while nobody reads its events. */
    boolean isStillPresent() {
        try {
            if (!isSeenToBeRemoved()) {
                // It is a firmware command, so it must not hold the lock that a loop takes for events.
                device.port(1);
            }
        } catch (VerbsException failure) {
            if (failure.errno() == Errno.EIO || failure.errno() == Errno.ENODEV) {
                markRemoved();
            }
        } catch (IllegalStateException _) {
            // Another thread has just found it removed, and closed it.
        }
        return !removed;
    }

    private synchronized boolean isSeenToBeRemoved() {
        if (removed || (watch != null && watch.sawRemoval())) {
            markRemoved();
        }
        return removed;
    }

    synchronized void close() {
        removed = true;
        if (watch != null) {
            VerbsFailures.attempt(watch::close);
        }
        VerbsFailures.close(device);
    }
}
