package io.farwire.cli.doctor;

import java.util.OptionalDouble;
import java.util.OptionalLong;

/**
 * What the kernel lets this process use.
 *
 * @param memlockBytes the soft RLIMIT_MEMLOCK; empty if there is none
 * @param cpuQuota in CPUs; empty if there is none
 */
record Allowances(OptionalLong memlockBytes, IpcLock ipcLock, int cpus, OptionalDouble cpuQuota) {
    private static final int CAP_IPC_LOCK = 14;

    enum IpcLock {
        ABSENT,
        HELD,
        /** As by root in a rootless container. The kernel asks for it in the first user namespace. */
        HELD_IN_NAMESPACE
    }

    static Allowances read(KernelFiles files, int cpus) {
        OptionalLong memlock = files.find("/proc/self/limits", "Max locked memory +(\\d{1,18}) .*").stream()
                .mapToLong(Long::parseLong)
                .findFirst();
        return new Allowances(memlock, ipcLock(files), cpus, CpuQuota.read(files));
    }

    /** The limit that binds; empty if none does. */
    OptionalLong lockableBytes() {
        return ipcLock == IpcLock.HELD ? OptionalLong.empty() : memlockBytes;
    }

    private static IpcLock ipcLock(KernelFiles files) {
        long capabilities = files.find("/proc/self/status", "CapEff:\\s*(\\p{XDigit}{1,16})")
                .map(hex -> Long.parseUnsignedLong(hex, 16))
                .orElse(0L);
        if ((capabilities & (1L << CAP_IPC_LOCK)) == 0) {
            return IpcLock.ABSENT;
        }
        boolean firstNamespace =
                files.lines("/proc/self/uid_map").stream().allMatch(line -> line.matches(" *0 +0 +4294967295"));
        return firstNamespace ? IpcLock.HELD : IpcLock.HELD_IN_NAMESPACE;
    }
}
