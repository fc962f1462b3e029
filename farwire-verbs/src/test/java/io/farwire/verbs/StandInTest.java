package io.farwire.verbs;

import static io.farwire.verbs.internal.Constants.IBV_ACCESS_ON_DEMAND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the binding over {@code stand-in.c}, which shows what no lab device can: an old library, on-demand paging, and
 * fully compiled Java code. A library loads once, so each scenario has a JVM of its own.
 */
class StandInTest {
    private static Path library;

    @BeforeAll
    static void compile(@TempDir Path folder) throws Exception {
        library = folder.resolve("libstandin.so");
        Path source = Path.of(StandInTest.class.getResource("stand-in.c").toURI());
        Child.run("cc", "-Wall", "-Werror", "-shared", "-fPIC", "-o", library.toString(), source.toString());
    }

    @Test
    void anOldLibraryGivesGidsWithoutTypesAndStillRegisters() {
        run("oldLibrary");
    }

    @Test
    void memoryIsDeregisteredBeforeItsArenaFreesIt() {
        run("arenas");
    }

    @Test
    void theDataPathAllocatesNothingOnceWarm() {
        run("allocation", "-Dfarwire.verbs.provider=mlx5");
        run("allocation", "-XX:TieredStopAtLevel=1");
    }

    @Test
    void closingWaitsForAPollOnAnotherThread() {
        run("racingClose");
    }

    private static void run(String scenario, String... flags) {
        List<String> all = new ArrayList<>(List.of(flags));
        all.add("-Dfarwire.verbs.library=" + library);
        try (Child child = Child.start(Child.javaCommand(all, Scenarios.class, scenario))) {
            assertThat(child.awaitSuccess().stdout()).contains(scenario + " passed");
        }
    }

    static final class Scenarios {
        private Scenarios() {}

        static void main(String[] arguments) throws Exception {
            try (Device device = Verbs.open("standin0")) {
                ProtectionDomain domain = device.allocateProtectionDomain();
                switch (arguments[0]) {
                    case "oldLibrary" -> oldLibrary(device, domain);
                    case "arenas" -> arenas(domain);
                    case "allocation" -> allocation(device, domain);
                    case "racingClose" -> racingClose(device);
                    default -> throw new IllegalArgumentException(arguments[0]);
                }
            }
            System.out.println(arguments[0] + " passed");
        }

        private static void oldLibrary(Device device, ProtectionDomain domain) {
            assertThat(device.provider()).isEqualTo("standin");
            assertThat(device.provider.poll().critical()).isFalse();
            assertThat(Verbs.forkSafety()).isEqualTo(Verbs.ForkSafety.UNKNOWN);
            assertThat(device.gids(1)).containsExactly(new Copies.OfGid(2, new Gid(0, 7), GidEntry.Type.UNKNOWN, 0));
            assertThat(device.attributes().onDemandPaging())
                    .isEqualTo(new Copies.OfPaging(true, true, true, false, false, false, false));
            // The stand-in's keys are the access flags.
            assertThat(domain.registerAddressSpace().localKey()).isEqualTo(IBV_ACCESS_ON_DEMAND);
            assertThat(domain.allocate(1, Set.of(Access.LOCAL_WRITE, Access.RELAXED_ORDERING))
                            .localKey())
                    .isEqualTo(Access.LOCAL_WRITE.code);
        }

        /** The stand-in writes to memory as it deregisters it, which is fatal if that has been unmapped. */
        private static void arenas(ProtectionDomain domain) throws IOException {
            Set<Access> writable = Set.of(Access.LOCAL_WRITE);
            List<MemoryRegion> regions = new ArrayList<>();
            try (Arena arena = Arena.ofShared()) {
                for (int i = 0; i < 3; i++) {
                    MemorySegment mapped = mapping(arena);
                    regions.add(domain.register(mapped, writable));
                    regions.add(domain.register(mapped.asSlice(8, 8), writable));
                }
            }
            assertThat(regions).allMatch(MemoryRegion::isClosed);
            assertThatIllegalStateException()
                    .isThrownBy(() -> domain.register(regions.getFirst().segment(), writable));
            try (Arena arena = Arena.ofConfined()) {
                assertThatIllegalArgumentException()
                        .isThrownBy(() -> domain.register(mapping(arena), writable))
                        .withMessageContaining("Arena.ofShared()");
            }

            MemoryRegion automatic = domain.register(mapping(Arena.ofAuto()), writable);
            var scope = new WeakReference<>(automatic.segment().scope());
            System.gc();
            assertThat(automatic.isClosed()).isFalse();
            automatic.close();
            automatic = null;
            Await.until("a deregistered automatic arena to be collected", () -> {
                System.gc();
                return scope.refersTo(null);
            });

            MemorySegment direct = MemorySegment.ofBuffer(ByteBuffer.allocateDirect(8));
            domain.register(direct, writable).close();
            assertThatIllegalArgumentException().isThrownBy(() -> domain.register(direct.asReadOnly(), writable));
            assertThatIllegalArgumentException().isThrownBy(() -> domain.register(direct, Set.of(Access.REMOTE_WRITE)));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> domain.register(MemorySegment.ofArray(new byte[8]), writable));
        }

        private static MemorySegment mapping(Arena arena) throws IOException {
            try (FileChannel file = FileChannel.open(
                    Files.createTempFile("farwire", ".map"),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE)) {
                return file.map(FileChannel.MapMode.READ_WRITE, 0, 4096, arena);
            }
        }

        private static void allocation(Device device, ProtectionDomain domain) {
            CompletionQueue queue = device.createCompletionQueue(16);
            QueuePair pair = domain.createQueuePair(1, queue, queue, new QueuePair.Capacity(1, 1, 1, 1, 64));
            pair.connect(new QueuePairPath(1, 0, 0));
            var sends = new SendList(1, 1, 64);
            var receives = new ReceiveList(1, 1);
            var done = new Completions(1);
            MemorySegment payload = Arena.ofAuto().allocate(64);
            var thread = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            Await.until("10,000 messages without garbage", Duration.ofSeconds(30), () -> {
                long before = thread.getCurrentThreadAllocatedBytes();
                for (long id = 0; id < 10_000; id++) {
                    receives.receive(0, id, payload.address(), 64, 0);
                    pair.post(receives, 0, 1);
                    sends.send(0, id, SendList.SIGNALLED);
                    sends.inline(0, payload, 0, 64);
                    pair.post(sends, 0, 1);
                    if (queue.poll(done) != 1 || !done.succeeded(0) || done.id(0) != id) {
                        throw new AssertionError("Lost message " + id);
                    }
                }
                return thread.getCurrentThreadAllocatedBytes() == before;
            });
        }

        /** The stand-in unmaps a queue as it destroys it, so a poll that overlapped would be fatal. */
        private static void racingClose(Device device) throws InterruptedException {
            for (int round = 0; round < 100; round++) {
                CompletionQueue queue = device.createCompletionQueue(16);
                var polling = new CountDownLatch(1);
                var poller = new FutureTask<Void>(() -> {
                    var done = new Completions(1);
                    while (queue.poll(done) == 0) {
                        polling.countDown();
                    }
                    return null;
                });
                Thread.ofPlatform().daemon().start(poller);
                polling.await();
                queue.close();
                assertThatThrownBy(poller::get).hasCauseInstanceOf(IllegalStateException.class);
            }
        }
    }
}
