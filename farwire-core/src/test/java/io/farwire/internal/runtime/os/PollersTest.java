package io.farwire.internal.runtime.os;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.internal.runtime.loop.Poller;
import io.farwire.internal.transport.LinkFixture;
import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
class PollersTest {
    private final Sockets sockets = new Sockets();
    private final UnixSockets unix = new UnixSockets(sockets);
    private final String name = "farwire-test-" + UUID.randomUUID();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWaitOfLessThanAMillisecondIsNeitherSkippedNorEndless(boolean useNative) {
        try (Poller poller = Pollers.open(useNative)) {
            assertThat(poller).isInstanceOf(useNative ? EpollPoller.class : NioPoller.class);
            long start = System.nanoTime();
            for (int i = 0; i < 20; i++) {
                assertThat(poller.poll(500_000)).isZero();
            }
            assertThat(System.nanoTime() - start).isGreaterThan(10_000_000);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void wakeupsThatRaceWithACloseAreHarmlessAndLeaveNoDescriptor(boolean useNative) throws Exception {
        int before = new File("/proc/self/fd").list().length;
        for (int round = 0; round < 100; round++) {
            Poller poller = Pollers.open(useNative);
            LinkFixture.Work ring = () -> {
                for (int i = 0; i < 300; i++) {
                    poller.wakeup();
                }
            };
            LinkFixture.inParallel(ring, poller::close, ring);
            poller.close();
        }
        assertThat(new File("/proc/self/fd").list().length - before).isLessThan(10);
    }

    @Test
    void aWatchClosedEarlierInTheSamePollIsNotCalledNorIsItsSuccessor() throws Exception {
        int[] listeners = {unix.listen(name + 0, 1), unix.listen(name + 1, 1)};
        int[] callers = {unix.connect(name + 0), unix.connect(name + 1)};
        try (Poller poller = Pollers.open(true)) {
            List<String> calls = new ArrayList<>();
            Poller.Watch[] watches = new Poller.Watch[2];
            for (int i = 0; i < 2; i++) {
                int other = 1 - i;
                watches[i] = poller.watch(listeners[i], () -> {
                    calls.add("first");
                    watches[other].close();
                    poller.watch(listeners[other], () -> calls.add("successor"));
                });
            }
            assertThat(poller.poll(0)).isEqualTo(1);
            assertThat(calls).containsExactly("first");
        } finally {
            List.of(listeners[0], listeners[1], callers[0], callers[1]).forEach(Sockets::close);
        }
    }

    @Test
    void everyDescriptorIsClosedOnExec() throws Exception {
        int tcp = sockets.openListener(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        int listener = unix.listen(name, 1);
        int caller = unix.connect(name);
        int accepted = unix.accept(listener);
        int file = new MemoryFiles(sockets).create(4096);
        unix.send(caller, new byte[1], file);
        int passed = unix.peekDescriptor(accepted, 1).descriptor();

        for (int descriptor : new int[] {tcp, listener, caller, accepted, file, passed}) {
            String flags = Files.readAllLines(Path.of("/proc/self/fdinfo/" + descriptor))
                    .get(1);
            Sockets.close(descriptor);
            assertThat(Integer.parseInt(flags.replace("flags:", "").strip(), 8) & Kernel.CLOSE_ON_EXEC)
                    .isNotZero();
        }
    }

    @Test
    void aFailureNamesTheCallTheErrnoAndTheFix() {
        assertThatThrownBy(() -> unix.connect(name))
                .hasMessageContainingAll("connect failed with ECONNREFUSED", "Check the port");
        assertThat(new OsException(Syscall.MMAP, 75)).hasMessage("mmap failed with errno 75.");
    }
}
