package io.farwire.internal.transport.rdma.probe;

import io.farwire.internal.transport.rdma.device.AccessFlags;
import io.farwire.internal.transport.rdma.device.CompletionQueue;
import io.farwire.internal.transport.rdma.device.CompletionStatus;
import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.DeviceInfo;
import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.MemoryRegion;
import io.farwire.internal.transport.rdma.device.MemoryWindow;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.ProtectionDomain;
import io.farwire.internal.transport.rdma.device.QueuePair;
import io.farwire.internal.transport.rdma.device.QueuePairRoute;
import io.farwire.internal.transport.rdma.device.RdmaDevice;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/** Uses each feature that a card claims, on a queue pair that is connected to itself. A shortage is thrown, since it says nothing of the card. */
public final class CapabilityProbe {
    /** The memory that it needs. */
    public static final int BYTES = 1024;

    /** The most that it locks at once, for that memory and its queues. */
    public static final int LOCKED_PAGES = 4;

    /** Falling, and with the limits of the cards that we know among them. */
    private static final List<Integer> INLINE_SIZES = List.of(512, 256, 216, 128, 96, 80, 64, 48, 32, 0);

    private static final int HALF = BYTES / 2;
    private static final int DEPTH = 2;
    private static final int SMALLEST_MTU = 256;
    /** About a second. */
    private static final int ACK_TIMEOUT = 18;

    private static final int RETRIES = 2;
    private static final Duration TIMEOUT = Duration.ofSeconds(5);

    private final DeviceInfo info;
    private final Port port;
    private final ProtectionDomain domain;
    private final MemorySegment memory;
    private final RdmaDevice device;

    private CapabilityProbe(RdmaDevice device, Port port, ProtectionDomain domain, MemorySegment memory) {
        this.device = device;
        this.info = device.info();
        this.port = port;
        this.domain = domain;
        this.memory = memory;
    }

    public static Capabilities run(RdmaDevice device, Port port, MemorySegment memory) {
        try (ProtectionDomain domain = device.newDomain()) {
            CapabilityProbe probe = new CapabilityProbe(device, port, domain, memory);
            DeviceInfo info = device.info();
            // On iWARP only the connection manager connects a queue pair, and READ sinks rule out the domain that
            // windows share.
            return new Capabilities(
                    info,
                    info.breaksInlineData() ? 0 : probe.inlineBytes(),
                    info.claimsWindows() && !info.iwarp() && works(probe::bindsWindow),
                    info.claimsImplicitPaging() && works(probe::registersEverything));
        }
    }

    /** Whether a WRITE lands while its key is open, and no longer once that is revoked. Empty if the card cannot reach itself so. */
    public static Optional<Boolean> refusesRevokedKeys(RdmaDevice device, Port port, MemorySegment memory) {
        if (device.info().iwarp()) {
            return Optional.empty();
        }
        boolean windows = run(device, port, memory).windows();
        try (ProtectionDomain domain = device.newDomain()) {
            return new CapabilityProbe(device, port, domain, memory).triesRevokedKey(windows);
        }
    }

    private static boolean works(BooleanSupplier trial) {
        try {
            return trial.getAsBoolean();
        } catch (DeviceException refusal) {
            if (refusal.isShortage()) {
                throw refusal;
            }
            return false;
        }
    }

    /** Where not even a plain SEND comes back, the trial shows nothing, and the grant stands. */
    private int inlineBytes() {
        try (MemoryRegion region = domain.register(memory, AccessFlags.LOCAL_WRITE);
                CompletionQueue queue = device.newCompletionQueue(2 * DEPTH);
                QueuePair pair = withMostInline(queue)) {
            int granted = pair.shape().inlineBytes();
            int tried = Math.min(granted, SMALLEST_MTU);
            boolean loopsBack =
                    granted > 0 && !info.iwarp() && works(() -> connect(pair) && echoes(pair, queue, region, 0, tried));
            return !loopsBack || works(() -> echoes(pair, queue, region, QueuePair.INLINE, tried)) ? granted : 0;
        }
    }

    private QueuePair withMostInline(CompletionQueue queue) {
        for (int index = 0; ; index++) {
            try {
                return newQueuePair(queue, INLINE_SIZES.get(index));
            } catch (DeviceException refusal) {
                if (refusal.isShortage() || index == INLINE_SIZES.size() - 1) {
                    throw refusal;
                }
            }
        }
    }

    private QueuePair newQueuePair(CompletionQueue queue, int inlineBytes) {
        return domain.newQueuePair(port.number(), queue, new QueuePair.Shape(DEPTH, DEPTH, 1, inlineBytes));
    }

    /** Whether a SEND from the first half of the memory arrives in the second. */
    private boolean echoes(QueuePair pair, CompletionQueue queue, MemoryRegion region, int flags, int bytes) {
        for (int at = 0; at < bytes; at++) {
            memory.set(ValueLayout.JAVA_BYTE, at, (byte) (at + flags + 1));
        }
        pair.receive(0, memory.address() + HALF, HALF, region.localKey());
        pair.postReceives();
        pair.send(1, flags | QueuePair.SIGNALLED, memory.address(), bytes, region.localKey());
        pair.post();
        return succeed(queue, 2) && MemorySegment.mismatch(memory, 0, bytes, memory, HALF, HALF + bytes) < 0;
    }

    private boolean bindsWindow() {
        try (MemoryRegion region = domain.register(memory, AccessFlags.LOCAL_WRITE | AccessFlags.BIND);
                MemoryWindow window = domain.newWindow();
                CompletionQueue queue = device.newCompletionQueue(2 * DEPTH);
                QueuePair pair = newQueuePair(queue, 0)) {
            if (!connect(pair)) {
                return false;
            }
            int key =
                    pair.bind(0, QueuePair.SIGNALLED, window, region, memory.address(), BYTES, AccessFlags.REMOTE_READ);
            if (!completes(pair, queue)) {
                return false;
            }
            pair.invalidate(1, QueuePair.SIGNALLED, key);
            return completes(pair, queue);
        }
    }

    private Optional<Boolean> triesRevokedKey(boolean windows) {
        try (MemoryRegion region = domain.register(memory, AccessFlags.LOCAL_WRITE | (windows ? AccessFlags.BIND : 0));
                MemoryWindow window = windows ? domain.newWindow() : null;
                CompletionQueue queue = device.newCompletionQueue(2 * DEPTH);
                QueuePair pair = newQueuePair(queue, 0)) {
            if (!connect(pair) || !echoes(pair, queue, region, 0, SMALLEST_MTU)) {
                return Optional.empty();
            }
            int key;
            boolean opened;
            if (window != null) {
                key = pair.bind(
                        0, QueuePair.SIGNALLED, window, region, memory.address(), BYTES, AccessFlags.REMOTE_WRITE);
                opened = completes(pair, queue) && writeLands(pair, queue, region, key);
                pair.invalidate(0, QueuePair.SIGNALLED, key);
                opened &= completes(pair, queue);
            } else {
                try (MemoryRegion open = domain.register(memory, AccessFlags.LOCAL_WRITE | AccessFlags.REMOTE_WRITE)) {
                    key = open.remoteKey();
                    opened = writeLands(pair, queue, region, key);
                }
            }
            return Optional.of(opened && !writeLands(pair, queue, region, key));
        }
    }

    private boolean writeLands(QueuePair pair, CompletionQueue queue, MemoryRegion region, int remoteKey) {
        memory.set(ValueLayout.JAVA_BYTE, 0, (byte) 1);
        memory.set(ValueLayout.JAVA_BYTE, HALF, (byte) 0);
        pair.write(0, QueuePair.SIGNALLED, memory.address() + HALF, remoteKey);
        pair.gather(memory.address(), 1, region.localKey());
        completes(pair, queue);
        return memory.get(ValueLayout.JAVA_BYTE, HALF) == 1;
    }

    /** Posts the one request that is staged. */
    private static boolean completes(QueuePair pair, CompletionQueue queue) {
        pair.post();
        return succeed(queue, 1);
    }

    private boolean registersEverything() {
        domain.registerEverything().close();
        return true;
    }

    /** Returns false if the port has no address. */
    private boolean connect(QueuePair pair) {
        Gid gid = port.gids().stream()
                .min(Comparator.comparing((Gid each) -> each.type() != Gid.Type.ROCE_V2)
                        .thenComparing(each -> each.address().isLinkLocalAddress()))
                .orElse(null);
        if (gid == null) {
            return false;
        }
        List<Integer> keys = port.partitionKeys();
        int partition = IntStream.range(0, keys.size())
                .filter(index -> keys.get(index) > Port.FULL_MEMBER)
                .findFirst()
                .orElse(0);
        boolean global = port.linkLayer() == Port.LinkLayer.ETHERNET || port.grhRequired();
        pair.connect(new QueuePairRoute(
                global,
                gid.index(),
                gid.address(),
                port.lid(),
                partition,
                pair.number(),
                SMALLEST_MTU,
                0,
                0,
                1,
                1,
                1,
                0,
                0,
                ACK_TIMEOUT,
                RETRIES,
                0));
        return true;
    }

    private static boolean succeed(CompletionQueue queue, int completions) {
        for (int left = completions; left > 0; ) {
            int count = queue.await(TIMEOUT);
            if (count == 0
                    || IntStream.range(0, count).anyMatch(index -> queue.status(index) != CompletionStatus.SUCCESS)) {
                return false;
            }
            left -= count;
        }
        return true;
    }
}
