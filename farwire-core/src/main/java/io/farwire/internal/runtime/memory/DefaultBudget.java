package io.farwire.internal.runtime.memory;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;

/** The default budget, from what the JVM and its container allow. */
final class DefaultBudget {
    /** Half of what the JVM allows direct buffers, or of the memory beside its heap if that is less. */
    static final long BYTES = of(
            Runtime.getRuntime().maxMemory(),
            option("MaxDirectMemorySize"),
            ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize());

    private static final long LEAST_BYTES = 16 << 20;

    private DefaultBudget() {}

    /** @param direct zero if it was not set, in which case the JVM uses the heap's size */
    static long of(long heap, long direct, long machine) {
        return Math.max(LEAST_BYTES, Math.min(direct > 0 ? direct : heap, machine - heap) / 2);
    }

    private static long option(String name) {
        return Long.parseLong(ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class)
                .getVMOption(name)
                .getValue());
    }
}
