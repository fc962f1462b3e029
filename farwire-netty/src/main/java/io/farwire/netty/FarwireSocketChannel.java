package io.farwire.netty;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.HostedNode;
import io.farwire.spi.SocketStream;
import io.netty.buffer.ByteBuf;
import io.netty.channel.AbstractChannel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelMetadata;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.ChannelPromise;
import io.netty.channel.ConnectTimeoutException;
import io.netty.channel.EventLoop;
import io.netty.channel.FileRegion;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.SocketChannelConfig;
import io.netty.util.concurrent.Future;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A connection over shared memory, RDMA or TCP, for a loop made by {@link FarwireIoHandler}. Threading and the
 * ownership of buffers are as for any Netty channel. See {@link FarwireChannelOption}.
 */
public final class FarwireSocketChannel extends AbstractChannel implements SocketChannel {
    private static final ChannelMetadata METADATA = new ChannelMetadata(false, 16);

    private final SocketConfig config = new SocketConfig(this);
    private final SocketStream stream = FarwireAllocator.INSTANCE.pool.newStream(this::schedule);
    private final Reader reader = new Reader(this, config, stream);
    private final Writer writer = new Writer(stream);
    private final @Nullable FarwireServerSocketChannel server;
    private volatile @Nullable ChannelHandle handle;
    private volatile @Nullable InetSocketAddress boundTo;
    private volatile @Nullable InetSocketAddress caller;
    private volatile boolean open = true;
    private volatile boolean connected;
    private volatile boolean outputShut;

    /** An accepted peer whose handshake has yet to start. */
    private HostedNode.@Nullable PendingConnection incoming;

    private HostedLoop.@Nullable Attempt handshake;

    /** What waits for the handshake: a client's connect, or an accepted channel's registration. */
    private @Nullable ChannelPromise opening;

    private boolean writesWait;

    /** Makes a channel that is not yet connected. */
    public FarwireSocketChannel() {
        super(null);
        this.server = null;
    }

    FarwireSocketChannel(FarwireServerSocketChannel server, HostedNode.PendingConnection incoming) {
        super(server);
        this.server = server;
        this.incoming = incoming;
        this.caller = incoming.peer();
        var _ = config.settle();
    }

    /** Starts an accepted peer's handshake on this loop, where its connection will then live. */
    void admit(HostedLoop host) {
        HostedNode.PendingConnection waiting = incoming;
        if (waiting == null) {
            return;
        }
        incoming = null;
        try {
            waiting.configure(config.tcpOptions());
        } catch (IOException failure) {
            waiting.discard();
            stream.end(new FarwireException(
                    FarwireException.Code.LOCAL_ERROR,
                    "Could not set a socket's options. " + failure.getMessage(),
                    failure));
            return;
        }
        handshake = host.admit(waiting, Objects.requireNonNull(server).options(), _ -> stream, stream::end);
    }

    /** Whether the handshake has failed. */
    boolean hasFailedHandshake() {
        return stream.cause() != null && !stream.hasOpened();
    }

    @Nullable
    Connection connection() {
        return stream.hasOpened() ? stream.connection() : null;
    }

    private void schedule() {
        ChannelHandle current = handle;
        if (current != null) {
            current.schedule();
        }
    }

    private void serve() {
        if (opening != null) {
            finishOpening(opening);
        }
        if (!isActive()) {
            return;
        }
        reader.read();
        if (writesWait && open) {
            writesWait = false;
            ((SocketUnsafe) unsafe()).flush0();
        }
        if (open && reader.isDue()) {
            schedule();
        }
    }

    @SuppressWarnings("deprecation") // Netty caches the local address, and a bound port 0 has become a real one.
    private void finishOpening(ChannelPromise promise) {
        if (stream.hasOpened()) {
            opening = null;
            handshake = null;
            connected = true;
            invalidateLocalAddress();
            boolean wanted = promise.trySuccess();
            // Netty itself announces a channel that is active when it is registered.
            if (server == null) {
                pipeline().fireChannelActive();
            }
            if (!wanted) {
                closeNow();
            }
        } else if (hasFailedHandshake()) {
            opening = null;
            promise.tryFailure(SocketFailures.ofConnect(Objects.requireNonNull(stream.cause())));
            closeNow();
        }
    }

    private void closeNow() {
        unsafe().close(unsafe().voidPromise());
    }

    /** An accepted channel's registration waits for its handshake, so its handlers only ever meet a proven peer. */
    @Override
    protected void doRegister(ChannelPromise promise) {
        ChannelHandle taken;
        try {
            taken = new ChannelHandle(this, this::serve);
        } catch (RuntimeException shuttingDown) {
            promise.setFailure(shuttingDown);
            return;
        }
        handle = taken;
        taken.schedule();
        if (server != null && !connected) {
            opening = promise;
            admit(taken.handler.host);
        } else {
            promise.setSuccess();
        }
    }

    @Override
    protected void doDeregister() {
        ChannelHandle current = handle;
        if (current != null) {
            handle = null;
            current.leave();
        }
    }

    /** The address is only noted here, and bound by the connect. */
    @Override
    protected void doBind(SocketAddress localAddress) {
        if (boundTo != null || connected || opening != null) {
            throw new AlreadyBoundException();
        }
        boundTo = SocketFailures.resolved(localAddress);
    }

    private void dial(SocketAddress remote, @Nullable SocketAddress local, ChannelPromise promise) {
        if (connected) {
            throw new AlreadyConnectedException();
        }
        if (opening != null) {
            throw new ConnectionPendingException();
        }
        InetSocketAddress target = SocketFailures.resolved(remote);
        if (local != null) {
            doBind(local);
        }
        HostedLoop host = Objects.requireNonNull(handle, "The channel is not registered.").handler.host;
        HostedLoop.Target overTcp =
                new HostedLoop.Target(HostedNode.BootstrapTransport.TCP, boundTo, target, _ -> {}, config.tcpOptions());
        handshake = host.dial(overTcp, config.settle(), new byte[0], stream, stream::end);
        opening = promise;
        int millis = config.getConnectTimeoutMillis();
        Future<?> timeout =
                millis == 0 ? null : eventLoop().schedule(() -> timeOut(target, millis), millis, TimeUnit.MILLISECONDS);
        promise.addListener(result -> {
            if (timeout != null) {
                timeout.cancel(false);
            }
            if (result.isCancelled()) {
                closeNow();
            }
        });
    }

    private void timeOut(InetSocketAddress target, int millis) {
        String problem = "connection timed out after %d ms: %s. Check that a Farwire channel listens there."
                .formatted(millis, target);
        if (opening != null && opening.tryFailure(new ConnectTimeoutException(problem))) {
            closeNow();
        }
    }

    @Override
    protected void doDisconnect() {
        doClose();
    }

    @Override
    protected void doClose() {
        if (!open) {
            return;
        }
        open = false;
        writer.discard();
        if (incoming != null) {
            incoming.discard();
        }
        if (handshake != null) {
            handshake.cancel();
        }
        if (config.getSoLinger() == 0) {
            stream.abort();
        } else {
            stream.close();
        }
        if (stream.hasOpened()) {
            stream.flush();
        }
        doDeregister();
        ChannelPromise waiting = opening;
        if (waiting != null) {
            opening = null;
            waiting.tryFailure(new ClosedChannelException());
        }
    }

    @Override
    protected void doBeginRead() {
        reader.request(true);
        if (reader.isDue()) {
            schedule();
        }
    }

    /** Any thread. */
    void cancelRead() {
        onLoop(() -> reader.request(false));
    }

    private void onLoop(Runnable action) {
        if (!isRegistered() || eventLoop().inEventLoop()) {
            action.run();
        } else {
            eventLoop().execute(action);
        }
    }

    @Override
    protected Object filterOutboundMessage(Object message) {
        if (message instanceof ByteBuf || message instanceof FileRegion) {
            return message;
        }
        throw new UnsupportedOperationException(
                "unsupported message type: " + message.getClass().getName() + " (expected: ByteBuf, FileRegion)");
    }

    @Override
    protected void doWrite(ChannelOutboundBuffer queue) throws Exception {
        ChannelHandle current = handle;
        if (current != null) {
            current.handler.catchUp();
        }
        writesWait = !writer.write(queue, config.getWriteSpinCount());
        if (writesWait && !writer.isFull()) {
            schedule();
        }
    }

    @Override
    protected void doShutdownOutput() {
        outputShut = true;
        writer.discard();
        stream.shutdownOutput();
        stream.flush();
    }

    @Override
    public ChannelFuture shutdownOutput() {
        return shutdownOutput(newPromise());
    }

    @Override
    public ChannelFuture shutdownOutput(ChannelPromise promise) {
        return whileActive(promise, ((SocketUnsafe) unsafe())::shutdownOutput);
    }

    @Override
    public ChannelFuture shutdownInput() {
        return shutdownInput(newPromise());
    }

    @Override
    public ChannelFuture shutdownInput(ChannelPromise promise) {
        return whileActive(promise, done -> {
            shutInput();
            done.setSuccess();
        });
    }

    @Override
    public ChannelFuture shutdown() {
        return shutdown(newPromise());
    }

    @Override
    public ChannelFuture shutdown(ChannelPromise promise) {
        return whileActive(promise, done -> {
            shutInput();
            if (outputShut) {
                done.setSuccess();
            } else {
                ((SocketUnsafe) unsafe()).shutdownOutput(done);
            }
        });
    }

    private void shutInput() {
        reader.shut();
        schedule();
    }

    private ChannelFuture whileActive(ChannelPromise promise, Consumer<ChannelPromise> action) {
        onLoop(() -> {
            if (isActive()) {
                action.accept(promise);
            } else {
                promise.setFailure(open ? new NotYetConnectedException() : new ClosedChannelException());
            }
        });
        return promise;
    }

    @Override
    public boolean isInputShutdown() {
        return reader.isShut() || !isActive();
    }

    @Override
    public boolean isOutputShutdown() {
        return outputShut || !isActive();
    }

    @Override
    public boolean isShutdown() {
        return isInputShutdown() && isOutputShutdown();
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public boolean isActive() {
        return open && connected;
    }

    @Override
    public @Nullable ServerSocketChannel parent() {
        return server;
    }

    @Override
    public SocketChannelConfig config() {
        return config;
    }

    @Override
    public ChannelMetadata metadata() {
        return METADATA;
    }

    @Override
    public InetSocketAddress localAddress() {
        return (InetSocketAddress) super.localAddress();
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return (InetSocketAddress) super.remoteAddress();
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        return stream.hasOpened() ? stream.connection().localAddress() : boundTo;
    }

    @Override
    protected @Nullable SocketAddress remoteAddress0() {
        return stream.hasOpened() ? stream.connection().remoteAddress() : caller;
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return ChannelHandle.isOfferedBy(loop);
    }

    @Override
    protected AbstractUnsafe newUnsafe() {
        return new SocketUnsafe();
    }

    private final class SocketUnsafe extends AbstractUnsafe {
        @Override
        public void connect(SocketAddress remote, @Nullable SocketAddress local, ChannelPromise promise) {
            if (!promise.isDone() && ensureOpen(promise)) {
                try {
                    dial(remote, local, promise);
                } catch (RuntimeException refused) {
                    promise.tryFailure(refused);
                }
            }
        }

        /** While writes wait for space, a flush would only find none. */
        @Override
        protected void flush0() {
            if (!writesWait) {
                super.flush0();
            }
        }
    }
}
