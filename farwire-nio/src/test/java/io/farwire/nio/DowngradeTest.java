package io.farwire.nio;

import static io.farwire.nio.Io.expect;
import static io.farwire.nio.Io.expectEnd;
import static io.farwire.nio.Io.expectReset;
import static io.farwire.nio.Io.noise;
import static io.farwire.nio.Io.say;
import static io.farwire.nio.Io.take;
import static java.nio.channels.SelectionKey.OP_READ;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Transport;
import io.farwire.nio.Io.Call;
import io.farwire.nio.ProviderFixture.Pair;
import io.farwire.nio.internal.backend.UpgradedBackend;
import io.farwire.nio.internal.selector.Selectable;
import io.farwire.testkit.Await;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A connection that gives its descriptors back goes on over TCP, and its program notices nothing. */
final class DowngradeTest {
    private static final int MIB = 1 << 20;

    @Nested
    final class FromSharedMemory extends Contract {
        FromSharedMemory() {
            super(ProviderFixture.shm());
        }
    }

    @Nested
    final class FromOneSharedLoop extends Contract {
        FromOneSharedLoop() {
            super(ProviderFixture.shmOnOneLoop());
        }
    }

    @Nested
    @RdmaTest
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    final class FromRdma extends Contract {
        FromRdma() {
            super(ProviderFixture.rdma());
        }
    }

    abstract static class Contract {
        @AutoClose
        final ProviderFixture fixture;

        Contract(ProviderFixture fixture) {
            this.fixture = fixture;
        }

        private static UpgradedBackend backendOf(SocketChannel channel) {
            return (UpgradedBackend) ((Selectable) channel).registrations().target();
        }

        /** As if only this end's process were short of descriptors. */
        private static void startDowngrade(SocketChannel channel) {
            UpgradedBackend backend = backendOf(channel);
            assertThat(backend.awaitedLoop().loop().events.submit(backend::downgrade))
                    .isTrue();
            Await.until("TCP", () -> FarwireSelectorProvider.transportOf(channel) == Transport.TCP);
        }

        private static void downgrade(Pair pair) {
            startDowngrade(pair.client());
            Await.until("both ends", () -> backendOf(pair.client()).ended.isDone());
            Await.until("both ends", () -> backendOf(pair.server()).ended.isDone());
        }

        @ParameterizedTest
        @ValueSource(booleans = {false, true})
        void bothDirectionsStayWholeInFullFlow(boolean bothEndsAtOnce) throws Exception {
            Pair pair = fixture.pair();
            List<SocketChannel> ends = List.of(pair.client(), pair.server());
            byte[] bytes = noise(6 * MIB);
            List<Call<byte[]>> readers = new ArrayList<>();
            for (SocketChannel end : ends) {
                Call.start(() -> end.write(ByteBuffer.wrap(bytes)) + " " + end.shutdownOutput());
            }
            for (SocketChannel end : ends) {
                assertThat(take(end, MIB)).isEqualTo(Arrays.copyOf(bytes, MIB));
            }
            if (bothEndsAtOnce) {
                ((FarwireSelectorProvider) fixture.provider).context().budget.noteOpened(Integer.MAX_VALUE);
            } else {
                startDowngrade(pair.server());
            }
            for (SocketChannel end : ends) {
                readers.add(Call.start(() -> take(end, bytes.length)));
            }
            for (Call<byte[]> reader : readers) {
                assertThat(Arrays.mismatch(reader.result(), Arrays.copyOfRange(bytes, MIB, bytes.length)))
                        .isEqualTo(-1);
            }
            assertThat(ends).allMatch(end -> FarwireSelectorProvider.transportOf(end) == Transport.TCP);
        }

        @Test
        void theDescriptorsComeBackThoughNeitherProgramReads() throws IOException {
            fixture.pair();
            Selector selector = fixture.selector();
            long before = Lab.openDescriptors();
            Pair pair = fixture.pair();
            byte[] bytes = noise(16 * MIB);
            pair.server().configureBlocking(false);
            int written = Io.fill(pair.server(), selector, bytes);
            downgrade(pair);

            Await.until("only the two sockets to be left", () -> Lab.openDescriptors() <= before + 2);
            assertThat(Arrays.mismatch(take(pair.client(), written), Arrays.copyOf(bytes, written)))
                    .isEqualTo(-1);
        }

        @Test
        void aSleepingSelectorFollowsTheConnection() throws Exception {
            Pair pair = fixture.pair();
            Selector selector = fixture.selector();
            pair.server().configureBlocking(false).register(selector, OP_READ);
            Call<Integer> reader = Call.blocked(Thread.ofPlatform().daemon(), () -> {
                int count = 0;
                while (count == 0) {
                    selector.select(_ -> {});
                    count = pair.server().read(ByteBuffer.allocate(8));
                }
                return count;
            });
            downgrade(pair);
            say(pair.client(), "!");
            assertThat(reader.result()).isOne();
            assertThat(selector.selectNow(_ -> {})).isZero();
        }

        @Test
        void aHalfCloseIsKept() throws IOException {
            Pair pair = fixture.pair();
            say(pair.client(), "question");
            pair.client().shutdownOutput();
            downgrade(pair);
            expect(pair.server(), "question");
            expectEnd(pair.server());
            say(pair.server(), "answer");
            pair.server().close();
            expect(pair.client(), "answer");
            expectEnd(pair.client());
        }

        @Test
        void aCloseRightAfterwardsLosesNothing() throws IOException {
            Pair pair = fixture.pair();
            say(pair.client(), "side, ");
            startDowngrade(pair.client());
            say(pair.client(), "then TCP");
            pair.client().close();
            expect(pair.server(), "side, then TCP");
            expectEnd(pair.server());
        }

        @Test
        void inputThatCameBeforeAndIsNeverReadStillResets() throws IOException {
            Pair pair = fixture.pair();
            say(pair.client(), "unread");
            downgrade(pair);
            pair.server().close();
            expectReset(pair.client());
        }

        @Test
        void aConnectionThatIsNotYetAcceptedGoesToo() throws IOException {
            ServerSocketChannel server = fixture.listen();
            SocketChannel client = fixture.connect(server.getLocalAddress());
            say(client, "side, ");
            startDowngrade(client);
            Await.until(
                    "the side connection to end", () -> backendOf(client).ended.isDone());
            say(client, "then TCP");
            expect(fixture.own(server.accept()), "side, then TCP");
        }
    }
}
