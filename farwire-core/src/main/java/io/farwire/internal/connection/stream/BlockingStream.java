package io.farwire.internal.connection.stream;

import io.farwire.ByteStream;
import io.farwire.Connection;
import io.farwire.Endpoint;
import io.farwire.FarwireException;
import io.farwire.Listener;
import io.farwire.internal.runtime.blocking.WaitQueue;
import io.farwire.internal.runtime.concurrent.Deadlines;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.log.FailureLog;
import io.farwire.internal.runtime.memory.MemoryPool;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A stream for threads that wait. */
public final class BlockingStream implements ByteStream {
    private static final FailureLog PEER_LEFT = FailureLog.debug("The peer of a stream left before it was served");

    private final BooleanSupplier mayBlock;
    private final StreamEngine engine;
    private final WaitQueue readers = new WaitQueue(null, null);
    private final WaitQueue writers = new WaitQueue(null, null);
    private final AtomicLong changes = new AtomicLong();
    private @Nullable Server server;
    private volatile long timeoutNanos = Deadlines.FOREVER_NANOS;
    private volatile boolean closed;

    private BlockingStream(MemoryPool pool, BooleanSupplier mayBlock, @Nullable Server server) {
        this.mayBlock = mayBlock;
        this.server = server;
        this.engine = new StreamEngine(pool, this::onChange);
    }

    public static ByteStream connect(Endpoint node, MemoryPool pool, BooleanSupplier mayBlock, String address)
            throws FarwireException, InterruptedException {
        BlockingStream stream = new BlockingStream(pool, mayBlock, null);
        var _ = node.connect(address, stream.engine);
        return stream;
    }

    public static Listener listen(
            Endpoint node, MemoryPool pool, BooleanSupplier mayBlock, String address, Server server)
            throws FarwireException {
        Objects.requireNonNull(server);
        return node.listen(address, _ -> new BlockingStream(pool, mayBlock, server).engine);
    }

    private void onChange() {
        Server waiting = server;
        if (waiting != null) {
            server = null;
            Thread.ofVirtual().name("farwire-stream").start(() -> serve(waiting));
        }
        changes.incrementAndGet();
        readers.offer();
        writers.offer();
    }

    private void serve(Server waiting) {
        boolean finished = false;
        try {
            waiting.serve(this);
            finished = true;
        } catch (IOException failure) {
            if (!(failure instanceof FarwireException) || engine.acceptsWrites()) {
                throw new UncheckedIOException(failure);
            }
            // A peer that leaves is no fault of the server's.
            PEER_LEFT.report(failure);
        } finally {
            if (!finished) {
                // The peer must not take what it has so far for the whole.
                engine.connection().abort();
            }
            // Nobody is left to tell, so the connection lingers for a slow reader by itself.
            evict();
            engine.close();
        }
    }

    @Override
    public int read(ByteBuffer target) throws IOException {
        long deadline = enter(readers);
        try {
            long seen = changes.get();
            int count;
            while ((count = engine.read(target)) == 0 && target.hasRemaining()) {
                seen = awaitChange(readers, seen, deadline);
            }
            return count;
        } catch (IllegalStateException refused) {
            if (engine.cause() == null) {
                throw refused;
            }
            throw new IOException("The node was closed before these bytes were read.", refused);
        } finally {
            readers.leave();
        }
    }

    @Override
    public int write(ByteBuffer source) throws IOException {
        long deadline = enter(writers);
        try {
            long seen = changes.get();
            int count = engine.write(source);
            while (source.hasRemaining()) {
                seen = awaitChange(writers, seen, deadline);
                count += engine.write(source);
            }
            return count;
        } finally {
            writers.leave();
        }
    }

    @Override
    public void shutdownOutput() throws IOException {
        var _ = enter(writers);
        try {
            engine.shutdownOutput();
        } finally {
            writers.leave();
        }
    }

    @Override
    public void timeout(Duration timeout) {
        timeoutNanos = Deadlines.nanos(timeout);
    }

    @Override
    public Connection connection() {
        return engine.connection();
    }

    @Override
    public InputStream input() {
        return new InputStream() {
            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
            }

            @Override
            public int read(byte[] target, int offset, int length) throws IOException {
                ByteBuffer range = ByteBuffer.wrap(target, offset, length);
                return length == 0 ? 0 : BlockingStream.this.read(range);
            }

            @Override
            public int available() {
                return (int) Math.min(engine.available(), Integer.MAX_VALUE);
            }

            @Override
            public void close() throws IOException {
                closeChecked();
            }
        };
    }

    @Override
    public OutputStream output() {
        return new OutputStream() {
            @Override
            public void write(int value) throws IOException {
                write(new byte[] {(byte) value}, 0, 1);
            }

            @Override
            public void write(byte[] source, int offset, int length) throws IOException {
                var _ = BlockingStream.this.write(ByteBuffer.wrap(source, offset, length));
            }

            @Override
            public void close() throws IOException {
                closeChecked();
            }
        };
    }

    @Override
    public boolean isOpen() {
        return !closed;
    }

    @Override
    public void close() {
        evict();
        if (mayBlock.getAsBoolean()) {
            engine.closeAndWait();
        } else {
            engine.close();
        }
    }

    private void closeChecked() throws IOException {
        try {
            close();
        } catch (UncheckedIOException failure) {
            throw Objects.requireNonNull(failure.getCause());
        }
    }

    /** Returns once no thread is inside the stream, which is then closed. */
    private void evict() {
        closed = true;
        readers.close();
        writers.close();
        awaitExit(readers);
        awaitExit(writers);
    }

    private static void awaitExit(WaitQueue queue) {
        queue.enter();
        queue.leave();
    }

    /** Returns the call's deadline. */
    private long enter(WaitQueue queue) throws ClosedChannelException {
        queue.enter();
        if (closed) {
            queue.leave();
            throw new ClosedChannelException();
        }
        return Deadlines.after(System.nanoTime(), timeoutNanos);
    }

    /** Returns the new count of changes. */
    private long awaitChange(WaitQueue queue, long seen, long deadline) throws IOException {
        if (!mayBlock.getAsBoolean()) {
            throw Failures.wouldStopLoop();
        }
        try {
            return switch (queue.take(() -> changes.get() != seen, deadline - System.nanoTime())) {
                case TAKEN -> changes.get();
                case CLOSED -> throw new AsynchronousCloseException();
                case TIMED_OUT ->
                    throw new FarwireException(
                            FarwireException.Code.TIMED_OUT,
                            "The stream waited " + timeoutNanos / 1_000_000 + " ms for the peer.");
            };
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Interrupted while waiting for the peer.");
        }
    }
}
