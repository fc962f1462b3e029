package io.farwire.verbs;

import static io.farwire.verbs.internal.Constants.IBV_ACCESS_ON_DEMAND;
import static io.farwire.verbs.internal.Constants.IBV_MW_TYPE_2;
import static io.farwire.verbs.internal.Constants.IBV_QPT_RC;

import io.farwire.verbs.internal.Function;
import io.farwire.verbs.internal.VerbsStructs.IbvContext;
import io.farwire.verbs.internal.VerbsStructs.IbvQpInitAttr;
import io.farwire.verbs.internal.VerbsStructs.IbvSrqInitAttr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The scope of memory keys: a queue pair can use only the regions and windows of its own domain. Safe for any thread,
 * and a slow registration holds up no other call. Closing it closes its queue pairs, windows and regions.
 */
public final class ProtectionDomain extends Resource {
    final Device device;

    ProtectionDomain(Device device, long handle) {
        super(handle);
        this.device = device;
    }

    /** The device that this domain is on. */
    public Device device() {
        return device;
    }

    /** Allocates zeroed, page-aligned memory and registers it. Closing the region frees the memory. */
    @SuppressWarnings("MustBeClosedChecker") // The region owns the arena.
    public MemoryRegion allocate(long bytes, Set<Access> rights) {
        requireSome(bytes);
        long page = Verbs.pageBytes();
        Arena arena = Arena.ofShared();
        try {
            // Whole pages, so that pinning and fork protection touch no neighbour.
            MemorySegment pages = arena.allocate(Math.multiplyExact(Math.ceilDiv(bytes, page), page), page);
            return register(pages.asSlice(0, bytes), rights, arena);
        } catch (RuntimeException | OutOfMemoryError e) {
            arena.close();
            throw e;
        }
    }

    /**
     * Registers the caller's native memory, which stays the caller's.
     *
     * <p>It cannot be freed under the card. Closing its arena first closes the region, so that later accesses fail with
     * a protection error; and an automatic arena or direct buffer is kept reachable. Memory that is freed behind its
     * scope's back, say by {@code free}, is beyond this protection.
     *
     * <p>A shared arena keeps a few dozen bytes for each range that is not within those registered before.
     *
     * @throws IllegalArgumentException for heap memory; and for that of a confined arena, since the card is in effect
     *     another thread
     */
    public MemoryRegion register(MemorySegment memory, Set<Access> rights) {
        if (!memory.isNative()) {
            throw new IllegalArgumentException("The garbage collector moves heap memory, so it cannot be registered."
                    + " Use an Arena or a direct buffer.");
        }
        if (memory.isReadOnly() && rights.contains(Access.LOCAL_WRITE)) {
            throw new IllegalArgumentException("A read-only segment cannot be registered with LOCAL_WRITE.");
        }
        requireSome(memory.byteSize());
        ArenaGuard.requireGuardable(memory);
        MemoryRegion region = register(memory, rights, null);
        try {
            device.arenas.watch(region);
            return region;
        } catch (RuntimeException | OutOfMemoryError e) {
            region.close();
            throw e;
        }
    }

    private MemoryRegion register(MemorySegment memory, Set<Access> rights, @Nullable Arena owned) {
        if ((rights.contains(Access.REMOTE_WRITE) || rights.contains(Access.REMOTE_ATOMIC))
                && !rights.contains(Access.LOCAL_WRITE)) {
            throw new IllegalArgumentException("REMOTE_WRITE and REMOTE_ATOMIC need LOCAL_WRITE as well.");
        }
        try (var _ = pin()) {
            return create(
                    () -> registerRange(memory.address(), memory.byteSize(), Access.mask(rights)),
                    made -> new MemoryRegion(this, made, memory, owned));
        }
    }

    /**
     * Registers the whole address space by implicit on-demand paging, pinning nothing. Its local key sends from any
     * native memory; the card can write nowhere, and a peer can reach nothing. The region's segment is empty.
     *
     * @throws VerbsException with {@link Errno#EOPNOTSUPP} if the device lacks {@link
     *     DeviceAttributes.OnDemandPaging#implicit}
     */
    public MemoryRegion registerAddressSpace() {
        try (var _ = pin()) {
            if (!device.attributes().onDemandPaging().implicit()) {
                throw new VerbsException("ibv_reg_mr", " with implicit on-demand paging", Errno.EOPNOTSUPP.code());
            }
            return create(
                    () -> registerRange(0, -1, IBV_ACCESS_ON_DEMAND),
                    made -> new MemoryRegion(this, made, MemorySegment.NULL, null));
        }
    }

    private long registerRange(long address, long bytes, int access) {
        String subject = " of " + Long.toUnsignedString(bytes) + " bytes";
        Function.Result result = Function.IBV_REG_MR_IOVA2.address() != 0
                ? Calls.attempt(Function.IBV_REG_MR_IOVA2, handle, address, bytes, address, access)
                : Calls.attempt(Function.IBV_REG_MR, handle, address, bytes, access & ~Access.RELAXED_ORDERING.code);
        return Calls.check(Function.IBV_REG_MR, subject, result);
    }

    private static void requireSome(long bytes) {
        if (bytes <= 0) {
            throw new IllegalArgumentException("A region needs at least one byte, not " + bytes + ".");
        }
    }

    /** Makes an unbound type-2 memory window, if {@link DeviceAttributes#maxWindows} is not 0. */
    public MemoryWindow allocateWindow() {
        try (var _ = pin()) {
            long function = IbvContext.ALLOC_MW.get(device.handle);
            return create(
                    () -> Calls.check(
                            Function.IBV_ALLOC_MW,
                            "",
                            Calls.attemptAt(function, Function.IBV_ALLOC_MW, handle, IBV_MW_TYPE_2)),
                    made -> new MemoryWindow(this, made));
        }
    }

    /**
     * Makes a reliable-connected queue pair on a port, ready for receives to be posted. Connect it with {@link
     * QueuePair#connect}, {@link CmId#connect} or {@link CmId#accept}. The two completion queues may be the same.
     */
    public QueuePair createQueuePair(
            int port, CompletionQueue sends, CompletionQueue receives, QueuePair.Capacity capacity) {
        return newQueuePair(port, sends, receives, null, capacity);
    }

    /** As the other {@code createQueuePair}, for one that takes its receives from a shared queue and posts none itself. */
    public QueuePair createQueuePair(
            int port,
            CompletionQueue sends,
            CompletionQueue receives,
            SharedReceiveQueue shared,
            QueuePair.Capacity capacity) {
        if (!shared.domain.equals(this)) {
            throw new IllegalArgumentException("The shared receive queue must come from this domain.");
        }
        try (var _ = shared.pin()) {
            return newQueuePair(port, sends, receives, shared, capacity);
        }
    }

    /**
     * Makes a queue of at least {@code depth} receives, for several queue pairs.
     *
     * @throws VerbsException with {@link Errno#EOPNOTSUPP} if the device has none
     */
    public SharedReceiveQueue createSharedReceiveQueue(int depth, int maxScatter) {
        try (var _ = pin();
                Arena arena = Arena.ofConfined()) {
            long attributes = IbvSrqInitAttr.TYPE.allocate(arena);
            IbvSrqInitAttr.MAX_WR.set(attributes, Calls.inRange("depth", depth, 1, Integer.MAX_VALUE));
            IbvSrqInitAttr.MAX_SGE.set(attributes, Calls.inRange("scatter length", maxScatter, 1, Integer.MAX_VALUE));
            return create(
                    () -> Calls.call(Function.IBV_CREATE_SRQ, handle, attributes),
                    made -> new SharedReceiveQueue(this, made, IbvSrqInitAttr.MAX_WR.get(attributes)));
        }
    }

    private QueuePair newQueuePair(
            int port,
            CompletionQueue sends,
            CompletionQueue receives,
            @Nullable SharedReceiveQueue shared,
            QueuePair.Capacity capacity) {
        Calls.inRange("port", port, 1, 255);
        if (!sends.device.equals(device) || !receives.device.equals(device)) {
            throw new IllegalArgumentException(
                    "The completion queues must come from the same open Device as the domain.");
        }
        QueuePair pair;
        try (var _ = pin();
                var _ = sends.pin();
                var _ = receives.pin();
                Arena arena = Arena.ofConfined()) {
            long attributes = IbvQpInitAttr.TYPE.allocate(arena);
            IbvQpInitAttr.SEND_CQ.set(attributes, sends.handle);
            IbvQpInitAttr.RECV_CQ.set(attributes, receives.handle);
            IbvQpInitAttr.SRQ.set(attributes, shared == null ? 0 : shared.handle);
            IbvQpInitAttr.QP_TYPE.set(attributes, IBV_QPT_RC);
            capacity.writeTo(attributes);
            pair = create(
                    () -> Calls.check(
                            Function.IBV_CREATE_QP,
                            " with " + capacity,
                            Calls.attempt(Function.IBV_CREATE_QP, handle, attributes)),
                    made -> new QueuePair(this, made, port, QueuePair.Capacity.copyOf(attributes)),
                    made -> {
                        device.eventSources.put(made.handle, made);
                        sends.adopt(receives.adopt(shared == null ? made : shared.adopt(made)));
                    });
        }
        try {
            pair.initialize();
            return pair;
        } catch (RuntimeException | OutOfMemoryError e) {
            pair.close();
            throw e;
        }
    }

    /**
     * Some devices will not destroy a region or a queue pair while a window is bound to it; then the window goes first.
     */
    void destroyDespiteWindows(Function function, Resource resource) {
        Function.Result result = Calls.attempt(function, resource.handle);
        if (result.failed()) {
            for (Resource each : dependents()) {
                if (each instanceof MemoryWindow window && window.wasLastBoundTo(resource)) {
                    window.close();
                }
            }
            result = Calls.attempt(function, resource.handle);
        }
        Calls.checkDestroyed(function, result);
    }

    @Override
    void destroy() {
        Calls.destroy(Function.IBV_DEALLOC_PD, handle);
    }
}
