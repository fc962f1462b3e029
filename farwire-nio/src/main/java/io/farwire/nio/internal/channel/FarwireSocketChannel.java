package io.farwire.nio.internal.channel;

import static java.nio.channels.SelectionKey.OP_CONNECT;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;

import io.farwire.Transport;
import io.farwire.nio.internal.backend.ChannelBackend;
import io.farwire.nio.internal.runtime.AddressPair;
import io.farwire.nio.internal.selector.KernelSocket;
import io.farwire.nio.internal.selector.Registrations;
import io.farwire.nio.internal.selector.Selectable;
import io.farwire.nio.internal.upgrade.PendingConnect;
import io.farwire.nio.internal.upgrade.PendingTcpConnect;
import io.farwire.nio.internal.upgrade.ProviderContext;
import io.farwire.spi.IoLoop;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.AlreadyConnectedException;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.ConnectionPendingException;
import java.nio.channels.NoConnectionPendingException;
import java.nio.channels.NotYetConnectedException;
import java.nio.channels.SocketChannel;
import java.nio.channels.UnresolvedAddressException;
import java.nio.channels.UnsupportedAddressTypeException;
import java.nio.channels.spi.SelectorProvider;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A socket channel with the JDK's manners, over a TCP connection or its upgrade. */
public final class FarwireSocketChannel extends SocketChannel implements Selectable {
    final SocketChannel tcp;

    private final ProviderContext context;
    private final Registrations registrations;
    private final IoLock reading;
    private final IoLock writing;
    private final Object stateLock = new Object();
    private volatile @Nullable InetSocketAddress remote;
    private volatile @Nullable PendingConnect connecting;
    private volatile @Nullable ChannelBackend backend;
    private volatile boolean inputShut;
    private volatile boolean outputShut;
    private @Nullable Socket adaptor;

    /** One that is yet to connect. */
    public static SocketChannel around(SelectorProvider provider, ProviderContext context, SocketChannel tcp)
            throws IOException {
        tcp.configureBlocking(false);
        Registrations registrations = new Registrations();
        registrations.watch(KernelSocket.of(tcp));
        context.budget.noteOpened(KernelSocket.of(tcp).descriptor());
        return new FarwireSocketChannel(provider, context, tcp, registrations);
    }

    /** One that has been accepted. */
    FarwireSocketChannel(
            SelectorProvider provider, ProviderContext context, ChannelBackend accepted, Registrations registrations) {
        this(provider, context, accepted.tcp(), registrations);
        remote = AddressPair.of(tcp).remote();
        open(accepted);
    }

    private FarwireSocketChannel(
            SelectorProvider provider, ProviderContext context, SocketChannel tcp, Registrations registrations) {
        super(provider);
        this.context = context;
        this.tcp = tcp;
        this.registrations = registrations;
        reading = new IoLock(registrations, context);
        writing = new IoLock(registrations, context);
    }

    private void open(ChannelBackend opened) {
        backend = opened;
        connecting = null;
        registrations.watch(opened);
        context.log.opened(opened);
    }

    @Override
    public SocketChannel bind(@Nullable SocketAddress local) throws IOException {
        synchronized (stateLock) {
            if (isConnectionPending()) {
                throw new ConnectionPendingException();
            }
            tcp.bind(local);
            return this;
        }
    }

    @Override
    public boolean connect(SocketAddress address) throws IOException {
        return connect(address, 0);
    }

    boolean connect(SocketAddress address, int timeoutMillis) throws IOException {
        InetSocketAddress to = destination(address);
        long deadline = IoLock.deadline(timeoutMillis);
        try {
            synchronized (stateLock) {
                checkOpen();
                if (remote != null) {
                    throw backend != null ? new AlreadyConnectedException() : new ConnectionPendingException();
                }
                // Each of an upgrade's waits gets a quarter of the time, which leaves some for plain TCP.
                connecting = PendingConnect.start(context, tcp, to, registrations, (deadline - System.nanoTime()) / 4);
                remote = to;
            }
        } catch (IOException failure) {
            close();
            throw failure;
        }
        // Unless the JDK says so, a program does not expect to be connected before a selector has told it.
        return (isBlocking() || (connecting instanceof PendingTcpConnect && tcp.isConnected()))
                && finishConnect(deadline);
    }

    private static InetSocketAddress destination(SocketAddress address) {
        if (!(Objects.requireNonNull(address) instanceof InetSocketAddress inet)) {
            throw new UnsupportedAddressTypeException();
        }
        if (inet.isUnresolved()) {
            throw new UnresolvedAddressException();
        }
        if (!inet.getAddress().isAnyLocalAddress()) {
            return inet;
        }
        String loopback = inet.getAddress() instanceof Inet4Address ? "127.0.0.1" : "::1";
        return new InetSocketAddress(InetAddress.ofLiteral(loopback), inet.getPort());
    }

    @Override
    public boolean finishConnect() throws IOException {
        return isConnected() || finishConnect(IoLock.deadline(0));
    }

    private boolean finishConnect(long deadline) throws IOException {
        reading.lock();
        try {
            checkOpen();
            return isBlocking() ? awaitConnect(deadline) : tryFinishConnect();
        } catch (IOException failure) {
            close();
            throw failure;
        } finally {
            reading.stopWaiting();
            reading.unlock();
        }
    }

    private boolean awaitConnect(long deadline) throws IOException {
        boolean connected = false;
        try {
            begin();
            while (!tryFinishConnect()) {
                reading.await(IoLoop.OUT, deadline, "Connect");
            }
            connected = true;
            return true;
        } finally {
            end(connected);
        }
    }

    private boolean tryFinishConnect() throws IOException {
        synchronized (stateLock) {
            checkOpen();
            PendingConnect current = connecting;
            if (current == null && backend == null) {
                throw new NoConnectionPendingException();
            }
            ChannelBackend made = current == null ? null : current.finish();
            if (made != null) {
                open(made);
            }
            return backend != null;
        }
    }

    @Override
    public int read(ByteBuffer target) throws IOException {
        return read(target, 0);
    }

    int read(ByteBuffer target, int timeoutMillis) throws IOException {
        return (int) readAndUnlock(reading.lockWith(target), 0, 1, timeoutMillis);
    }

    @Override
    public long read(ByteBuffer[] targets, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, targets.length);
        reading.lock();
        return readAndUnlock(targets, offset, length, 0);
    }

    private long readAndUnlock(ByteBuffer[] targets, int offset, int length, int timeoutMillis) throws IOException {
        try {
            ChannelBackend from = connected();
            if (!isBlocking()) {
                return tryRead(from, targets, offset, length);
            }
            long deadline = IoLock.deadline(timeoutMillis);
            long count = 0;
            try {
                begin();
                count = tryRead(from, targets, offset, length);
                while (count == 0 && ChannelBackend.anyRemaining(targets, offset, length)) {
                    reading.await(IoLoop.IN, deadline, "Read");
                    count = tryRead(from, targets, offset, length);
                }
                return count;
            } finally {
                end(count > 0);
            }
        } finally {
            reading.unlock();
        }
    }

    private long tryRead(ChannelBackend from, ByteBuffer[] targets, int offset, int length) throws IOException {
        return inputShut ? -1 : from.read(targets, offset, length);
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        return (int) writeAndUnlock(writing.lockWith(source), 0, 1);
    }

    @Override
    public long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, sources.length);
        writing.lock();
        return writeAndUnlock(sources, offset, length);
    }

    private long writeAndUnlock(ByteBuffer[] sources, int offset, int length) throws IOException {
        try {
            ChannelBackend to = connected();
            if (outputShut) {
                // As the JDK does, though the specification asks only for its superclass.
                throw new AsynchronousCloseException();
            }
            if (!isBlocking()) {
                return to.writeNonBlocking(sources, offset, length);
            }
            boolean whole = false;
            try {
                begin();
                long count = to.write(sources, offset, length);
                while (ChannelBackend.anyRemaining(sources, offset, length)) {
                    writing.await(IoLoop.OUT, IoLock.deadline(0), "Write");
                    count += to.write(sources, offset, length);
                }
                whole = true;
                return count;
            } catch (IOException failure) {
                throw outputShut ? new AsynchronousCloseException() : failure;
            } finally {
                end(whole);
            }
        } finally {
            writing.unlock();
        }
    }

    void sendUrgentData(int data) throws IOException {
        writing.lock();
        try {
            ChannelBackend to = connected();
            if (outputShut) {
                throw new AsynchronousCloseException();
            }
            to.sendUrgentData(data);
        } finally {
            writing.unlock();
        }
    }

    int available() throws IOException {
        ChannelBackend from = connected();
        return inputShut ? 0 : from.available();
    }

    @Override
    public SocketChannel shutdownInput() throws IOException {
        ChannelBackend from = connected();
        if (!inputShut) {
            from.shutdownInput();
            inputShut = true;
            reading.wake();
        }
        return this;
    }

    @Override
    public SocketChannel shutdownOutput() throws IOException {
        ChannelBackend to = connected();
        if (!outputShut) {
            outputShut = true;
            to.shutdownOutput();
        }
        return this;
    }

    private ChannelBackend connected() throws ClosedChannelException {
        checkOpen();
        ChannelBackend current = backend;
        if (current == null) {
            throw new NotYetConnectedException();
        }
        return current;
    }

    private void checkOpen() throws ClosedChannelException {
        if (!isOpen()) {
            throw new ClosedChannelException();
        }
    }

    @Override
    protected void implCloseSelectableChannel() throws IOException {
        registrations.close();
        synchronized (stateLock) {
            PendingConnect pending = connecting;
            ChannelBackend current = backend;
            try (tcp) {
                if (pending != null) {
                    pending.cancel();
                } else if (current != null) {
                    finishOutputIfRegistered(current);
                    current.close();
                }
            } finally {
                reading.close();
                writing.close();
            }
        }
    }

    /** The JDK does this for a channel that a selector still has, so its peer reads the end even if a reset follows. */
    private void finishOutputIfRegistered(ChannelBackend current) {
        try {
            if (!isBlocking() && isRegistered() && !outputShut && tcp.getOption(StandardSocketOptions.SO_LINGER) != 0) {
                tcp.setOption(StandardSocketOptions.SO_LINGER, -1);
                current.shutdownOutput();
            }
        } catch (IOException _) {
            // The connection has ended already.
        }
    }

    /** The TCP socket never blocks, and a blocking call waits in its {@link IoLock}. */
    @Override
    protected void implConfigureBlocking(boolean block) {}

    @Override
    public Registrations registrations() {
        return registrations;
    }

    @Override
    public int operationsFor(int events) {
        boolean writable = (events & IoLoop.OUT) != 0;
        if (backend == null) {
            return writable && connecting != null ? OP_CONNECT : 0;
        }
        return ((events & IoLoop.IN) != 0 ? OP_READ : 0) | (writable ? OP_WRITE : 0);
    }

    public Transport transport() {
        ChannelBackend current = backend;
        return current == null ? Transport.TCP : current.transport();
    }

    @Override
    public boolean isConnected() {
        return backend != null && isOpen();
    }

    @Override
    public boolean isConnectionPending() {
        return connecting != null && backend == null && isOpen();
    }

    boolean isInputShut() {
        return inputShut;
    }

    boolean isOutputShut() {
        return outputShut;
    }

    /** It stays known after a close. */
    @Nullable
    InetSocketAddress remote() {
        return remote;
    }

    @Override
    public @Nullable SocketAddress getRemoteAddress() throws IOException {
        checkOpen();
        return remote;
    }

    @Override
    public @Nullable SocketAddress getLocalAddress() throws IOException {
        return tcp.getLocalAddress();
    }

    @Override
    public Socket socket() {
        synchronized (stateLock) {
            if (adaptor == null) {
                adaptor = new SocketAdaptor(this);
            }
            return adaptor;
        }
    }

    @Override
    public <T> SocketChannel setOption(SocketOption<T> name, T value) throws IOException {
        tcp.setOption(name, value);
        return this;
    }

    @Override
    public <T> T getOption(SocketOption<T> name) throws IOException {
        return tcp.getOption(name);
    }

    @Override
    public Set<SocketOption<?>> supportedOptions() {
        return tcp.supportedOptions();
    }

    @Override
    public String toString() {
        return "Farwire[" + transport() + ", " + tcp + "]";
    }
}
