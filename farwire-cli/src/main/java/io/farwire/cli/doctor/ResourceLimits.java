package io.farwire.cli.doctor;

import io.farwire.internal.transport.rdma.device.verbs.LockLimit;
import java.util.OptionalDouble;

/**
 * What the kernel lets this process use.
 *
 * @param cpuQuota in CPUs; empty if there is none
 */
record ResourceLimits(LockLimit locking, int cpus, OptionalDouble cpuQuota) {
    static ResourceLimits read(KernelFiles files, int cpus) {
        return new ResourceLimits(LockLimit.read(files.root()), cpus, CpuQuota.read(files));
    }
}
