package io.farwire.internal.runtime.os;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Abi;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Holds the system calls, layouts and constants of this package against the C headers. */
class KernelAbiTest {
    private static final List<String> HEADERS = List.of(
            "stddef.h",
            "fcntl.h",
            "netinet/in.h",
            "netinet/tcp.h",
            "sys/epoll.h",
            "sys/mman.h",
            "sys/resource.h",
            "sys/socket.h",
            "sys/syscall.h",
            "sys/un.h",
            "sys/vfs.h",
            "linux/magic.h");

    /** The C expression for each constant that is not named as in C. */
    private static final Map<String, String> EXPRESSIONS = Map.ofEntries(
            Map.entry("EVENT_BYTES", "sizeof(struct epoll_event)"),
            Map.entry("TOKEN", "offsetof(struct epoll_event, data)"),
            Map.entry("EDGE_TRIGGERED", "(int) EPOLLET"),
            Map.entry("ADD", "EPOLL_CTL_ADD"),
            Map.entry("DELETE", "EPOLL_CTL_DEL"),
            Map.entry("MODIFY", "EPOLL_CTL_MOD"),
            Map.entry("CLOSE_ON_EXEC", "O_CLOEXEC"),
            Map.entry("NON_BLOCKING", "O_NONBLOCK"),
            Map.entry("UCRED_BYTES", "sizeof(struct ucred)"),
            Map.entry("FIXED_SIZE", "F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW"),
            Map.entry("PROT_READ_WRITE", "PROT_READ | PROT_WRITE"),
            Map.entry("MAP_EMPTY", "MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE"),
            Map.entry("MSG_NAME", "offsetof(struct msghdr, msg_name)"),
            Map.entry("MSG_NAMELEN", "offsetof(struct msghdr, msg_namelen)"),
            Map.entry("MSG_IOV", "offsetof(struct msghdr, msg_iov)"),
            Map.entry("MSG_IOVLEN", "offsetof(struct msghdr, msg_iovlen)"),
            Map.entry("MSG_CONTROL", "offsetof(struct msghdr, msg_control)"),
            Map.entry("MSG_CONTROLLEN", "offsetof(struct msghdr, msg_controllen)"),
            Map.entry("MSG_FLAGS", "offsetof(struct msghdr, msg_flags)"),
            Map.entry("IOV_BASE", "sizeof(struct msghdr) + offsetof(struct iovec, iov_base)"),
            Map.entry("IOV_LEN", "sizeof(struct msghdr) + offsetof(struct iovec, iov_len)"),
            Map.entry("CMSG_LEN", control("offsetof(struct cmsghdr, cmsg_len)")),
            Map.entry("CMSG_LEVEL", control("offsetof(struct cmsghdr, cmsg_level)")),
            Map.entry("CMSG_TYPE", control("offsetof(struct cmsghdr, cmsg_type)")),
            Map.entry("CMSG_DATA", control("CMSG_LEN(0)")),
            Map.entry("CONTROL_BYTES", "CMSG_LEN(sizeof(int))"));

    private static final Pattern NAMED_AS_IN_C = Pattern.compile(
            "(RLIMIT|F|SO|SOL|SOCK|SCM|SHUT|IPPROTO|IP|TCP|MFD|MADV|MAP|MREMAP|MSG|SEEK|TMPFS)_.*|IPV6_(V6ONLY|TCLASS|UNICAST_HOPS)");

    /** The control message follows the header and its one buffer. */
    private static String control(String offset) {
        return "sizeof(struct msghdr) + sizeof(struct iovec) + " + offset;
    }

    @ParameterizedTest
    @EnumSource
    void everyNumberMatchesTheInstalledHeaders(Abi abi, @TempDir Path folder) throws IOException {
        assertThat(abi.check(KernelAbiTest.class, HEADERS, folder))
                .contains(EXPRESSIONS.values())
                .contains("SYS_epoll_pwait", "TCP_NODELAY");
    }

    static void main(String[] architecture) throws IllegalAccessException {
        Abi.pretend(architecture[0]);
        for (Syscall call : Syscall.values()) {
            Abi.assume("SYS_" + call, call.number);
        }
        for (Class<?> type : List.of(
                AdapterCalls.class,
                Epoll.class,
                Kernel.class,
                Mapping.class,
                MemoryFiles.class,
                ResidentPages.class,
                SocketOptionCalls.class,
                Sockets.class,
                UnixSockets.class)) {
            for (var constant : type.getDeclaredFields()) {
                String name = constant.getName();
                if (EXPRESSIONS.containsKey(name) || NAMED_AS_IN_C.matcher(name).matches()) {
                    constant.setAccessible(true);
                    Abi.assume(EXPRESSIONS.getOrDefault(name, name), constant.getLong(null));
                }
            }
        }
    }
}
