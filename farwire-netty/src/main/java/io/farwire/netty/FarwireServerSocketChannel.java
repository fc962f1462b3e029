package io.farwire.netty;

import io.farwire.FarwireException;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.HostedNode;
import io.netty.channel.AbstractServerChannel;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.ServerSocketChannel;
import io.netty.channel.socket.ServerSocketChannelConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.AlreadyBoundException;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A listener whose children are {@link FarwireSocketChannel}s, for loops made by {@link FarwireIoHandler}. Threading is
 * as for any Netty channel, except that once bound it stays on its loop. See {@link FarwireChannelOption}. Do not
 * extend it: which of Netty's methods it overrides may change.
 */
public class FarwireServerSocketChannel extends AbstractServerChannel implements ServerSocketChannel {
    @SuppressWarnings("this-escape") // The configuration only keeps the reference, and asks for the metadata.
    private final ServerConfig config = new ServerConfig(this);

    private final ArrayDeque<HostedNode.PendingConnection> waiting = new ArrayDeque<>();

    /** Peers that came while nobody was accepting. As a kernel would, this loop shakes hands with them meanwhile. */
    private final ArrayDeque<FarwireSocketChannel> backlog = new ArrayDeque<>();

    private volatile HostedNode.@Nullable Binding endpoint;
    private volatile @Nullable EventLoop boundOn;
    private volatile boolean open = true;
    private volatile boolean requested;
    private @Nullable ChannelHandle handle;
    private @Nullable FarwireException breakage;

    /** Makes a channel that is not yet bound. */
    public FarwireServerSocketChannel() {}

    HostedLoop.Options options() {
        return config.settle();
    }

    @Override
    protected void doRegister(ChannelPromise promise) {
        try {
            handle = new ChannelHandle(this, this::serve);
        } catch (RuntimeException shuttingDown) {
            promise.setFailure(shuttingDown);
            return;
        }
        schedule();
        promise.setSuccess();
    }

    @Override
    protected void doDeregister() {
        if (handle != null) {
            handle.leave();
            handle = null;
        }
    }

    @Override
    protected void doBind(SocketAddress localAddress) throws IOException {
        if (endpoint != null) {
            throw new AlreadyBoundException();
        }
        HostedNode.Binding bound;
        try {
            bound = bindLikeTheJdk(SocketFailures.resolved(localAddress));
        } catch (FarwireException failure) {
            throw SocketFailures.ofBind(failure);
        }
        var _ = config.settle();
        endpoint = bound;
        boundOn = eventLoop();
        bound.open(handler().host.events(), this::onIncoming, cause -> {
            breakage = cause;
            schedule();
        });
    }

    /** A wildcard takes both IPv4 and IPv6, where the machine has both. */
    private HostedNode.Binding bindLikeTheJdk(InetSocketAddress address) throws FarwireException {
        if (address.getAddress().isAnyLocalAddress() && !Boolean.getBoolean("java.net.preferIPv4Stack")) {
            try {
                return handler().node.bind(new InetSocketAddress("::", address.getPort()), config.tcpOptions());
            } catch (FarwireException failure) {
                if (failure.code() != FarwireException.Code.BAD_ADDRESS) {
                    throw failure;
                }
            }
        }
        return handler().node.bind(address, config.tcpOptions());
    }

    private FarwireIoHandler handler() {
        return Objects.requireNonNull(handle, "The channel is not registered.").handler;
    }

    private void onIncoming(HostedNode.PendingConnection incoming) {
        if (handle == null) {
            incoming.discard();
        } else {
            waiting.add(incoming);
            handle.schedule();
        }
    }

    private void schedule() {
        if (handle != null) {
            handle.schedule();
        }
    }

    private boolean isAccepting() {
        return requested || config.isAutoRead();
    }

    private void serve() {
        if (!backlog.isEmpty()) {
            backlog.removeIf(FarwireSocketChannel::hasFailedHandshake);
        }
        boolean accepted = false;
        while (isAccepting() && !(backlog.isEmpty() && waiting.isEmpty())) {
            requested = false;
            accepted = true;
            pipeline().fireChannelRead(backlog.isEmpty() ? nextChild() : backlog.remove());
        }
        if (accepted) {
            pipeline().fireChannelReadComplete();
        }
        while (handle != null && !isAccepting() && !waiting.isEmpty()) {
            addToBacklog(nextChild());
        }
        if (breakage != null && open) {
            pipeline().fireExceptionCaught(breakage);
            unsafe().close(unsafe().voidPromise());
        }
    }

    private FarwireSocketChannel nextChild() {
        return new FarwireSocketChannel(this, waiting.remove());
    }

    private void addToBacklog(FarwireSocketChannel child) {
        if (backlog.size() < Math.max(1, config.getBacklog())) {
            child.admit(handler().host);
            backlog.add(child);
        } else {
            refuse(child);
        }
    }

    private static void refuse(FarwireSocketChannel child) {
        child.config().setSoLinger(0);
        child.unsafe().closeForcibly();
    }

    @Override
    protected void doBeginRead() {
        requested = true;
        if (!backlog.isEmpty() || !waiting.isEmpty()) {
            schedule();
        }
    }

    /** Any thread. */
    void cancelRead() {
        requested = false;
    }

    @Override
    protected void doClose() {
        open = false;
        HostedNode.Binding bound = endpoint;
        if (bound != null) {
            bound.close();
        }
        while (!waiting.isEmpty()) {
            waiting.remove().discard();
        }
        while (!backlog.isEmpty()) {
            refuse(backlog.remove());
        }
        doDeregister();
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public boolean isActive() {
        return open && endpoint != null;
    }

    @Override
    public ServerSocketChannelConfig config() {
        return config;
    }

    @Override
    public InetSocketAddress localAddress() {
        return (InetSocketAddress) super.localAddress();
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return null;
    }

    @Override
    protected @Nullable SocketAddress localAddress0() {
        HostedNode.Binding bound = endpoint;
        return bound == null ? null : bound.address();
    }

    @Override
    protected boolean isCompatible(EventLoop loop) {
        return ChannelHandle.isOfferedBy(loop) && (boundOn == null || loop.equals(boundOn));
    }
}
