package io.farwire.internal.transport.rdma.device.verbs;

import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/**
 * How much memory Linux lets this process lock.
 *
 * @param memlockBytes the soft RLIMIT_MEMLOCK; empty if there is none
 */
public record LockLimit(OptionalLong memlockBytes, IpcLock ipcLock) {
    private static final int CAP_IPC_LOCK = 14;

    /** The capability that lifts the limit. */
    public enum IpcLock {
        ABSENT,
        HELD,
        /** As by root in a rootless container. The kernel asks for it in the first user namespace. */
        HELD_IN_NAMESPACE
    }

    /** Reads {@code proc} beneath {@code root}. Off Linux there is no limit. */
    public static LockLimit read(Path root) {
        Path process = root.resolve("proc/self");
        OptionalLong memlock = find(process.resolve("limits"), "Max locked memory +(\\d{1,18}) .*").stream()
                .mapToLong(Long::parseLong)
                .findFirst();
        return new LockLimit(memlock, ipcLockOf(process));
    }

    /** The limit that binds; empty if none does. */
    public OptionalLong lockableBytes() {
        return ipcLock == IpcLock.HELD ? OptionalLong.empty() : memlockBytes;
    }

    private static IpcLock ipcLockOf(Path process) {
        long capabilities = find(process.resolve("status"), "CapEff:\\s*(\\p{XDigit}{1,16})")
                .map(hex -> Long.parseUnsignedLong(hex, 16))
                .orElse(0L);
        if ((capabilities & (1L << CAP_IPC_LOCK)) == 0) {
            return IpcLock.ABSENT;
        }
        boolean firstNamespace = HostFiles.read(process.resolve("uid_map")).matches("|0 +0 +4294967295");
        return firstNamespace ? IpcLock.HELD : IpcLock.HELD_IN_NAMESPACE;
    }

    /** The first group of the first line that matches. */
    private static Optional<String> find(Path file, String regex) {
        return Pattern.compile("^" + regex + "$", Pattern.MULTILINE)
                .matcher(HostFiles.read(file))
                .results()
                .map(match -> match.group(1))
                .findFirst();
    }
}
