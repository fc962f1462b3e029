package io.farwire.internal.transport.tcp;

import io.farwire.FarwireException;
import io.farwire.internal.runtime.log.Log;
import io.farwire.internal.runtime.log.LogLimiter;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.LinkContext;
import io.farwire.spi.IoLoop;
import io.farwire.spi.TcpOptions;
import io.farwire.verbs.Errno;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A listening socket. When descriptors or memory run out it pauses, and callers wait in the backlog. */
final class TcpListener implements Bootstrap.ServerEndpoint {
    private static final int ACCEPTS_PER_POLL = 64;
    private static final Duration REST = Duration.ofMillis(100);
    /** Long enough for the handshakes that were evicted to close. */
    private static final Duration SHORT_REST = Duration.ofMillis(2);

    private final SocketFactory.ServerSocket server;
    private final MemoryPool pool;
    private final int maxHandshakes;
    private BooleanSupplier reclaim = () -> false;
    private @Nullable AcceptLoop acceptLoop;
    private boolean closed;

    /** From a failure to accept until the next success. */
    private volatile @Nullable String failure;

    TcpListener(SocketFactory.ServerSocket server, MemoryPool pool) {
        this(server, pool, Integer.MAX_VALUE);
    }

    TcpListener(SocketFactory.ServerSocket server, MemoryPool pool, int maxHandshakes) {
        this.server = server;
        this.pool = pool;
        this.maxHandshakes = maxHandshakes;
    }

    @Override
    public int maxHandshakes() {
        return maxHandshakes;
    }

    @Override
    public Optional<String> failure() {
        return Optional.ofNullable(failure);
    }

    @Override
    public void whenOutOfDescriptors(BooleanSupplier reclaim) {
        this.reclaim = reclaim;
    }

    @Override
    public InetSocketAddress address() {
        return server.address();
    }

    @Override
    public void open(
            EventLoop loop, Consumer<Bootstrap.IncomingConnection> onArrival, Consumer<FarwireException> onBroken) {
        if (!closed) {
            acceptLoop = new AcceptLoop(loop, onArrival, onBroken);
            acceptLoop.watch();
        }
    }

    @Override
    public void close() {
        if (!closed) {
            closed = true;
            if (acceptLoop != null) {
                acceptLoop.stop();
            }
            server.close();
        }
    }

    /** Takes connections in, on one loop. */
    private final class AcceptLoop {
        private final EventLoop loop;
        private final Consumer<Bootstrap.IncomingConnection> onArrival;
        private final Consumer<FarwireException> onBroken;
        private final Timer rest;
        private final LogLimiter warnings;
        private IoLoop.@Nullable Interest watch;

        AcceptLoop(
                EventLoop loop, Consumer<Bootstrap.IncomingConnection> onArrival, Consumer<FarwireException> onBroken) {
            this.loop = loop;
            this.onArrival = onArrival;
            this.onBroken = onBroken;
            this.rest = new Timer(loop, this::watch);
            this.warnings = new LogLimiter(1, loop.clock());
        }

        void watch() {
            try {
                watch = server.watch(loop, this::accept);
            } catch (IOException thrown) {
                failed(thrown, false);
            } catch (OutOfMemoryError _) {
                rest.start(REST);
            }
        }

        private void accept() {
            int taken = 0;
            try {
                for (; taken < ACCEPTS_PER_POLL && !closed; taken++) {
                    Bootstrap.IncomingConnection arrival = next();
                    failure = null;
                    if (arrival == null) {
                        return;
                    }
                    onArrival.accept(arrival);
                }
            } catch (IOException thrown) {
                // The kernel finds a descriptor before it looks for a caller, so only the first try proves one waits.
                failed(thrown, taken == 0);
            } catch (OutOfMemoryError _) {
                if (!closed) {
                    stop();
                    rest.start(REST);
                }
            }
        }

        private Bootstrap.@Nullable IncomingConnection next() throws IOException {
            Socket socket = server.accept();
            if (socket == null) {
                return null;
            }
            try {
                return new Caller(socket, pool);
            } catch (OutOfMemoryError thrown) {
                socket.close();
                throw thrown;
            }
        }

        private void failed(IOException cause, boolean callerWaits) {
            Errno errno = SocketFailures.errno(cause);
            boolean noDescriptor = errno == Errno.EMFILE || errno == Errno.ENFILE;
            if (noDescriptor && !callerWaits && watch != null) {
                return;
            }
            stop();
            rest.start(noDescriptor && reclaim.getAsBoolean() ? SHORT_REST : REST);
            if (errno == Errno.EBADF || errno == Errno.EINVAL) {
                FarwireException broken = SocketFailures.ofListen(address(), cause);
                rest.cancel();
                onBroken.accept(broken);
            } else if (failure == null) {
                failure = SocketFailures.ofAccept(address(), cause).getMessage();
                if (warnings.tryAcquire()) {
                    Log.warn(failure + " The listener keeps trying, and logs this at most once a minute.");
                }
            }
        }

        void stop() {
            rest.cancel();
            if (watch != null) {
                watch.close();
                watch = null;
            }
        }
    }

    private record Caller(Socket socket, MemoryPool pool) implements Bootstrap.IncomingConnection {
        @Override
        public BootstrapLink admit(LinkContext context, Link.Receiver receiver) throws FarwireException {
            try {
                return TcpLink.accepted(socket, context, pool, receiver);
            } catch (IOException failure) {
                throw SocketFailures.ofAdmit(socket.remoteAddress(), failure);
            }
        }

        @Override
        public void configure(TcpOptions options) throws IOException {
            socket.configure(options);
        }

        @Override
        public InetSocketAddress peer() {
            return socket.remoteAddress();
        }

        @Override
        public void discard() {
            socket.close();
        }
    }
}
