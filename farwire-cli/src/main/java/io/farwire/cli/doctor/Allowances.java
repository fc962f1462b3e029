package io.farwire.cli.doctor;

import io.farwire.internal.card.verbs.LockLimit;
import java.util.OptionalDouble;

/**
 * What the kernel lets this process use.
 *
 * @param cpuQuota in CPUs; empty if there is none
 */
record Allowances(LockLimit locking, int cpus, OptionalDouble cpuQuota) {
    static Allowances read(KernelFiles files, int cpus) {
        return new Allowances(LockLimit.read(files.root()), cpus, CpuQuota.read(files));
    }
}
