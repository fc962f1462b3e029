package io.farwire.internal.transport.rdma.device.verbs;

import io.farwire.internal.transport.rdma.device.Capabilities;
import io.farwire.verbs.CompletionQueue;
import io.farwire.verbs.Device;
import io.farwire.verbs.DeviceAttributes;
import io.farwire.verbs.ProtectionDomain;
import io.farwire.verbs.QueuePair;
import java.util.List;

/** Finds a device's capabilities. No query tells its inline size or whether its queues resize, so those are tried. */
final class CapabilityProbe {
    /** Falling, and with the limits of the cards that we know among them. */
    private static final List<Integer> INLINE_CONFIG = List.of(512, 256, 216, 128, 96, 80, 64, 48, 32);

    private CapabilityProbe() {}

    static Capabilities of(Device device) {
        DeviceAttributes limits = device.attributes();
        DeviceAttributes.OnDemandPaging paging = limits.onDemandPaging();
        try (ProtectionDomain domain = device.allocateProtectionDomain();
                CompletionQueue queue = device.createCompletionQueue(2)) {
            return new Capabilities(
                    inlineBytes(domain, queue),
                    limits.maxGather(),
                    Math.max(1, limits.maxReadGather()),
                    limits.maxQueueDepth(),
                    limits.maxCompletionEntries(),
                    limits.maxInitiatorDepth(),
                    limits.maxResponderDepth(),
                    limits.maxRegionBytes(),
                    limits.atomics(),
                    limits.maxWindows() > 0,
                    device.provider().equals("rxe"),
                    resizes(queue),
                    paging.implicit() && paging.send() && paging.write(),
                    device.isIwarp() && !device.provider().equals("siw"),
                    !device.isIwarp(),
                    device.provider().equals("rxe"));
        }
    }

    private static int inlineBytes(ProtectionDomain domain, CompletionQueue queue) {
        for (int bytes : INLINE_CONFIG) {
            var capacity = new QueuePair.Capacity(1, 1, 1, 1, bytes);
            if (VerbsFailures.attempt(
                    () -> domain.createQueuePair(1, queue, queue, capacity).close())) {
                return bytes;
            }
        }
        return 0;
    }

    private static boolean resizes(CompletionQueue queue) {
        int more = 2 * queue.capacity();
        return VerbsFailures.attempt(() -> queue.resize(more)) && queue.capacity() >= more;
    }
}
