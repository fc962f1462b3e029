package io.farwire.nio;

import static io.farwire.nio.Io.expect;
import static io.farwire.nio.Io.expectEnd;
import static io.farwire.nio.Io.noise;
import static io.farwire.nio.Io.say;
import static io.farwire.nio.Io.take;
import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.farwire.nio.Io.Call;
import io.farwire.nio.ProviderFixture.Pair;
import io.farwire.testkit.Await;
import io.farwire.testkit.Lab;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.DatagramChannel;
import java.nio.channels.FileChannel;
import java.nio.channels.Pipe;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What programs expect of a socket channel. It runs on the JDK's provider too, which holds the tests to the truth. */
abstract class ChannelContract {
    private static final int MIB = 1 << 20;

    @AutoClose
    final ProviderFixture fixture;

    ChannelContract(ProviderFixture fixture) {
        this.fixture = fixture;
    }

    private static Thread.Builder threads(boolean virtual) {
        return virtual ? Thread.ofVirtual() : Thread.ofPlatform().daemon();
    }

    @Test
    void connectsBeforeTheServerAcceptsAndInThatOrder() throws IOException {
        ServerSocketChannel server = fixture.listen();
        List<SocketChannel> clients = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            clients.add(fixture.connect(server.getLocalAddress()));
            say(clients.get(i), "client " + i);
        }
        for (int i = 0; i < 3; i++) {
            SocketChannel accepted = fixture.accept(server);
            expect(accepted, "client " + i);
            assertThat(accepted.getRemoteAddress()).isEqualTo(clients.get(i).getLocalAddress());
            assertThat(accepted.getLocalAddress()).isEqualTo(clients.get(i).getRemoteAddress());
        }
    }

    @Test
    void aConnectToNobodyIsRefusedAndClosesTheChannel() throws IOException {
        SocketChannel placeholder = fixture.open().bind(new InetSocketAddress(fixture.host, 0));
        SocketChannel client = fixture.open();
        assertThatThrownBy(() -> client.connect(placeholder.getLocalAddress())).isInstanceOf(ConnectException.class);
        assertThat(client.isOpen()).isFalse();
    }

    @Test
    void bothEndsCanWrite64KibBeforeEitherReads() throws IOException {
        Pair pair = fixture.pair();
        byte[] bytes = noise(64 * 1024);
        pair.client().write(ByteBuffer.wrap(bytes));
        pair.server().write(ByteBuffer.wrap(bytes));
        assertThat(take(pair.client(), bytes.length)).isEqualTo(bytes);
        assertThat(take(pair.server(), bytes.length)).isEqualTo(bytes);
    }

    @Test
    void writtenBytesArriveWithNoFurtherCall() throws IOException {
        Pair pair = fixture.pair();
        byte[] bytes = noise(16 * MIB);
        pair.client().configureBlocking(false);
        int written = Io.fill(pair.client(), fixture.selector(), bytes);
        assertThat(take(pair.server(), written)).isEqualTo(Arrays.copyOf(bytes, written));
    }

    @Test
    void writtenBytesSurviveAClose() throws IOException {
        Pair pair = fixture.pair();
        byte[] bytes = noise(16 * MIB);
        pair.client().configureBlocking(false);
        int written = Io.fill(pair.client(), fixture.selector(), bytes);
        pair.client().close();
        assertThat(take(pair.server(), bytes.length)).isEqualTo(Arrays.copyOf(bytes, written));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aReaderAndAWriterShareEachEnd(boolean virtual) throws Exception {
        Pair pair = fixture.pair();
        byte[] bytes = noise(Lab.inGuest() ? 3 * MIB : 24 * MIB);
        List<Call<byte[]>> readers = new ArrayList<>();
        for (SocketChannel end : List.of(pair.client(), pair.server())) {
            readers.add(Call.start(
                    threads(virtual), () -> end.socket().getInputStream().readAllBytes()));
            Call.start(threads(virtual), () -> {
                Random sizes = new Random(1);
                for (int at = 0, length; at < bytes.length; at += length) {
                    length = end.write(ByteBuffer.wrap(bytes, at, Math.min(bytes.length - at, 1 << sizes.nextInt(19))));
                }
                return end.shutdownOutput();
            });
        }
        for (Call<byte[]> reader : readers) {
            assertThat(Arrays.mismatch(reader.result(), bytes)).isEqualTo(-1);
        }
    }

    @Test
    void blockedVirtualThreadsLeaveTheirCarriers() throws Exception {
        int count = 2 * Runtime.getRuntime().availableProcessors() + 1;
        Map<SocketChannel, Call<byte[]>> readers = new HashMap<>();
        for (int i = 0; i < count; i++) {
            Pair pair = fixture.pair();
            readers.put(pair.client(), Call.blocked(Thread.ofVirtual(), () -> take(pair.server(), 2)));
        }
        for (var reader : readers.entrySet()) {
            say(reader.getKey(), "hi");
            assertThat(reader.getValue().result()).asString(UTF_8).isEqualTo("hi");
        }
    }

    @Test
    void aHalfCloseLeavesTheOtherDirection() throws IOException {
        Pair pair = fixture.pair();
        say(pair.client(), "question");
        pair.client().shutdownOutput();
        expect(pair.server(), "question");
        expectEnd(pair.server());
        say(pair.server(), "answer");
        expect(pair.client(), "answer");
        assertThatThrownBy(() -> say(pair.client(), "more")).isInstanceOf(ClosedChannelException.class);
    }

    @Test
    void scattersAndGathers() throws IOException {
        Pair pair = fixture.pair();
        ByteBuffer direct =
                ByteBuffer.allocateDirect(2).put("cd".getBytes(UTF_8)).flip();
        ByteBuffer[] sources = {
            UTF_8.encode("no"), UTF_8.encode("ab").asReadOnlyBuffer(), ByteBuffer.allocate(0), direct
        };
        assertThat(pair.client().write(sources, 1, 3)).isEqualTo(4);
        ByteBuffer[] targets = {ByteBuffer.allocateDirect(1), ByteBuffer.allocate(0), ByteBuffer.allocate(3)};
        while (targets[2].hasRemaining()) {
            assertThat(pair.server().read(targets)).isPositive();
        }
        assertThat(UTF_8.decode(targets[0].flip()) + "|" + UTF_8.decode(targets[2].flip()))
                .isEqualTo("a|bcd");
    }

    @Test
    void takesAFileFromTransferTo(@TempDir Path folder) throws Exception {
        Pair pair = fixture.pair();
        byte[] bytes = noise(3 * MIB + 5);
        Call<byte[]> reader = Call.start(() -> take(pair.server(), bytes.length));
        try (FileChannel file = FileChannel.open(Files.write(folder.resolve("file"), bytes))) {
            long sent = file.transferTo(0, 100, pair.client());
            while (sent < bytes.length) {
                sent += file.transferTo(sent, bytes.length, pair.client());
            }
        }
        assertThat(Arrays.mismatch(reader.result(), bytes)).isEqualTo(-1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anInterruptClosesTheChannelOfABlockedCall(boolean virtual) throws Exception {
        Pair pair = fixture.pair();
        ServerSocketChannel server = fixture.listen();
        Call<?> reader = Call.blocked(threads(virtual), () -> pair.client().read(ByteBuffer.allocate(1)));
        Call<?> acceptor = Call.blocked(threads(virtual), server::accept);
        for (Call<?> call : List.of(reader, acceptor)) {
            call.thread().interrupt();
            assertThat(call.failure()).isInstanceOf(ClosedByInterruptException.class);
        }
        assertThat(pair.client().isOpen() || server.isOpen()).isFalse();
        expectEnd(pair.server());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCloseEndsBlockedCalls(boolean virtual) throws Exception {
        Pair pair = fixture.pair();
        ServerSocketChannel server = fixture.listen();
        Call<?> reader = Call.blocked(threads(virtual), () -> pair.client().read(ByteBuffer.allocate(1)));
        Call<?> writer = Call.blocked(threads(virtual), () -> {
            pair.client().socket().getOutputStream().write(new byte[32 * MIB]);
            return null;
        });
        Call<?> acceptor = Call.blocked(threads(virtual), server::accept);
        pair.client().close();
        server.close();
        for (Call<?> call : List.of(reader, writer, acceptor)) {
            assertThat(call.failure()).isInstanceOf(AsynchronousCloseException.class);
        }
    }

    @Test
    void shuttingTheInputEndsABlockedRead() throws Exception {
        Pair pair = fixture.pair();
        Call<Integer> reader = Call.blocked(threads(false), () -> pair.client().read(ByteBuffer.allocate(1)));
        pair.client().shutdownInput();
        assertThat(reader.result()).isEqualTo(-1);
    }

    @Test
    void noLingerResetsThePeer() throws IOException {
        Pair pair = fixture.pair();
        pair.client().setOption(StandardSocketOptions.SO_LINGER, 0).close();
        assertThatThrownBy(() -> pair.server().read(ByteBuffer.allocate(1)))
                .isInstanceOf(SocketException.class)
                .hasMessage("Connection reset");
    }

    @Test
    void onlyTheFirstWriteAfterThePeersCloseSucceeds() throws IOException {
        Pair pair = fixture.pair();
        pair.client().close();
        expectEnd(pair.server());
        say(pair.server(), "farewell");
        Await.until("a write to fail", () -> catchThrowable(() -> say(pair.server(), "x")) instanceof IOException);
    }

    @Test
    void aLargeWriteToAPeerThatClosesIsNotReportedWhole() throws Exception {
        Pair pair = fixture.pair();
        Call<?> writer = Call.blocked(threads(false), () -> {
            pair.client().socket().getOutputStream().write(new byte[32 * MIB]);
            return null;
        });
        pair.server().close();
        assertThat(writer.failure()).isInstanceOf(IOException.class);
    }

    @Test
    void aMappedFileThatHasShrunkFailsTheWrite(@TempDir Path folder) throws IOException {
        Pair pair = fixture.pair();
        try (var file = new RandomAccessFile(folder.resolve("file").toFile(), "rw")) {
            ByteBuffer mapped = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, 2048);
            file.setLength(0);
            assertThatThrownBy(() -> pair.client().write(mapped)).isInstanceOf(IOException.class);
        }
    }

    @Test
    void aClosedServerResetsWhatItNeverAcceptedAndFreesItsAddress() throws IOException {
        ServerSocketChannel server = fixture.listen();
        SocketAddress address = server.getLocalAddress();
        SocketChannel orphan = fixture.connect(address);
        server.close();
        assertThatThrownBy(() -> orphan.read(ByteBuffer.allocate(1))).isInstanceOf(SocketException.class);
        ServerSocketChannel again =
                fixture.own(fixture.provider.openServerSocketChannel()).bind(address);
        say(fixture.connect(address), "back");
        expect(fixture.accept(again), "back");
    }

    @Test
    void theAdaptorsHaveStreamsTimeoutsAndOptions() throws IOException {
        ServerSocket server =
                fixture.own(fixture.provider.openServerSocketChannel()).socket();
        server.setReceiveBufferSize(65536);
        server.bind(new InetSocketAddress(fixture.host, 0));
        server.setSoTimeout(20);
        assertThatThrownBy(server::accept).isInstanceOf(SocketTimeoutException.class);

        Socket client = fixture.open().socket();
        client.setTcpNoDelay(true);
        client.connect(server.getLocalSocketAddress(), (int) Await.DEADLINE.toMillis() * 4);
        server.setSoTimeout(0);
        Socket accepted = fixture.own(server.accept());
        fixture.checked(accepted.getChannel());
        assertThat(client.getTcpNoDelay()).isTrue();
        assertThat(client.getChannel().getOption(StandardSocketOptions.TCP_NODELAY))
                .isTrue();
        assertThat(List.of(accepted.getPort(), client.getPort()))
                .containsExactly(client.getLocalPort(), server.getLocalPort());

        accepted.setSoTimeout(20);
        InputStream input = accepted.getInputStream();
        assertThatThrownBy(input::read).isInstanceOf(SocketTimeoutException.class);
        client.getOutputStream().write(new byte[] {-1, 2, 3});
        Await.until("three bytes", () -> input.available() == 3);
        assertThat(input.read()).isEqualTo(255);
        input.close();
        assertThat(accepted.isClosed()).isTrue();
        assertThat(accepted.getInetAddress()).isEqualTo(fixture.host);
    }

    @Test
    void aSelectorTakesAConnectionFromConnectToItsEnd() throws IOException {
        Selector selector = fixture.selector();
        ServerSocketChannel server = fixture.listen();
        SelectionKey acceptKey = server.configureBlocking(false).register(selector, OP_ACCEPT);
        SocketChannel client = fixture.open();
        SelectionKey key = client.configureBlocking(false).register(selector, OP_CONNECT);
        if (!client.connect(server.getLocalAddress())) {
            awaitReady(key, OP_CONNECT);
            assertThat(client.finishConnect()).isTrue();
        }
        key.interestOps(OP_READ);
        awaitReady(acceptKey, OP_ACCEPT);
        SocketChannel accepted = fixture.accept(server);
        assertThat(selector.selectNow(_ -> {})).isZero();

        say(accepted, "ab");
        for (int unread = 2; unread > 0; unread--) {
            awaitReady(key, OP_READ);
            assertThat(client.read(ByteBuffer.allocate(1))).isOne();
        }
        assertThat(selector.selectNow(_ -> {})).isZero();
        accepted.close();
        awaitReady(key, OP_READ);
        expectEnd(client);
    }

    @Test
    void aSelectorReportsAFailedConnect() throws IOException {
        SocketChannel placeholder = fixture.open().bind(new InetSocketAddress(fixture.host, 0));
        SocketChannel client = fixture.open();
        SelectionKey key = client.configureBlocking(false).register(fixture.selector(), OP_CONNECT);
        assertThatThrownBy(() -> {
                    client.connect(placeholder.getLocalAddress());
                    awaitReady(key, OP_CONNECT);
                    client.finishConnect();
                })
                .isInstanceOf(ConnectException.class);
        assertThat(key.isValid()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSleepingSelectorWakesForDataAWakeupAnInterruptAndAClose(boolean virtual) throws Exception {
        Pair pair = fixture.pair();
        Selector selector = fixture.selector();
        pair.server().configureBlocking(false).register(selector, OP_READ);
        Callable<Integer> select = () -> selector.select(_ -> {});

        Call<Integer> sleeper = Call.blocked(threads(virtual), select);
        // A write by another thread must not leave the sleeper deaf.
        say(pair.server(), "ping");
        expect(pair.client(), "ping");
        say(pair.client(), "!");
        assertThat(sleeper.result()).isOne();
        pair.server().read(ByteBuffer.allocate(1));

        List<Consumer<Thread>> ways = List.of(_ -> selector.wakeup(), Thread::interrupt);
        for (Consumer<Thread> way : ways) {
            sleeper = Call.blocked(threads(virtual), select);
            way.accept(sleeper.thread());
            assertThat(sleeper.result()).isZero();
        }
        selector.wakeup();
        assertThat(selector.select()).isZero();

        sleeper = Call.blocked(threads(virtual), select);
        selector.close();
        assertThat(sleeper.result()).isZero();
        assertThat(pair.server().isRegistered()).isFalse();
    }

    @Test
    void twoSelectorsWaitForOneChannel() throws Exception {
        Pair pair = fixture.pair();
        pair.server().configureBlocking(false);
        List<Call<Integer>> sleepers = new ArrayList<>();
        for (Selector selector : List.of(fixture.selector(), fixture.selector())) {
            pair.server().register(selector, OP_READ);
            sleepers.add(Call.blocked(threads(false), selector::select));
        }
        say(pair.client(), "!");
        for (Call<Integer> sleeper : sleepers) {
            assertThat(sleeper.result()).isOne();
        }
    }

    @Test
    void aCancelledKeyLetsItsChannelBlockAndThenRegisterAgain() throws IOException {
        Pair pair = fixture.pair();
        Selector selector = fixture.selector();
        SelectionKey key = pair.server().configureBlocking(false).register(selector, OP_READ);
        selector.selectNow();
        key.cancel();
        pair.server().configureBlocking(true);
        say(pair.client(), "ab");
        expect(pair.server(), "a");
        pair.server().configureBlocking(false);
        assertThatThrownBy(() -> pair.server().register(selector, OP_READ)).isInstanceOf(CancelledKeyException.class);
        assertThat(selector.selectNow()).isZero();
        awaitReady(pair.server().register(selector, OP_READ), OP_READ);
    }

    @Test
    void theJdksOwnChannelsShareASelectorWithOurs(@TempDir Path folder) throws IOException {
        Selector selector = fixture.selector();
        Pair pair = fixture.pair();
        Pipe pipe = fixture.provider.openPipe();
        DatagramChannel datagrams =
                fixture.own(fixture.provider.openDatagramChannel()).bind(new InetSocketAddress(fixture.host, 0));
        ServerSocketChannel unix = fixture.own(fixture.provider.openServerSocketChannel(StandardProtocolFamily.UNIX))
                .bind(UnixDomainSocketAddress.of(folder.resolve("socket")));
        List<SelectionKey> keys = new ArrayList<>();
        for (SelectableChannel channel : List.of(pair.server(), fixture.own(pipe.source()), datagrams, unix)) {
            keys.add(channel.configureBlocking(false).register(selector, channel.validOps() & (OP_READ | OP_ACCEPT)));
        }
        assertThat(selector.selectNow()).isZero();

        say(pair.client(), "!");
        fixture.own(pipe.sink()).write(ByteBuffer.allocate(1));
        datagrams.send(ByteBuffer.allocate(1), datagrams.getLocalAddress());
        fixture.own(fixture.provider.openSocketChannel(StandardProtocolFamily.UNIX))
                .connect(unix.getLocalAddress());
        while (selector.selectedKeys().size() < keys.size()) {
            selector.select();
        }
        assertThat(keys).allMatch(key -> key.selector().equals(selector) && key.readyOps() == key.interestOps());

        SocketAddress address = datagrams.getLocalAddress();
        datagrams.connect(address).disconnect().close();
        selector.selectNow();
        fixture.own(fixture.provider.openDatagramChannel()).bind(address);
    }

    private static void awaitReady(SelectionKey key, int operations) throws IOException {
        Selector selector = key.selector();
        do {
            selector.selectedKeys().clear();
            assertThat(selector.select(Await.DEADLINE.toMillis())).isPositive();
        } while (!selector.selectedKeys().contains(key));
        selector.selectedKeys().clear();
        assertThat(key.readyOps()).isEqualTo(operations);
    }
}
