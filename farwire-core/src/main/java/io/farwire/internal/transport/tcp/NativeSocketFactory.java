package io.farwire.internal.transport.tcp;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.os.SocketOptionCalls;
import io.farwire.internal.runtime.os.Sockets;
import io.farwire.spi.IoLoop;
import io.farwire.spi.TcpOptions;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/** Linux's sockets, for loops that wait with epoll. */
final class NativeSocketFactory implements SocketFactory {
    @Override
    public Socket connect(
            EventLoop loop, @Nullable InetSocketAddress from, InetSocketAddress address, @Nullable TcpOptions options)
            throws IOException {
        Sockets calls = Sockets.of(loop);
        int descriptor = calls.openClient(address);
        Socket socket = own(descriptor, address);
        try {
            if (options != null) {
                socket.configure(options);
            }
            calls.connect(descriptor, from, address);
            return socket;
        } catch (IOException | RuntimeException | Error failure) {
            socket.close();
            throw failure;
        }
    }

    private static Socket own(int descriptor, InetSocketAddress peer) {
        try {
            return new Connected(descriptor, peer);
        } catch (OutOfMemoryError thrown) {
            Sockets.close(descriptor);
            throw thrown;
        }
    }

    @Override
    public ServerSocket listen(InetSocketAddress address, TcpOptions options) throws IOException {
        return new Listening().listen(address, options);
    }

    private static final class Listening extends ListeningSocket {
        private final Sockets calls = new Sockets();
        private int descriptor;

        @Override
        void open(InetSocketAddress wanted) throws IOException {
            descriptor = calls.openListener(wanted);
        }

        @Override
        TcpOptions.Target target() {
            return new SocketOptionCalls(descriptor);
        }

        @Override
        InetSocketAddress bind(InetSocketAddress wanted, int backlog) throws IOException {
            calls.listen(descriptor, wanted, backlog);
            return calls.localAddress(descriptor);
        }

        @Override
        public IoLoop.Interest watch(EventLoop loop, Runnable onArrival) throws IOException {
            return loop.register(descriptor, IoLoop.IN, _ -> onArrival.run());
        }

        @Override
        public @Nullable Socket accept() throws IOException {
            Sockets.Accepted accepted = calls.accept(descriptor);
            return accepted == null ? null : own(accepted.socket(), accepted.peer());
        }

        @Override
        void closeDescriptor() {
            Sockets.close(descriptor);
        }
    }

    private static final class Connected extends ConfigurableSocket implements Socket {
        private final int descriptor;
        private final InetSocketAddress peer;
        private @Nullable Sockets calls;
        /** Whether the poller has announced input since the last read. */
        private boolean announced;
        /** Whether it has ever announced an error. */
        private boolean troubled;

        Connected(int descriptor, InetSocketAddress peer) {
            this.descriptor = descriptor;
            this.peer = peer;
        }

        @Override
        TcpOptions.Target target() {
            return new SocketOptionCalls(descriptor);
        }

        @Override
        public IoLoop.Interest register(EventLoop loop, IntConsumer onReady) throws IOException {
            calls = Sockets.of(loop);
            return loop.register(descriptor, IoLoop.IN, events -> {
                troubled |= (events & IoLoop.ERROR_OR_HANGUP) != 0;
                announced = (events & ~IoLoop.OUT) != 0;
                onReady.accept(events);
            });
        }

        @Override
        public boolean finishConnect() throws IOException {
            calls().finishConnect(descriptor);
            return true;
        }

        @Override
        public InetSocketAddress localAddress() throws IOException {
            return calls().localAddress(descriptor);
        }

        @Override
        public InetSocketAddress remoteAddress() {
            return peer;
        }

        /** The kernel gives the reason for a failure only once, and asking for it costs heap. */
        @Override
        public int read(MemorySegment memory, long offset, int length) throws IOException {
            int count = troubled ? 0 : calls().tryReceive(descriptor, memory, offset, length);
            boolean unexplained = count == 0 && (announced || troubled);
            announced = false;
            return unexplained ? calls().receive(descriptor, memory, offset, length) : count;
        }

        @Override
        public int write(MemorySegment memory, long offset, int length) throws IOException {
            return calls().send(descriptor, memory, offset, length);
        }

        @Override
        public boolean wasReset() {
            return !calls().isConnected(descriptor);
        }

        @Override
        public void resetOnClose() {
            calls().resetOnClose(descriptor);
        }

        @Override
        void closeDescriptor() {
            if (calls != null) {
                calls.discardInput(descriptor);
            }
            Sockets.close(descriptor);
        }

        private Sockets calls() {
            return Objects.requireNonNull(calls);
        }
    }
}
