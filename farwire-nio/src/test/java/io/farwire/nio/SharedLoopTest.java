package io.farwire.nio;

import static io.farwire.nio.Io.expect;
import static io.farwire.nio.Io.expectEnd;
import static io.farwire.nio.Io.expectReset;
import static io.farwire.nio.Io.noise;
import static io.farwire.nio.Io.say;
import static io.farwire.nio.Io.take;
import static java.nio.channels.SelectionKey.OP_READ;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Transport;
import io.farwire.nio.Io.Call;
import io.farwire.nio.ProviderFixture.Pair;
import io.farwire.nio.internal.selector.PooledLoop;
import io.farwire.nio.internal.selector.Selectable;
import io.farwire.nio.internal.selector.SharedLoop;
import io.farwire.testkit.Await;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sockets that share a loop take few descriptors, and none of them disturbs another. */
final class SharedLoopTest {
    @Nested
    final class OverSharedMemory extends Contract {
        OverSharedMemory() {
            super(ProviderFixture.shmOnOneLoop(), 40);
        }

        @Test
        void socketsAreSpreadEvenlyOverAsManyLoopsAsTheSettingAllows() throws IOException {
            var provider = ProviderFixture.provider(ProviderFixture.LOOPBACK_PEERS, "loops", "3");
            ProviderFixture three = fixture.own(new ProviderFixture(provider, fixture.host, Transport.SHM));
            List<PooledLoop> loops =
                    ends(pairs(three, 6)).stream().map(SharedLoopTest::loopOf).toList();
            assertThat(loops.stream().distinct())
                    .hasSize(3)
                    .allMatch(loop -> loops.stream().filter(loop::equals).count() == 4);
        }

        /** Its abort finds no space in the ring, and the socket at which the ends met is closed by then. */
        @Test
        void aResetReachesAPeerWhoseRingIsFull() throws IOException {
            var small = ProviderFixture.provider(ProviderFixture.LOOPBACK_PEERS, "shm.ring-size", "256 KiB");
            ServerSocketChannel server = fixture.listen();
            SocketChannel client = fixture.own(small.openSocketChannel());
            client.connect(server.getLocalAddress());
            SocketChannel accepted = fixture.accept(server);
            byte[] bytes = noise(16 << 20);
            ByteBuffer source = ByteBuffer.wrap(bytes);
            SharedLoop readers = loopOf(accepted).loop();
            readers.enter();
            try {
                client.configureBlocking(false);
                while (client.write(source.limit(source.position() + 1)) > 0) {
                    assertThat(source.position()).as("the ring has a bound").isLessThan(bytes.length);
                }
                client.setOption(StandardSocketOptions.SO_LINGER, 0).close();
            } finally {
                readers.leave();
            }
            assertThat(take(accepted, source.position())).isEqualTo(Arrays.copyOf(bytes, source.position()));
            expectReset(accepted);
        }

        /** Linux lets only 500 epoll sets watch one that has descriptors of its own. */
        @Test
        void eachOfHundredsOfSelectorsHearsOfItsSocket() throws IOException {
            Pair pair = fixture.pair();
            pair.server().configureBlocking(false);
            List<Selector> selectors = new ArrayList<>();
            while (selectors.size() < 520) {
                selectors.add(fixture.selector());
                pair.server().register(selectors.getLast(), OP_READ);
                assertThat(selectors.getLast().selectNow()).isZero();
            }
            // The same limit would keep a new socket's descriptor out of the loop.
            Pair later = fixture.pair();
            say(later.client(), "later");
            expect(later.server(), "later");

            say(pair.client(), "!");
            for (Selector selector : selectors) {
                assertThat(selector.select(Await.DEADLINE.toMillis())).isOne();
            }
        }
    }

    @Nested
    @RdmaTest
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    final class OverRdma extends Contract {
        OverRdma() {
            super(ProviderFixture.rdmaOnOneLoop(), 8);
        }
    }

    private static PooledLoop loopOf(SocketChannel channel) {
        return ((Selectable) channel).registrations().target().awaitedLoop();
    }

    private static List<Pair> pairs(ProviderFixture fixture, int count) throws IOException {
        List<Pair> pairs = new ArrayList<>();
        try (ServerSocketChannel server = fixture.listen()) {
            while (pairs.size() < count) {
                pairs.add(new Pair(fixture.connect(server.getLocalAddress()), fixture.accept(server)));
            }
        }
        return pairs;
    }

    private static List<SocketChannel> ends(List<Pair> pairs) {
        return pairs.stream()
                .flatMap(pair -> Stream.of(pair.client(), pair.server()))
                .toList();
    }

    abstract static class Contract {
        /** More than may watch one loop themselves. */
        private static final int SELECTORS = 7;

        /** On RDMA, the loop adds a completion queue whenever its sockets double. */
        private static final int MOST_ADDED_QUEUES = 8;

        @AutoClose
        final ProviderFixture fixture;

        private final int manyPairs;

        Contract(ProviderFixture fixture, int manyPairs) {
            this.fixture = fixture;
            this.manyPairs = manyPairs;
        }

        @ParameterizedTest
        @ValueSource(booleans = {false, true})
        void aSocketTakesAtMostOneDescriptorMoreThanOnTheJdk(boolean blocks) throws IOException {
            // The first opens the loop, and starts what a provider keeps for good.
            fixture.pair();
            Selector selector = fixture.selector();
            long before = Lab.openDescriptors();
            List<SocketChannel> sockets = ends(pairs(fixture, manyPairs));
            for (SocketChannel socket : sockets) {
                if (blocks) {
                    socket.socket().setSoTimeout(2);
                    assertThatThrownBy(() -> take(socket, 1)).isInstanceOf(SocketTimeoutException.class);
                } else {
                    socket.configureBlocking(false).register(selector, OP_READ);
                }
            }
            assertThat(selector.selectNow()).isZero();

            long queues = fixture.transport == Transport.RDMA ? MOST_ADDED_QUEUES : 0;
            long each = fixture.transport == Transport.RDMA ? 1 : 2;
            Await.until(
                    "at most " + each + " descriptors for each socket",
                    () -> Lab.openDescriptors() <= before + queues + each * sockets.size());
            for (SocketChannel socket : sockets) {
                fixture.checked(socket).close();
            }
            Await.until("all of them to be closed", () -> Lab.openDescriptors() <= before + queues);
        }

        @Test
        void theLoopIsFreedWithItsLastSocket() throws IOException {
            List<Pair> pairs = pairs(fixture, 2);
            PooledLoop loop = loopOf(pairs.getFirst().client());
            assertThat(ends(pairs)).allMatch(end -> loop.equals(loopOf(end)));
            for (Pair pair : pairs) {
                say(pair.client(), "still open");
                expect(pair.server(), "still open");
                pair.client().close();
                expectEnd(pair.server());
            }
            Await.until("the loop to close", () -> !loop.loop().events.submit(() -> {}));
            assertThat(loopOf(fixture.pair().client())).isNotEqualTo(loop);
        }

        @ParameterizedTest
        @ValueSource(booleans = {false, true})
        void eachSleepingSelectorWakesForItsOwnSocket(boolean virtual) throws Exception {
            List<Pair> pairs = pairs(fixture, SELECTORS);
            List<Call<Integer>> sleepers = new ArrayList<>();
            for (Pair pair : pairs) {
                Selector selector = fixture.selector();
                pair.server().configureBlocking(false).register(selector, OP_READ);
                Thread.Builder kind =
                        virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon();
                sleepers.add(Call.blocked(kind, selector::select));
            }
            // Those that watch the loop themselves go first, and so are gone when the rest need waking.
            for (int i = 0; i < SELECTORS; i++) {
                assertThat(sleepers.get(i).task()).isNotDone();
                say(pairs.get(i).client(), "!");
                assertThat(sleepers.get(i).result()).isOne();
            }
        }

        @Test
        void manyThreadsStreamAtOnce() throws Exception {
            List<Call<Integer>> mismatches = new ArrayList<>();
            for (Pair pair : pairs(fixture, 6)) {
                byte[] bytes = noise((Lab.inGuest() ? 1 << 18 : 1 << 22) + mismatches.size());
                Call.start(() -> pair.client().write(ByteBuffer.wrap(bytes)) + " "
                        + pair.client().shutdownOutput());
                mismatches.add(Call.start(() -> Arrays.mismatch(take(pair.server(), bytes.length + 1), bytes)));
            }
            for (Call<Integer> mismatch : mismatches) {
                assertThat(mismatch.result()).isEqualTo(-1);
            }
        }

        @Test
        void aSocketThatIsFullResetOrBackOnTcpLeavesTheOthersAlone() throws IOException {
            List<Pair> pairs = pairs(fixture, 4);
            pairs.get(0).client().configureBlocking(false);
            Io.fill(pairs.get(0).client(), fixture.selector(), noise(16 << 20));
            pairs.get(1).client().setOption(StandardSocketOptions.SO_LINGER, 0).close();
            expectReset(pairs.get(1).server());
            pairs.get(2).client().socket().sendUrgentData(0);
            say(pairs.get(2).client(), "over TCP");
            expect(pairs.get(2).server(), "over TCP");

            say(pairs.get(3).client(), "undisturbed");
            expect(fixture.checked(pairs.get(3).server()), "undisturbed");
        }

        /** The write that follows would otherwise overtake the urgent byte. */
        @Test
        void urgentDataTakesEffectAtOnceThoughOtherSocketsHaveManyTasksWaiting() throws IOException {
            Pair pair = fixture.pair();
            pair.server().socket().setOOBInline(true);
            SharedLoop loop = loopOf(pair.client()).loop();
            // Holding the loop keeps the tasks waiting.
            loop.enter();
            try {
                for (int i = 0; i < 10_000; i++) {
                    assertThat(loop.events.submit(() -> {})).isTrue();
                }
                pair.client().socket().sendUrgentData('a');
                say(pair.client(), "b");
            } finally {
                loop.leave();
            }
            expect(pair.server(), "ab");
        }
    }
}
