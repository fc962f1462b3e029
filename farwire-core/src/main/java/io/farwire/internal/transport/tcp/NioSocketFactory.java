package io.farwire.internal.transport.tcp;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.spi.IoLoop;
import io.farwire.spi.TcpOptions;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.Channel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** The JDK's sockets, for loops that wait with a selector. */
final class NioSocketFactory implements SocketFactory {
    private static final int DRAIN_BYTES = 16 * 1024;
    private static final int MAX_DRAINS = 1024;

    @Override
    public Socket connect(
            EventLoop loop, @Nullable InetSocketAddress from, InetSocketAddress address, @Nullable TcpOptions options)
            throws IOException {
        SocketChannel channel = SocketChannel.open();
        Socket socket = null;
        try {
            socket = new Connected(prepare(channel), address);
            if (options != null) {
                socket.configure(options);
            }
            if (from != null) {
                channel.bind(from);
            }
            channel.connect(address);
            return socket;
        } catch (IOException | RuntimeException | Error failure) {
            if (socket != null) {
                socket.close();
            } else {
                closeQuietly(channel);
            }
            throw failure;
        }
    }

    @Override
    public ServerSocket listen(InetSocketAddress address, TcpOptions options) throws IOException {
        return new Listening().listen(address, options);
    }

    private static ProtocolFamily family(InetSocketAddress address) {
        return address.getAddress() instanceof Inet6Address
                ? StandardProtocolFamily.INET6
                : StandardProtocolFamily.INET;
    }

    private static SocketChannel prepare(SocketChannel channel) throws IOException {
        channel.configureBlocking(false);
        return channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    }

    private static void closeQuietly(Channel channel) {
        try {
            channel.close();
        } catch (IOException _) {
            // The descriptor is gone either way.
        }
    }

    private static final class Listening extends ListeningSocket {
        @SuppressWarnings("NullAway.Init") // By open.
        private ServerSocketChannel channel;

        @Override
        void open(InetSocketAddress wanted) throws IOException {
            // The JDK sets SO_REUSEADDR wherever it is safe. On Windows it would let two listeners share a port.
            channel = ServerSocketChannel.open(family(wanted));
        }

        @Override
        TcpOptions.Target target() {
            return new NioOptions(channel);
        }

        @Override
        InetSocketAddress bind(InetSocketAddress wanted, int backlog) throws IOException {
            channel.bind(wanted, backlog).configureBlocking(false);
            return (InetSocketAddress) channel.getLocalAddress();
        }

        @Override
        public IoLoop.Interest watch(EventLoop loop, Runnable onArrival) throws IOException {
            return loop.poller().register(channel, _ -> onArrival.run());
        }

        @Override
        public @Nullable Socket accept() throws IOException {
            SocketChannel accepted = channel.accept();
            if (accepted == null) {
                return null;
            }
            try {
                return new Connected(prepare(accepted), (InetSocketAddress) accepted.getRemoteAddress());
            } catch (IOException alreadyReset) {
                closeQuietly(accepted);
                return null;
            } catch (OutOfMemoryError thrown) {
                closeQuietly(accepted);
                throw thrown;
            }
        }

        @Override
        void closeDescriptor() {
            closeQuietly(channel);
        }
    }

    private static final class Connected extends ConfigurableSocket implements Socket {
        private final SocketChannel channel;
        private final InetSocketAddress peer;
        private final View input = new View();
        private final View output = new View();

        Connected(SocketChannel channel, InetSocketAddress peer) {
            this.channel = channel;
            this.peer = peer;
        }

        @Override
        TcpOptions.Target target() {
            return new NioOptions(channel);
        }

        @Override
        public IoLoop.Interest register(EventLoop loop, IntConsumer onReady) throws IOException {
            return loop.poller().register(channel, onReady);
        }

        @Override
        public boolean finishConnect() throws IOException {
            return channel.finishConnect();
        }

        @Override
        public InetSocketAddress localAddress() throws IOException {
            return (InetSocketAddress) channel.getLocalAddress();
        }

        @Override
        public InetSocketAddress remoteAddress() {
            return peer;
        }

        @Override
        public int read(MemorySegment memory, long offset, int length) throws IOException {
            return channel.read(input.of(memory, offset, length));
        }

        @Override
        public int write(MemorySegment memory, long offset, int length) throws IOException {
            return channel.write(output.of(memory, offset, length));
        }

        @Override
        void closeDescriptor() {
            try {
                ByteBuffer waste = ByteBuffer.allocate(DRAIN_BYTES);
                for (int i = 0; i < MAX_DRAINS && channel.isConnected() && channel.read(waste) > 0; i++) {
                    waste.clear();
                }
            } catch (IOException | OutOfMemoryError _) {
                // Then it is closed with its input unread.
            }
            closeQuietly(channel);
        }
    }

    /** A byte buffer on the slab that was used last, which is nearly always the next one too. */
    private static final class View {
        private MemorySegment slab = MemorySegment.NULL;
        private ByteBuffer bytes = ByteBuffer.allocate(0);

        // A new slab at the address of a freed one is equal to it, but has another scope.
        @SuppressWarnings({"ReferenceEquality", "MemorySegmentReferenceEquality"})
        ByteBuffer of(MemorySegment memory, long offset, int length) {
            if (memory != slab) {
                slab = memory;
                bytes = memory.asByteBuffer();
            }
            return bytes.limit((int) offset + length).position((int) offset);
        }
    }
}
