package io.farwire.nio;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.Transport;
import io.farwire.internal.memory.Pool;
import io.farwire.internal.os.Epoll;
import io.farwire.internal.session.BufferingHandler;
import io.farwire.internal.stream.StreamEngine;
import java.io.IOException;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;

/** A connection whose bytes go through Farwire. It is the handler of the side connection, once that has been proved. */
final class UpgradedConduit implements Conduit, BufferingHandler {
    /** What a kernel would still take for a peer that has closed. */
    private static final int UNHEARD_BYTES = 64 * 1024;

    /** Completes when the side connection has ended, and nothing is owed to the peer. */
    final CompletableFuture<Void> ended = new CompletableFuture<>();

    private final SocketChannel tcp;
    private final SharedLoop loop;
    private final StreamEngine stream;
    private final Log log;
    private final boolean isClient;
    private volatile boolean full;
    private volatile boolean outputShut;
    private int unheard;
    private boolean closed;
    private boolean exiting;

    /** On the loop. */
    UpgradedConduit(
            Exchange exchange, SocketChannel tcp, SharedLoop loop, Connection connection, Pool pool, boolean isClient) {
        this.isClient = isClient;
        this.tcp = tcp;
        this.loop = loop;
        this.log = exchange.options.log();
        stream = new StreamEngine(pool, loop::noteChange);
        stream.onOpen(connection);
        exchange.opened(this);
    }

    @Override
    public SocketChannel tcp() {
        return tcp;
    }

    @Override
    public Transport transport() {
        return stream.connection().transport();
    }

    @Override
    public int descriptor() {
        return loop.descriptor();
    }

    @Override
    public SharedLoop loop() {
        return loop;
    }

    @Override
    public int events() {
        boolean readable = stream.available() > 0 || stream.isExhausted();
        boolean writable = !full || outputShut || stream.cause() != null;
        return (readable ? Epoll.IN : 0) | (writable ? Epoll.OUT : 0);
    }

    @Override
    public long read(ByteBuffer[] targets, int offset, int length) throws IOException {
        loop.enter();
        try {
            if (exiting) {
                return 0;
            }
            checkOpen();
            long count = 0;
            for (int i = offset; i < offset + length; i++) {
                ByteBuffer target = targets[i];
                count += fill(target);
                if (target.hasRemaining()) {
                    return count > 0 || !stream.isExhausted() ? count : end();
                }
            }
            return count;
        } finally {
            loop.leave();
        }
    }

    private int fill(ByteBuffer target) {
        if (target.isReadOnly()) {
            throw new IllegalArgumentException("Read-only buffer");
        }
        int count = 0;
        do {
            count += stream.available() > 0 ? stream.readAvailable(target) : 0;
        } while (target.hasRemaining() && loop.turn() && stream.available() > 0);
        return count;
    }

    private int end() throws SocketException {
        try {
            stream.checkEndedWell();
            return StreamEngine.END;
        } catch (FarwireException cause) {
            throw failure("Connection reset", cause);
        }
    }

    @Override
    public long write(ByteBuffer[] sources, int offset, int length) throws IOException {
        loop.enter();
        try {
            if (exiting) {
                return 0;
            }
            checkOpen();
            long count = 0;
            boolean brokenBefore = unheard > 0;
            boolean refused = false;
            for (int i = offset; i < offset + length && !refused; i++) {
                count += drain(sources[i], brokenBefore);
                refused = sources[i].hasRemaining();
            }
            full = refused && unheard == 0;
            var _ = loop.turn();
            return count;
        } catch (InternalError fault) {
            stream.abort();
            throw new IOException("Bad address: a mapped file was truncated while it was being sent.", fault);
        } finally {
            loop.leave();
        }
    }

    private int drain(ByteBuffer source, boolean brokenBefore) throws SocketException {
        int start = source.position();
        try {
            stream.write(source);
            if (source.hasRemaining() && loop.turn()) {
                stream.write(source);
            }
        } catch (FarwireException cause) {
            // TCP learns of an orderly close from the reset that answers the next write, and programs count on that.
            boolean orderly = cause.code() == Code.CLOSED;
            if (brokenBefore || outputShut || !orderly) {
                throw failure(orderly ? "Broken pipe" : "Connection reset by peer", cause);
            }
            int dropped = Math.min(source.remaining(), UNHEARD_BYTES - unheard);
            source.position(source.position() + dropped);
            unheard += dropped;
        }
        return source.position() - start;
    }

    /** Programs know a lost peer by these words. */
    private static SocketException failure(String words, FarwireException cause) {
        return new SocketException(words, cause);
    }

    @Override
    public int available() {
        loop.drive();
        return (int) Math.min(stream.available(), Integer.MAX_VALUE);
    }

    @Override
    public void shutdownInput() throws IOException {
        shut(stream::shutdownInput);
    }

    @Override
    public void shutdownOutput() throws IOException {
        outputShut = true;
        shut(stream::shutdownOutput);
    }

    private void shut(Runnable direction) throws IOException {
        loop.enter();
        try {
            checkOpen();
            direction.run();
            loop.noteChange();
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
    void closeAtExit() {
        loop.watchers.close();
        loop.enter();
        try {
            exiting = !closed;
        } finally {
            loop.leave();
        }
        close();
    }

    @Override
    public void close() {
        loop.watchers.close();
        loop.enter();
        try (tcp) {
            if (!closed) {
                closed = true;
                log.closed(this, stream.connection());
                loop.retire();
                if (tcp.isOpen() && tcp.getOption(StandardSocketOptions.SO_LINGER) == 0) {
                    stream.abort();
                } else {
                    stream.close();
                }
                loop.events.flush();
                if (isClient) {
                    // The socket has nothing to deliver, and its port was bound, so TIME_WAIT would hold it from all.
                    tcp.setOption(StandardSocketOptions.SO_LINGER, 0);
                }
            }
        } catch (IOException _) {
            // The socket carried nothing.
        } finally {
            loop.leave();
        }
    }

    @Override
    public void onMessage(Connection connection, Message message) {
        stream.onMessage(connection, message);
    }

    @Override
    public void onWritable(Connection connection) {
        full = false;
        stream.onWritable(connection);
    }

    @Override
    public void onGoingAway(Connection connection) {
        stream.onGoingAway(connection);
    }

    @Override
    public void onError(Connection connection, Throwable error) {
        stream.onError(connection, error);
    }

    @Override
    public void onClosed(Connection connection, FarwireException cause) {
        stream.onClosed(connection, cause);
        ended.complete(null);
    }
}
