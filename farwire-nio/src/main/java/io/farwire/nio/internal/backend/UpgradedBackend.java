package io.farwire.nio.internal.backend;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Stats;
import io.farwire.Transport;
import io.farwire.nio.internal.backend.SideStream.State;
import io.farwire.nio.internal.runtime.AddressPair;
import io.farwire.nio.internal.selector.KernelSocket;
import io.farwire.nio.internal.selector.LoopMember;
import io.farwire.nio.internal.selector.PooledLoop;
import io.farwire.nio.internal.selector.SharedLoop;
import io.farwire.spi.IoLoop;
import java.io.IOException;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A connection whose bytes go through its {@link SideStream}, and through its TCP socket again after a downgrade. The
 * loop's lock guards it, even once the loop has been freed.
 */
public final class UpgradedBackend implements ChannelBackend {
    /** What a kernel would still take for a peer that has closed. */
    private static final int UNHEARD_BYTES = 64 * 1024;

    /** Completes when the side connection has ended, and nothing is owed to the peer. */
    public final CompletableFuture<Void> ended = new CompletableFuture<>();

    private final SocketChannel tcp;
    private final int tcpDescriptor;
    private final LoopMember loop;
    private final SideStream side;
    private final ConnectionLog log;
    private final boolean isClient;
    private final IoLoop.Alarm linger;
    private volatile boolean full;
    private volatile boolean inputShut;
    private volatile boolean outputShut;
    private volatile boolean writesToTcp;
    private volatile boolean sideEnded;
    private boolean wroteUnheard;
    private boolean closed;
    private boolean exiting;

    /** On the loop. */
    public UpgradedBackend(SocketChannel tcp, LoopMember loop, SideStream side, boolean isClient, ConnectionLog log) {
        this.isClient = isClient;
        this.tcp = tcp;
        this.tcpDescriptor = KernelSocket.of(tcp).descriptor();
        this.loop = loop;
        this.side = side;
        this.log = log;
        linger = loop.events.newAlarm(side.connection::abort);
    }

    void nameConnection() {
        AddressPair ends = AddressPair.of(tcp);
        side.connection.standFor(ends.local(), ends.remote());
    }

    @Override
    public SocketChannel tcp() {
        return tcp;
    }

    @Override
    public Transport transport() {
        return writesToTcp || side.state() == State.DOWNGRADED ? Transport.TCP : side.connection.transport();
    }

    @Override
    public int descriptor() {
        return sideEnded && side.state() == State.DOWNGRADED ? tcpDescriptor : NO_DESCRIPTOR;
    }

    @Override
    public @Nullable PooledLoop awaitedLoop() {
        return sideEnded ? null : loop.pooled;
    }

    @Override
    public int events() {
        State state = side.state();
        boolean readable = side.available() > 0 || side.hasPeerFinished() || inputShut || state == State.RESET;
        boolean writable = outputShut || (state == State.OPEN ? !full : state != State.DOWNGRADED);
        return (readable ? IoLoop.IN : 0) | (writable ? IoLoop.OUT : 0);
    }

    @Override
    public long read(ByteBuffer[] targets, int offset, int length) throws IOException {
        for (int i = offset; i < offset + length; i++) {
            if (targets[i].isReadOnly()) {
                throw new IllegalArgumentException("Read-only buffer");
            }
        }
        loop.enter();
        try {
            if (exiting) {
                return 0;
            }
            checkOpen();
            if (side.available() == 0) {
                loop.lookForInput();
            }
            long count = 0;
            for (int i = offset; i < offset + length; i++) {
                ByteBuffer target = targets[i];
                count += fill(target);
                if (target.hasRemaining()) {
                    return count > 0 ? count : readPastSideStream(targets, offset, length);
                }
            }
            return count;
        } finally {
            loop.leave();
        }
    }

    private int fill(ByteBuffer target) {
        int count = 0;
        do {
            count += side.available() > 0 ? side.read(target) : 0;
        } while (target.hasRemaining() && loop.iterate() && side.available() > 0);
        return count;
    }

    private long readPastSideStream(ByteBuffer[] targets, int offset, int length) throws IOException {
        if (side.available() > 0) {
            return 0;
        }
        if (side.hasPeerFinished()) {
            return -1;
        }
        return switch (side.state()) {
            case OPEN, PEER_CLOSED -> 0;
            case DOWNGRADED -> tcp.read(targets, offset, length);
            // Programs know a lost peer by these words.
            case RESET -> throw new SocketException("Connection reset", side.cause());
        };
    }

    @Override
    public long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        return write(sources, offset, length, false);
    }

    /**
     * Programs count on a socket's send buffer to take a modest write whole. A ring is as large, but a card's link may have a single
     * credit, or none during a failover.
     */
    @Override
    public long writeNonBlocking(ByteBuffer[] sources, int offset, int length) throws IOException {
        return write(sources, offset, length, side.connection.transport() != Transport.SHM);
    }

    private long write(ByteBuffer[] sources, int offset, int length, boolean mayQueue) throws IOException {
        loop.enter();
        try {
            if (exiting) {
                return 0;
            }
            checkOpen();
            if (outputShut) {
                throw new SocketException("Broken pipe");
            }
            long count = side.isWritable() ? side.write(sources, offset, length, mayQueue) : 0;
            if (count == 0 && !side.isWritable() && ChannelBackend.anyRemaining(sources, offset, length)) {
                count = writePastSideStream(sources, offset, length);
            }
            // A side connection that has stopped accepting will not announce space, but TCP may have some.
            full = (side.isWritable() || writesToTcp) && ChannelBackend.anyRemaining(sources, offset, length);
            var _ = loop.iterate();
            return count;
        } catch (InternalError fault) {
            side.abort();
            throw new IOException("Bad address: a mapped file was truncated while it was being sent.", fault);
        } finally {
            loop.leave();
        }
    }

    private long writePastSideStream(ByteBuffer[] sources, int offset, int length) throws IOException {
        if (leaveSideStream()) {
            return tcp.write(sources, offset, length);
        }
        checkFirstUnheardWrite();
        int dropped = 0;
        for (int i = offset; i < offset + length; i++) {
            int part = Math.min(sources[i].remaining(), UNHEARD_BYTES - dropped);
            sources[i].position(sources[i].position() + part);
            dropped += part;
        }
        return dropped;
    }

    /** TCP learns of an orderly close from the reset that answers the next write, and programs count on that. */
    private void checkFirstUnheardWrite() throws SocketException {
        if (side.state() == State.RESET) {
            throw new SocketException("Connection reset by peer", side.cause());
        }
        if (wroteUnheard) {
            throw new SocketException("Broken pipe");
        }
        wroteUnheard = true;
    }

    /** Sends this end's output over TCP from now on, unless the peer has closed or reset. Returns whether it does. */
    private boolean leaveSideStream() {
        if (!writesToTcp && side.state() == State.OPEN) {
            side.downgrade();
        }
        State state = side.state();
        writesToTcp = state == State.OPEN || state == State.DOWNGRADED;
        return writesToTcp;
    }

    /** Frees the side connection's descriptors, as soon as the peer's provider has answered. For the loop's holder. */
    public void downgrade() {
        if (!closed && leaveSideStream()) {
            full = false;
            loop.noteChange();
        }
    }

    /** Only the kernel has urgent data, so the connection goes back to it. */
    @Override
    public void sendUrgentData(int data) throws IOException {
        loop.enter();
        try {
            checkOpen();
            loop.catchUp();
            downgrade();
            if (writesToTcp) {
                tcp.socket().sendUrgentData(data);
            } else {
                checkFirstUnheardWrite();
            }
        } finally {
            loop.leave();
        }
    }

    @Override
    public int available() throws IOException {
        loop.enter();
        try {
            loop.lookForInput();
            var _ = loop.iterate();
        } finally {
            loop.leave();
        }
        boolean onTcp = side.state() == State.DOWNGRADED;
        long count = side.available() + (onTcp ? tcp.socket().getInputStream().available() : 0);
        return (int) Math.min(count, Integer.MAX_VALUE);
    }

    @Override
    public void shutdownInput() throws IOException {
        loop.enter();
        try {
            checkOpen();
            inputShut = true;
            side.shutdownInput();
        } finally {
            loop.leave();
        }
    }

    @Override
    public void shutdownOutput() throws IOException {
        loop.enter();
        try {
            checkOpen();
            outputShut = true;
            if (side.isWritable()) {
                side.shutdownOutput();
            } else if (leaveSideStream()) {
                tcp.shutdownOutput();
            }
        } finally {
            loop.leave();
        }
    }

    private void checkOpen() throws ClosedChannelException {
        if (closed) {
            throw new ClosedChannelException();
        }
    }

    /** Closes for the process's exit. Threads that still run then meet silence, as they would with a socket. */
    public void closeAtExit() {
        loop.registrations.close();
        loop.enter();
        try {
            exiting = !closed;
        } finally {
            loop.leave();
        }
        close();
    }

    /** A number that grows while the link or the peer takes what was written. Any thread. */
    public long progress() {
        Stats stats = side.connection.stats();
        return stats.get(Metric.COMPLETIONS) + stats.get(Metric.BYTES_CONFIRMED);
    }

    @Override
    public void close() {
        loop.registrations.close();
        loop.enter();
        try (tcp) {
            if (!closed) {
                closed = true;
                log.closed(this, side.connection);
                if (closeSideStream()) {
                    tcp.setOption(StandardSocketOptions.SO_LINGER, 0);
                }
            }
        } catch (IOException _) {
            // The socket is closed all the same.
        } finally {
            loop.leave();
        }
    }

    /** Returns whether the TCP socket is to be reset. */
    private boolean closeSideStream() throws IOException {
        try {
            // What has reached the link counts as unread, though no iteration has delivered it yet.
            loop.catchUp();
            boolean discards = tcp.isOpen() && tcp.getOption(StandardSocketOptions.SO_LINGER) == 0;
            boolean reset = discards || side.hasUnread();
            boolean carriedAll = side.isWritable();
            side.shutdownInput();
            if (carriedAll && discards) {
                side.abort();
            } else if (carriedAll && reset) {
                side.resetWhenSent();
            } else if (carriedAll) {
                side.close();
            } else if (leaveSideStream()) {
                return reset;
            }
            // A client's socket has nothing to deliver, and its port was bound, so TIME_WAIT would hold it from all.
            return reset || isClient || side.state() == State.RESET;
        } finally {
            finishInBackground();
        }
    }

    private void finishInBackground() {
        if (!sideEnded) {
            linger.start(SharedLoop.LINGER.toNanos());
            loop.callProgressThread();
        }
    }

    public void onMessage(Message message) {
        side.onMessage(message);
    }

    public long taken() {
        return side.taken();
    }

    public void onWritable() {
        side.onWritable();
        full = false;
        loop.noteChange();
    }

    /** Bytes may have been lost, for want of memory, and a stream cannot go on with a hole in it. */
    public void onError() {
        side.abort();
    }

    public void onClosed(Connection connection, FarwireException cause) {
        try {
            side.onClosed(cause);
            sideEnded = true;
            linger.cancel();
            loop.registrations.watch(this);
            if (!closed && side.state() == State.DOWNGRADED && cause.code() == FarwireException.Code.CLOSED) {
                log.downgraded(this, connection);
            }
        } finally {
            loop.close();
            ended.complete(null);
        }
    }
}
