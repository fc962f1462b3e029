package io.farwire.faults.injection;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Child;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Each failure in turn, at each end, from listen to close. {@link Sweep} judges them; here it must have reached all. */
@EnabledOnOs(OS.LINUX)
class InjectedFailuresTest {
    private static final String[] CONNECTING_CLASSES = {
        "BoundListener",
        "Connector",
        "InboundHandshake",
        "RetryingConnect",
        "UpgradeAttempt",
        "TcpListener",
        "TcpLink",
        "ShmLink",
        "ServerAttempt"
    };

    @TempDir
    static Path rewritten;

    @BeforeAll
    static void rewriteTheLibrary() throws Exception {
        Rewriter.copyTo(rewritten);
    }

    @Test
    void aRefusedSystemCallIsBlamedOnThisEndOrGivesWayToTheNextTransport() {
        assertThat(sweep(Sweep.Kind.SYSTEM_CALL))
                .contains("accept4 bind connect epoll_create1 epoll_ctl epoll_pwait eventfd2 fcntl fstatfs ftruncate"
                        + " getpeername getsockname getsockopt listen lseek memfd_create mmap mremap recvfrom recvmsg sendmsg sendto"
                        + " setsockopt socket");
    }

    @Test
    void aFailedAllocationEndsOneAttempt() {
        assertThat(sweep(Sweep.Kind.ALLOCATION)).contains(CONNECTING_CLASSES);
    }

    @Test
    void soDoesAHeapThatStaysFullWhileTheAttemptIsBeingEnded() {
        assertThat(sweep(Sweep.Kind.FULL_HEAP)).contains(CONNECTING_CLASSES);
    }

    @Test
    void soDoesAPoolWithNoMemory() {
        assertThat(sweep(Sweep.Kind.POOL_BLOCK)).contains("MemoryPool");
    }

    private static String sweep(Sweep.Kind kind) {
        List<String> flags = List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1");
        List<String> command = Child.javaCommand(flags, Sweep.class, kind.name());
        int classPath = command.indexOf("-cp") + 1;
        command.set(classPath, rewritten + File.pathSeparator + command.get(classPath));
        try (Child child = Child.start(command)) {
            return child.awaitSuccess().stdout();
        }
    }
}
