package io.farwire.nio;

import static java.nio.channels.SelectionKey.OP_ACCEPT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;

import io.farwire.testkit.Await;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;

/**
 * A seeded sequence of calls on a few channels and a selector, with a transcript of what the specification fixes.
 *
 * <p>It leaves out what is up to the kernel: how much one call moves, when bytes arrive, and what follows a reset. So it
 * counts the bytes on their way, waits for them, and neither writes to an end that has stopped reading nor closes one
 * with bytes unread.
 */
final class Script {
    private static final int STEPS = 150;
    private static final int MAX_OPEN = 5;
    /** What both ends can write before either reads. */
    private static final int MAX_UNREAD = 64 * 1024;

    private static final List<SocketOption<Boolean>> OPTIONS =
            List.of(StandardSocketOptions.TCP_NODELAY, StandardSocketOptions.SO_KEEPALIVE);

    private final ProviderFixture fixture;
    private final Random random;
    private final Selector selector;
    private final ServerSocketChannel server;
    private final List<End> ends = new ArrayList<>();
    private final List<String> transcript = new ArrayList<>();

    private static final class End {
        final SocketChannel channel;
        End peer;
        SelectionKey key;
        int unread;

        End(SocketChannel channel) {
            this.channel = channel;
        }

        boolean reads() {
            return channel.isConnected() && !channel.socket().isInputShutdown();
        }

        boolean writes() {
            return channel.isConnected() && !channel.socket().isOutputShutdown();
        }

        /** Whether a read will soon return, with bytes or with the end. */
        boolean isDue() {
            return channel.isConnected() && (unread > 0 || !reads() || !peer.writes());
        }
    }

    private Script(ProviderFixture fixture, long seed) throws IOException {
        this.fixture = fixture;
        random = new Random(seed);
        selector = fixture.selector();
        server = fixture.listen();
    }

    static List<String> play(ProviderFixture fixture, long seed) throws IOException {
        try (fixture) {
            Script script = new Script(fixture, seed);
            for (int step = 0; step < STEPS; step++) {
                script.step();
            }
            return script.transcript;
        }
    }

    private void step() throws IOException {
        if (ends.stream().filter(end -> end.channel.isOpen()).count() < 2) {
            ends.add(new End(fixture.open()));
        }
        int index = Math.max(0, ends.size() - 1 - random.nextInt(MAX_OPEN));
        End end = ends.get(index);
        SocketChannel channel = end.channel;
        switch (random.nextInt(28)) {
            case 0, 1, 2, 3 -> note(index, "connect", () -> connect(end));
            case 4, 5, 6, 7 -> note(index, "write", () -> write(end));
            case 8, 9, 10, 11 -> note(index, "read", () -> read(end, 1 << random.nextInt(17)));
            case 12, 13, 14 -> note(index, "select", this::select);
            case 15, 16 -> note(index, "register", () -> register(end));
            case 17, 18 ->
                note(
                        index,
                        "blocking",
                        () -> channel.configureBlocking(random.nextInt(3) == 0).isBlocking());
            case 19 ->
                note(
                        index,
                        "interest",
                        () -> end.key == null
                                ? ""
                                : end.key.interestOps(operations()).isValid());
            case 20 -> note(index, "cancel", () -> cancel(end));
            case 21 ->
                note(index, "shutdownOutput", () -> channel.shutdownOutput().isOpen());
            case 22 -> note(index, "stop", () -> stopReading(end));
            case 23 -> note(index, "finishConnect", channel::finishConnect);
            case 24 -> note(index, "option", () -> toggle(channel, OPTIONS.get(random.nextInt(OPTIONS.size()))));
            case 25 ->
                note(
                        index,
                        "bind",
                        () -> channel.bind(new InetSocketAddress(fixture.host, 0))
                                .isOpen());
            case 26 -> note(index, "wakeup", () -> selector.wakeup().select(_ -> {}) >= 0);
            default -> note(index, "state", () -> state(end));
        }
    }

    private void note(int end, String call, Callable<Object> action) {
        Object outcome;
        try {
            outcome = action.call();
        } catch (Exception thrown) {
            outcome = thrown.getClass().getSimpleName();
        }
        transcript.add(call + " " + end + ": " + outcome);
    }

    private Object connect(End end) throws IOException {
        if (!end.channel.connect(server.getLocalAddress())) {
            Await.until("the connect", end.channel::finishConnect);
        }
        fixture.checked(end.channel);
        end.peer = new End(fixture.accept(server));
        end.peer.peer = end;
        ends.add(end.peer);
        return end.channel.getLocalAddress().equals(end.peer.channel.getRemoteAddress());
    }

    private Object write(End end) throws IOException {
        int space = end.peer == null ? 1 : MAX_UNREAD - end.peer.unread;
        if (end.writes() && !end.peer.reads()) {
            return "unheard";
        }
        byte[] bytes = new byte[Math.min(space, random.nextInt(1 << random.nextInt(16)))];
        random.nextBytes(bytes);
        ByteBuffer whole = buffer(bytes.length).put(bytes).flip();
        ByteBuffer[] parts = split(whole);
        long written = 0;
        do {
            written += parts.length == 1 ? end.channel.write(parts[0]) : end.channel.write(parts);
        } while (written < bytes.length);
        end.peer.unread += bytes.length;
        return written;
    }

    private Object read(End end, int most) throws IOException {
        SocketChannel channel = end.channel;
        ByteBuffer whole = buffer(end.unread > 0 ? Math.min(most, end.unread) : most);
        ByteBuffer[] parts = split(whole);
        if (channel.isConnected() && channel.isBlocking() && !end.isDue()) {
            channel.socket().setSoTimeout(1);
            return channel.socket().getInputStream().read();
        }
        long total = 0;
        long count;
        do {
            count = parts.length == 1 ? channel.read(parts[0]) : channel.read(parts);
            total += count;
        } while (end.isDue() && count >= 0 && total < whole.capacity());
        end.unread -= (int) Math.max(total, 0);
        return total + " " + HexFormat.of().toHexDigits(whole.hashCode());
    }

    private Object stopReading(End end) throws IOException {
        if (end.reads() && end.unread > 0) {
            return read(end, end.unread);
        }
        switch (random.nextInt(3)) {
            case 0 -> end.channel.shutdownInput();
            case 1 -> end.channel.close();
            default -> {
                Thread.currentThread().interrupt();
                try {
                    return end.channel.isBlocking() ? end.channel.read(buffer(1)) : "";
                } finally {
                    Thread.interrupted();
                }
            }
        }
        return state(end);
    }

    private Object register(End end) throws IOException {
        end.key = end.channel.register(selector, operations());
        return end.key.interestOps();
    }

    private int operations() {
        return List.of(0, OP_READ, OP_READ, OP_WRITE, OP_READ | OP_WRITE, OP_ACCEPT)
                .get(random.nextInt(6));
    }

    private static Object cancel(End end) {
        if (end.key != null) {
            end.key.cancel();
        }
        return end.channel.isRegistered();
    }

    /** What a channel that is not connected is ready for is the kernel's own business. */
    private Object select() {
        List<End> watched = ends.stream()
                .filter(end -> end.key != null && end.key.isValid() && end.channel.isConnected())
                .toList();
        Await.until("what is due", () -> {
            selector.selectedKeys().clear();
            selector.selectNow();
            return watched.stream()
                    .allMatch(end -> !end.isDue() || (end.key.interestOps() & ~ready(end) & OP_READ) == 0);
        });
        return watched.stream().map(this::ready).toList() + " of "
                + selector.keys().size();
    }

    private int ready(End end) {
        return selector.selectedKeys().contains(end.key) ? end.key.readyOps() : 0;
    }

    private static Object toggle(SocketChannel channel, SocketOption<Boolean> option) throws IOException {
        return channel.setOption(option, !channel.getOption(option)).getOption(option);
    }

    private static Object state(End end) {
        SocketChannel channel = end.channel;
        Socket socket = channel.socket();
        return List.of(
                channel.isOpen(),
                channel.isConnected(),
                channel.isConnectionPending(),
                channel.isRegistered(),
                socket.isBound(),
                socket.isClosed(),
                socket.isInputShutdown(),
                socket.isOutputShutdown(),
                socket.getPort() != 0);
    }

    private ByteBuffer buffer(int length) {
        return random.nextBoolean() ? ByteBuffer.allocate(length) : ByteBuffer.allocateDirect(length);
    }

    private ByteBuffer[] split(ByteBuffer whole) {
        int cut = random.nextInt(whole.capacity() + 1);
        return random.nextBoolean()
                ? new ByteBuffer[] {whole.duplicate()}
                : new ByteBuffer[] {whole.slice(0, cut), whole.slice(cut, whole.capacity() - cut)};
    }
}
