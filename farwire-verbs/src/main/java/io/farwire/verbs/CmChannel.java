package io.farwire.verbs;

import static io.farwire.verbs.internal.Constants.RDMA_PS_TCP;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.farwire.verbs.internal.CmStructs.RdmaEventChannel;
import io.farwire.verbs.internal.CmUsers;
import io.farwire.verbs.internal.Function;
import io.farwire.verbs.internal.Library;
import io.farwire.verbs.libc.FileDescriptors;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Delivers the connection manager's events for its ids. Safe for any thread. Closing it closes those ids, and closing the
 * last channel also closes the devices that librdmacm opened for itself.
 */
public final class CmChannel extends Resource {
    /** By their C pointers. */
    final Map<Long, CmId> ids = new ConcurrentHashMap<>();

    private final int descriptor;

    private CmChannel(long handle) {
        super(handle);
        descriptor = RdmaEventChannel.FD.get(handle);
        FileDescriptors.makeNonBlocking(descriptor);
    }

    /**
     * Opens a channel.
     *
     * @throws VerbsException if librdmacm, its kernel module or any device is missing
     */
    public static CmChannel open() {
        CmUsers.INSTANCE.enter();
        try {
            return openNative();
        } catch (RuntimeException | Error e) {
            CmUsers.INSTANCE.leave();
            throw e;
        }
    }

    private static CmChannel openNative() {
        Verbs.require(Library.CM, Function.RDMA_CREATE_EVENT_CHANNEL);
        Function.Result result = Calls.attempt(Function.RDMA_CREATE_EVENT_CHANNEL);
        if (result.failed()) {
            Verbs.unavailableReason().ifPresent(reason -> {
                throw new VerbsException(Function.RDMA_CREATE_EVENT_CHANNEL.symbol(), Errno.ENODEV, reason);
            });
        }
        return new CmChannel(Calls.check(Function.RDMA_CREATE_EVENT_CHANNEL, "", result));
    }

    /** Makes an id, with which to listen or to connect. */
    public CmId createId() {
        try (var _ = pin();
                Arena arena = Arena.ofConfined()) {
            MemorySegment out = arena.allocate(JAVA_LONG);
            LongSupplier make = () -> {
                Calls.call(Function.RDMA_CREATE_ID, handle, out.address(), 0, RDMA_PS_TCP);
                return out.get(JAVA_LONG, 0);
            };
            return create(make, made -> new CmId(this, made), this::add);
        }
    }

    CmId add(CmId id) {
        ids.put(id.handle, id);
        return adopt(id);
    }

    /** A descriptor that is readable while {@link #poll} has something. It stays this channel's: only wait on it. */
    public int descriptor() {
        try (var _ = pin()) {
            return descriptor;
        }
    }

    /** The next event, or null. Never waits for one. Connections advance only while someone polls. */
    public @Nullable CmEvent poll() {
        try (var _ = pin();
                Arena arena = Arena.ofConfined()) {
            MemorySegment out = arena.allocate(JAVA_LONG);
            while (true) {
                NativeCmEvent taken = new NativeCmEvent(this);
                Function.Result result = Calls.attempt(Function.RDMA_GET_CM_EVENT, handle, out.address());
                if (Calls.failedWith(result, Errno.EAGAIN)) {
                    return null;
                }
                Calls.check(Function.RDMA_GET_CM_EVENT, "", result);
                CmEvent event = taken.copyAndAcknowledge(out.get(JAVA_LONG, 0));
                if (event != null) {
                    return event;
                }
            }
        }
    }

    /** Waits for the next event; null if the time runs out. */
    public @Nullable CmEvent await(Duration timeout) throws InterruptedException {
        return Waiting.await(this, descriptor, timeout, this::poll);
    }

    @Override
    void destroy() {
        Calls.call(Function.RDMA_DESTROY_EVENT_CHANNEL, handle);
    }

    @Override
    void afterDestroy() {
        CmUsers.INSTANCE.leave();
    }
}
