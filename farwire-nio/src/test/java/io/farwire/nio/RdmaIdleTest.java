package io.farwire.nio;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchIOException;

import io.farwire.nio.Io.Call;
import io.farwire.nio.ProviderFixture.Pair;
import io.farwire.nio.internal.selector.Selectable;
import io.farwire.nio.internal.selector.SharedLoop;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Driver;
import io.farwire.testkit.LongTest;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A socket's locked memory follows its load. A software card pins only buffers, so the kernel's count shows just those. */
@RdmaTest
@OnlyOn(Driver.RXE)
final class RdmaIdleTest {
    private static final int KIB = 1024;
    private static final int SOCKETS = 20;

    /** What a busy direction locks at each end. */
    private static final int BLOCK_BYTES = 256 * KIB;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void everyByteArrivesWhileTheBuffersComeAndGo(boolean encrypted, @TempDir Path folder) throws Exception {
        List<String> settings = new ArrayList<>(List.of("rdma.idle-release", "1 ms"));
        if (encrypted) {
            Path key = Files.writeString(Files.createTempFile(folder, "key", null), "0123456789abcdef".repeat(4));
            settings.addAll(List.of("key-file", key.toString()));
        }
        try (ProviderFixture fixture = ProviderFixture.rdmaWith(settings.toArray(String[]::new))) {
            Pair pair = fixture.pair();
            for (int size : List.of(1, 900, 9 * KIB, 100 * KIB, 3, 40 * KIB, 880)) {
                carry(pair.client(), pair.server(), size);
                carry(pair.server(), pair.client(), size);
            }
            fixture.checked(pair.client());
        }
    }

    /** The reader's loop is held, so no credit comes back. */
    @ParameterizedTest
    @CsvSource({"1 ms, 64, false", "1 ms, 65536, false", "0, 64, false", "1 ms, 65536, true", "0, 64, true"})
    void nonBlockingWritesAreWholeUntil64KibWaitAndACloseDeliversThem(
            String idleRelease, int size, boolean leavesUnread) throws Exception {
        try (ProviderFixture writer = ProviderFixture.rdmaWith("rdma.idle-release", idleRelease);
                ProviderFixture reader = ProviderFixture.rdmaOnOneLoop()) {
            ServerSocketChannel server = reader.listen();
            SocketChannel client = writer.connect(server.getLocalAddress());
            SocketChannel accepted = reader.accept(server);
            carry(client, accepted, 1);
            if (leavesUnread) {
                Io.say(accepted, "unread");
                Await.until("the input", () -> client.socket().getInputStream().available() > 0);
            }
            byte[] bytes = Io.noise(1024 * KIB);
            ByteBuffer source = ByteBuffer.wrap(bytes);
            SharedLoop readers = ((Selectable) accepted)
                    .registrations()
                    .target()
                    .awaitedLoop()
                    .loop();
            readers.enter();
            try {
                client.configureBlocking(false);
                while (client.write(source.limit(source.position() + size)) == size) {
                    assertThat(source.position()).as("the queue has a bound").isLessThan(bytes.length / 2);
                }
                // Each write also queues its header.
                assertThat(source.position())
                        .isGreaterThanOrEqualTo(64 * KIB / (size + Long.BYTES) * size)
                        .isGreaterThanOrEqualTo(size);
                client.close();
            } finally {
                readers.leave();
            }
            assertThat(Io.take(accepted, source.position())).isEqualTo(Arrays.copyOf(bytes, source.position()));
            if (leavesUnread) {
                Io.expectReset(accepted);
            } else {
                Io.expectEnd(accepted);
            }
        }
    }

    @Test
    void aCloseWithInputUnreadResetsAPeerThatNeverReads() throws Exception {
        try (ProviderFixture fixture =
                ProviderFixture.rdmaWith("rdma.idle-release", "1 ms", "receive-window", "64 KiB")) {
            Pair pair = fixture.pair();
            Io.say(pair.server(), "unread");
            Await.until(
                    "the input", () -> pair.client().socket().getInputStream().available() > 0);
            pair.client().configureBlocking(false);
            try (Selector selector = fixture.selector()) {
                Io.fill(pair.client(), selector, Io.noise(1024 * KIB));
            }
            pair.client().close();
            pair.server().configureBlocking(false);
            Await.until(
                    "a reset before the linger ends",
                    SharedLoop.LINGER.dividedBy(2),
                    () -> catchIOException(() -> pair.server().write(ByteBuffer.allocate(1))) != null);
        }
    }

    @Test
    @LongTest
    void byDefaultIdleSocketsLockAtMost32KibEachAndABusyOneGrowsAgain() throws Exception {
        try (ProviderFixture fixture = ProviderFixture.rdmaWith()) {
            List<String> flags = fixture.flags();
            flags.remove(ProviderFixture.KEEPS_BUFFERS);
            Child server = fixture.own(
                    Child.start(Child.javaCommand(flags, EchoServer.class, "selector", fixture.hostText())));
            int port = Integer.parseInt(server.awaitLine("port ").substring("port ".length()));
            List<SocketChannel> clients = new ArrayList<>();
            while (clients.size() < SOCKETS) {
                clients.add(fixture.connect(new InetSocketAddress(fixture.host, port)));
                carry(clients.getLast(), clients.getLast(), 64);
            }
            assertThat(pinnedBytes(server)).isGreaterThan(SOCKETS * 32 * KIB);

            Await.until("the server to give its buffers back", () -> pinnedBytes(server) <= SOCKETS * 32 * KIB);

            long idle = pinnedBytes(server);
            // Like many a server, this one takes its non-blocking writes to be whole.
            byte[] bytes = Io.noise(32 * KIB);
            SocketChannel first = clients.getFirst();
            first.configureBlocking(false);
            assertThat(first.write(ByteBuffer.wrap(bytes))).isEqualTo(bytes.length);
            first.configureBlocking(true);
            assertThat(Io.take(first, bytes.length)).isEqualTo(bytes);
            Await.until("a busy socket to get buffers in both directions", () -> {
                carry(first, first, 4 * KIB);
                return pinnedBytes(server) >= idle + 2 * BLOCK_BYTES;
            });
            clients.forEach(fixture::checked);
        }
    }

    private static void carry(SocketChannel from, SocketChannel to, int size) throws Exception {
        byte[] bytes = Io.noise(size);
        Call<Integer> write = Call.start(() -> from.write(ByteBuffer.wrap(bytes)));
        assertThat(Io.take(to, size)).isEqualTo(bytes);
        assertThat(write.result()).isEqualTo(size);
    }

    private static long pinnedBytes(Child process) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
                .filter(line -> line.startsWith("VmPin:"))
                .mapToLong(line -> KIB * Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }
}
