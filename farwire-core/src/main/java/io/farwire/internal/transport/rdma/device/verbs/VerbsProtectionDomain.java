package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.MemoryRegion;
import io.farwire.internal.transport.rdma.device.MemoryWindow;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.verbs.Access;
import io.farwire.verbs.Errno;
import io.farwire.verbs.ProtectionDomain;
import java.lang.foreign.MemorySegment;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** A protection domain. */
final class VerbsProtectionDomain implements io.farwire.internal.transport.rdma.device.ProtectionDomain {
    /** By their bits in {@link AccessFlags}, so that binding a window makes no set. */
    private static final List<Set<Access>> ACCESS = IntStream.range(0, 2 * AccessFlags.RELAXED_ORDERING)
            .mapToObj(VerbsProtectionDomain::decode)
            .toList();

    private final VerbsDevice card;
    private final ProtectionDomain domain;
    private boolean closed;

    VerbsProtectionDomain(VerbsDevice card, ProtectionDomain domain) {
        this.card = card;
        this.domain = domain;
    }

    static Set<Access> access(int rights) {
        return ACCESS.get(rights);
    }

    private static Set<Access> decode(int rights) {
        Set<Access> access = EnumSet.noneOf(Access.class);
        Map.of(
                        AccessFlags.LOCAL_WRITE,
                        Access.LOCAL_WRITE,
                        AccessFlags.REMOTE_WRITE,
                        Access.REMOTE_WRITE,
                        AccessFlags.REMOTE_READ,
                        Access.REMOTE_READ,
                        AccessFlags.REMOTE_ATOMIC,
                        Access.REMOTE_ATOMIC,
                        AccessFlags.BIND,
                        Access.MW_BIND,
                        AccessFlags.RELAXED_ORDERING,
                        Access.RELAXED_ORDERING)
                .forEach((bit, right) -> {
                    if ((rights & bit) != 0) {
                        access.add(right);
                    }
                });
        return Collections.unmodifiableSet(access);
    }

    @Override
    public MemoryRegion register(MemorySegment range, int rights) {
        if (range.isReadOnly() && (rights & AccessFlags.LOCAL_WRITE) != 0) {
            throw new DeviceException(Errno.EFAULT, "Read-only memory cannot be registered for writing.");
        }
        return VerbsFailures.wrap(() -> domain.register(range, access(rights)), Region::new);
    }

    @Override
    public MemoryRegion registerEverything() {
        return VerbsFailures.wrap(domain::registerAddressSpace, Region::new);
    }

    @Override
    public MemoryWindow newWindow() {
        return VerbsFailures.get(() -> new VerbsMemoryWindow(domain));
    }

    @Override
    public VerbsQueuePair newQueuePair(int port, CompletionQueue completions, QueuePair.Shape shape) {
        var shared = (VerbsCompletionQueue) completions;
        return VerbsFailures.wrap(
                () -> domain.createQueuePair(port, shared.queue, shared.queue, VerbsQueuePair.capacityOf(shape)),
                made -> new VerbsQueuePair(made, shape, shared.sendLists(shape)));
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            try {
                VerbsFailures.close(domain);
            } finally {
                card.userClosed();
            }
        }
    }

    record Region(io.farwire.verbs.MemoryRegion region) implements MemoryRegion {
        @Override
        public int localKey() {
            return region.localKey();
        }

        @Override
        public int remoteKey() {
            return region.remoteKey();
        }

        @Override
        public void close() {
            VerbsFailures.close(region);
        }
    }
}
