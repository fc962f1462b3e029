package io.farwire.benchmarks.nio;

import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;

import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.Job;
import io.farwire.benchmarks.Meter;
import io.farwire.benchmarks.Program;
import io.farwire.benchmarks.Usage;
import io.farwire.nio.FarwireSelectorProvider;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Map;
import java.util.function.Consumer;

/**
 * An ordinary selector program, the same on any provider. The server answers each message whose
 * first byte asks for it: with the whole message for {@code work=echo}, and with one byte for {@code work=stream}.
 */
public final class SelectorProgram implements Program {
    private static final byte ANSWER = 1;
    private static final byte SWALLOW = 0;

    private long messages;

    @Override
    public void serve(Job job, Consumer<String> onListening) throws IOException {
        try (var listener = ServerSocketChannel.open().bind(loopback(0))) {
            onListening.accept(listener.socket().getLocalPort() + "@"
                    + ProcessHandle.current().pid());
            try (var end = new End(listener.accept(), job.size())) {
                int answerSize = answerSize(job);
                while (end.read(job.size())) {
                    if (end.buffer.get(0) == ANSWER) {
                        end.write(answerSize);
                    }
                }
            }
        }
    }

    @Override
    public Map<Figure, Double> measure(Job job, String address) throws Exception {
        String[] portAndPid = address.split("@", 2);
        long server = Long.parseLong(portAndPid[1]);
        int size = job.size();
        int answerSize = answerSize(job);
        try (var end = new End(SocketChannel.open(loopback(Integer.parseInt(portAndPid[0]))), size)) {
            ask(end, size, answerSize);
            requireTransport(end.channel, job.text("transport"));
            long cpuBefore = Usage.cpuNanos() + Usage.cpuNanos(server);
            Map<Figure, Double> figures = isEcho(job)
                    ? Meter.latency(job, () -> ask(end, size, answerSize))
                    : Meter.throughput(job, deadline -> stream(end, size, deadline));
            long cpu = Usage.cpuNanos() + Usage.cpuNanos(server) - cpuBefore;
            figures.put(Figure.CPU_NANOS_PER_MESSAGE, (double) cpu / messages);
            return figures;
        }
    }

    private void ask(End end, int size, int answerSize) throws IOException {
        end.buffer.put(0, ANSWER);
        end.write(size);
        if (!end.read(answerSize)) {
            throw new EOFException("The server has gone.");
        }
        messages++;
    }

    private long stream(End end, int size, long deadline) throws IOException {
        long before = messages;
        end.buffer.put(0, SWALLOW);
        while (System.nanoTime() - deadline < 0) {
            end.write(size);
            messages++;
        }
        ask(end, size, 1);
        return messages - before;
    }

    /** A connection that silently stayed on TCP would be measured against itself. */
    public static void requireTransport(SocketChannel channel, String expected) {
        String actual = FarwireSelectorProvider.transportOf(channel).name();
        if (!actual.equalsIgnoreCase(expected)) {
            throw new IllegalStateException("The connection is on " + actual + ", not " + expected);
        }
    }

    private static boolean isEcho(Job job) {
        return job.text("work").equals("echo");
    }

    private static int answerSize(Job job) {
        return isEcho(job) ? job.size() : 1;
    }

    private static InetSocketAddress loopback(int port) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    }

    /** A channel with a selector of its own. Like an event loop, it selects before each read and after a short write. */
    private static final class End implements Closeable {
        final ByteBuffer buffer;
        final SocketChannel channel;
        private final Selector selector = Selector.open();
        private final SelectionKey key;

        End(SocketChannel channel, int size) throws IOException {
            this.channel = channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
            this.key = channel.configureBlocking(false).register(selector, OP_READ);
            this.buffer = ByteBuffer.allocateDirect(size);
        }

        /** False at the end of the stream. */
        boolean read(int size) throws IOException {
            buffer.clear().limit(size);
            do {
                await(OP_READ);
                if (channel.read(buffer) < 0) {
                    return false;
                }
            } while (buffer.hasRemaining());
            return true;
        }

        void write(int size) throws IOException {
            channel.write(buffer.clear().limit(size));
            while (buffer.hasRemaining()) {
                await(OP_WRITE);
                channel.write(buffer);
            }
        }

        private void await(int operation) throws IOException {
            key.interestOps(operation);
            selector.select();
            selector.selectedKeys().clear();
        }

        @Override
        public void close() throws IOException {
            try (selector) {
                channel.close();
            }
        }
    }
}
