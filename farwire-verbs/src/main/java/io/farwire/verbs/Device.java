package io.farwire.verbs;

import static io.farwire.verbs.internal.Constants.IBV_TRANSPORT_IB;
import static io.farwire.verbs.internal.Constants.IBV_TRANSPORT_IWARP;

import io.farwire.verbs.internal.Function;
import io.farwire.verbs.internal.Provider;
import io.farwire.verbs.internal.VerbsStructs.IbvAsyncEvent;
import io.farwire.verbs.internal.VerbsStructs.IbvContext;
import io.farwire.verbs.internal.VerbsStructs.IbvDevice;
import io.farwire.verbs.libc.FileDescriptors;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * An open device, from {@link Verbs#open}. Safe for any thread. Closing it closes everything made from it.
 *
 * <p>Its queue pairs can be connected by hand or by the connection manager. If the device is removed, calls fail with
 * {@link Errno#EIO}; close it, and open it again when it returns.
 */
public final class Device extends Resource {
    final Provider provider;
    final ArenaGuard arenas = new ArenaGuard();
    /** The queue pairs and completion queues that an event may name, by their C pointers. */
    final Map<Long, Resource> eventSources = new ConcurrentHashMap<>();

    private final String name;
    private final int transport;
    private final int eventDescriptor;
    private final int completionVectors;
    private volatile @Nullable Boolean hasAtomics;

    Device(long context) {
        super(context);
        long device = IbvContext.DEVICE.get(context);
        name = IbvDevice.NAME.string(device);
        transport = IbvDevice.TRANSPORT_TYPE.get(device);
        provider = Provider.of(context);
        completionVectors = Math.max(1, IbvContext.NUM_COMP_VECTORS.get(context));
        eventDescriptor = IbvContext.ASYNC_FD.get(context);
        FileDescriptors.makeNonBlocking(eventDescriptor);
    }

    /** The kernel's name for the device, such as {@code mlx5_0}. */
    public String name() {
        return name;
    }

    /** The user-space driver, such as {@code mlx5}, {@code rxe} or {@code siw}. */
    public String provider() {
        return provider.name();
    }

    /** Whether this is an iWARP device, whose queue pairs only the connection manager can connect. */
    public boolean isIwarp() {
        return transport == IBV_TRANSPORT_IWARP;
    }

    /** Whether it speaks InfiniBand, RoCE or iWARP. Others, such as Amazon's EFA, have no reliable connections. */
    public boolean hasReliableConnections() {
        return transport == IBV_TRANSPORT_IB || isIwarp();
    }

    /** The remote operations that its queue pairs may allow. Asking for atomics that it lacks can fail a connect. */
    int remoteAccess() {
        Boolean atomics = hasAtomics;
        if (atomics == null) {
            atomics = attributes().atomics();
            hasAtomics = atomics;
        }
        return !isIwarp() && atomics ? Access.REMOTE : Access.REMOTE & ~Access.REMOTE_ATOMIC.code;
    }

    /** How many interrupt vectors completion queues can be spread over. */
    public int completionVectors() {
        return completionVectors;
    }

    /** Queries the device's limits and features. */
    public DeviceAttributes attributes() {
        try (var _ = pin()) {
            return Queries.device(handle);
        }
    }

    /** Queries the present state of a port. Ports count from 1. */
    public PortAttributes port(int port) {
        try (var _ = pin()) {
            return Queries.port(handle, Calls.inRange("port", port, 1, 255));
        }
    }

    /** Queries the addresses that a port has now, in the order of their indexes, which may have gaps. */
    public List<GidEntry> gids(int port) {
        try (var _ = pin()) {
            return Queries.gids(handle, port(port));
        }
    }

    /** Makes a protection domain. */
    public ProtectionDomain allocateProtectionDomain() {
        try (var _ = pin()) {
            return create(() -> Calls.call(Function.IBV_ALLOC_PD, handle), made -> new ProtectionDomain(this, made));
        }
    }

    /** Makes a channel on which completion queues can wake a sleeper. */
    public CompletionChannel createCompletionChannel() {
        try (var _ = pin()) {
            return create(
                    () -> Calls.call(Function.IBV_CREATE_COMP_CHANNEL, handle),
                    made -> new CompletionChannel(this, made));
        }
    }

    /** Makes a completion queue of at least this many entries, which can only be polled. */
    public CompletionQueue createCompletionQueue(int entries) {
        return createCompletionQueue(entries, null, 0);
    }

    CompletionQueue createCompletionQueue(int entries, @Nullable CompletionChannel channel, int vector) {
        Calls.inRange("number of entries", entries, 1, Integer.MAX_VALUE);
        Calls.inRange("completion vector", vector, 0, completionVectors - 1);
        try (var _ = pin()) {
            long events = channel == null ? 0 : channel.handle;
            return create(
                    () -> Calls.check(
                            Function.IBV_CREATE_CQ,
                            " of " + entries + " entries",
                            Calls.attempt(Function.IBV_CREATE_CQ, handle, entries, 0, events, vector)),
                    made -> new CompletionQueue(this, channel, made),
                    made -> {
                        eventSources.put(made.handle, made);
                        if (channel != null) {
                            channel.add(made);
                        }
                    });
        }
    }

    /**
     * A descriptor that is readable while {@link #pollEvent} has something. It stays this device's: only wait on it.
     */
    public int eventDescriptor() {
        try (var _ = pin()) {
            return eventDescriptor;
        }
    }

    /** The next asynchronous event, already acknowledged, or null. Never blocks. */
    public @Nullable AsyncEvent pollEvent() {
        try (var _ = pin();
                Arena arena = Arena.ofConfined()) {
            long event = IbvAsyncEvent.TYPE.allocate(arena);
            Function.Result result = Calls.attempt(Function.IBV_GET_ASYNC_EVENT, handle, event);
            if (Calls.failedWith(result, Errno.EAGAIN)) {
                return null;
            }
            Calls.check(Function.IBV_GET_ASYNC_EVENT, " on " + name, result);
            try {
                return Copies.OfEvent.at(event, eventSources);
            } finally {
                Calls.call(Function.IBV_ACK_ASYNC_EVENT, event);
            }
        }
    }

    /** Waits for the next asynchronous event; null if the time runs out. */
    public @Nullable AsyncEvent awaitEvent(Duration timeout) throws InterruptedException {
        return Waiting.await(this, eventDescriptor, timeout, this::pollEvent);
    }

    @Override
    void destroy() {
        Calls.destroy(Function.IBV_CLOSE_DEVICE, handle);
    }

    @Override
    public String toString() {
        return name;
    }
}
