package io.farwire.internal.connection.stream;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.SendResult;
import io.farwire.internal.lane.Payload;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.spi.IoLoop;
import io.farwire.spi.SocketStream;
import io.farwire.spi.StreamConnection;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The byte stream beneath Netty's channels, NIO's sockets and {@link BlockingStream}. */
public final class StreamEngine implements SocketStream {
    /** What {@link #read} answers after the last byte. */
    public static final int END = -1;

    static final int MAX_SHARED_BYTES = 1024 * 1024;

    /** Fits one frame on shared memory and TCP, so it is copied straight to the link. */
    private static final int MAX_COPIED_BYTES = 64 * 1024;

    /** More than a link delivers in an iteration, so a reader that keeps pace never pauses the connection. */
    private static final int INBOX_BYTES = 512 * 1024;

    /** What a stream takes before it is read, even when the node is short of memory. */
    private static final int LEAST_INBOX_BYTES = 64 * 1024;

    /** For a peer that is going away, and so cannot wait for the reader: more than its window and its queue hold. */
    private static final int LAST_INBOX_BYTES = 8 * 1024 * 1024;

    /** How long a closed stream waits for a slow reader, before {@code close-timeout} starts to count. */
    private static final Duration LINGER = Duration.ofMinutes(2);

    private final StreamInput inbox;
    private final MemoryPool pool;
    private final Runnable onChange;
    private volatile @Nullable StreamConnection connection;
    private volatile @Nullable FarwireException cause;
    private volatile boolean paused;
    private volatile boolean peerFinished;
    private volatile boolean inputShut;
    private volatile boolean outputShut;
    private volatile boolean closed;
    private volatile boolean peerIsClosing;
    private long droppedBytes;
    private long writtenBytes;
    private long maxMessageBytes;

    private IoLoop.@Nullable Alarm linger;

    /**
     * @param pool that of the connection's node
     * @param onChange runs on the loop when the stream has opened or ended, or has new bytes or new space
     */
    public StreamEngine(MemoryPool pool, Runnable onChange) {
        this.inbox = new StreamInput(pool);
        this.pool = pool;
        this.onChange = onChange;
    }

    @Override
    public boolean hasOpened() {
        return connection != null;
    }

    @Override
    public StreamConnection connection() {
        return Objects.requireNonNull(connection, "The stream has not opened.");
    }

    @Override
    public @Nullable FarwireException cause() {
        return cause;
    }

    /** Whether the connection would still take bytes, given space. Any thread. */
    boolean acceptsWrites() {
        return connection().acceptsWrites();
    }

    @Override
    public long available() {
        return inputShut ? 0 : inbox.size();
    }

    @Override
    public boolean isExhausted() {
        return inputShut || ((peerFinished || cause != null) && inbox.size() == 0);
    }

    /**
     * Copies what has arrived, and returns how much, which may be nothing, or {@link #END}.
     *
     * @throws FarwireException after the last byte that arrived, if the stream was cut short
     */
    public int read(ByteBuffer target) throws FarwireException {
        if (isExhausted()) {
            checkEndedWell();
            return END;
        }
        return readAvailable(target);
    }

    @Override
    public int readAvailable(ByteBuffer target) {
        int count = inputShut ? 0 : (int) inbox.copyTo(MemorySegment.ofBuffer(target));
        target.position(target.position() + count);
        resumeIfDrained();
        return count;
    }

    @Override
    public @Nullable Buffer readInPlace() {
        Buffer taken = inputShut ? null : inbox.handOver();
        try {
            resumeIfDrained();
            return taken;
        } catch (OutOfMemoryError thrown) {
            if (taken != null) {
                taken.close();
            }
            throw thrown;
        }
    }

    @Override
    public void checkEndedWell() throws FarwireException {
        FarwireException why = cause;
        if (why != null && !peerFinished && !inputShut && why.code() != Code.CLOSED) {
            throw new FarwireException(why.code(), why.getMessage(), why);
        }
    }

    private long inboxBytes() {
        return Math.max(LEAST_INBOX_BYTES, pool.budget().bound(peerIsClosing ? LAST_INBOX_BYTES : INBOX_BYTES));
    }

    private void resumeIfDrained() {
        if (paused && inbox.size() <= inboxBytes() / 2) {
            paused = false;
            connection().resume();
        }
    }

    @Override
    public int write(ByteBuffer source) throws FarwireException {
        MemorySegment bytes = MemorySegment.ofBuffer(source);
        Connection open = connection();
        int done = 0;
        while (done < bytes.byteSize()) {
            int length = (int) Math.min(bytes.byteSize() - done, Math.min(MAX_COPIED_BYTES, maxMessageBytes));
            if (!accepted(outputShut ? SendResult.CLOSED : open.trySend(bytes, done, length))) {
                break;
            }
            done += length;
            writtenBytes += length;
            source.position(source.position() + length);
        }
        return done;
    }

    @Override
    public int writeInPlace(Buffer source, long offset, int length) throws FarwireException {
        BufferHandle whole = BufferHandle.of(source, pool);
        Connection open = connection();
        int done = 0;
        while (done < length) {
            int part = (int) Math.min(length - done, Math.min(MAX_SHARED_BYTES, maxMessageBytes));
            try (Buffer buffer = whole.untrackedSlice(offset + done, part)) {
                if (!accepted(outputShut ? SendResult.CLOSED : open.trySend(buffer))) {
                    break;
                }
            }
            done += part;
            writtenBytes += part;
        }
        return done;
    }

    private boolean accepted(SendResult result) throws FarwireException {
        if (result == SendResult.ACCEPTED || result == SendResult.FULL) {
            return result == SendResult.ACCEPTED;
        }
        FarwireException why = cause;
        if (why != null) {
            throw new FarwireException(why.code(), why.getMessage(), why);
        }
        throw new FarwireException(
                Code.CLOSED, outputShut ? "The stream's output is shut down." : "The connection is closed.");
    }

    @Override
    public void flush() {
        if (loop().inLoop()) {
            loop().flush();
        }
    }

    @Override
    public void shutdownOutput() {
        if (!outputShut) {
            outputShut = true;
            connection().sendEmpty();
        }
    }

    @Override
    public void shutdownInput() {
        inputShut = true;
        onLoop(this::dropInput);
    }

    @Override
    public void close() {
        closed = true;
        if (hasOpened()) {
            shutBothWays();
            onLoop(this::linger);
        }
    }

    /**
     * As {@link #close}, but waits until the peer has what was written. Not for a loop's thread.
     *
     * @throws java.io.UncheckedIOException if not all of it was confirmed
     */
    public void closeAndWait() {
        shutBothWays();
        connection().closeWhenDrained();
    }

    private void shutBothWays() {
        shutdownInput();
        shutdownOutput();
        if (writtenBytes >= LEAST_INBOX_BYTES) {
            // The peer's inbox may be full. This has it take the rest without waiting for its reader.
            connection().announceClose();
        }
    }

    @Override
    public void abort() {
        if (hasOpened()) {
            connection().abort();
        }
        close();
    }

    private void dropInput() {
        droppedBytes += inbox.size();
        inbox.clear();
        connection().resume();
    }

    private void linger() {
        Connection open = connection();
        if (cause == null && linger == null) {
            linger = loop().newAlarm(open::close);
            linger.start(LINGER.toNanos());
            var _ = open.drain().whenComplete((_, _) -> open.close());
        }
    }

    private IoLoop loop() {
        return connection().loop();
    }

    /** Once the loop has closed nothing else touches the stream, so the caller's thread will do. */
    private void onLoop(Runnable action) {
        if (loop().inLoop() || !loop().submit(action)) {
            action.run();
        }
    }

    @Override
    public void onStreamOpen(StreamConnection opened) {
        // A larger message could wait for the peer's budget behind bytes that its reader has to gather first.
        maxMessageBytes = Math.min(opened.peerLimits().maxMessageBytes(), opened.peerWindow());
        connection = opened;
        if (closed) {
            close();
        }
        onChange.run();
    }

    @Override
    public void onMessage(Connection from, Message message) {
        if (inputShut || peerFinished) {
            droppedBytes += message.length();
            return;
        }
        if (message.length() == 0) {
            peerFinished = true;
        } else {
            inbox.add((Payload) message);
        }
        if (inbox.size() >= inboxBytes()) {
            from.pause();
            paused = true;
            // The reader may have made space before it could see the flag.
            resumeIfDrained();
        }
        onChange.run();
    }

    @Override
    public long taken() {
        return inbox.removed();
    }

    @Override
    public long droppedBytes() {
        return droppedBytes;
    }

    @Override
    public void onWritable(Connection writable) {
        onChange.run();
    }

    @Override
    public void onGoingAway(Connection leaving) {
        peerIsClosing = true;
        leaving.resume();
    }

    /** Bytes may have been lost, for want of memory, and a stream cannot go on with a hole in it. */
    @Override
    public void onError(Connection failed, Throwable error) {
        connection().crash(error);
    }

    @Override
    public void onClosed(Connection ended, FarwireException why) {
        if (linger != null) {
            linger.cancel();
        }
        end(why);
    }

    @Override
    public void end(FarwireException why) {
        cause = why;
        onChange.run();
    }
}
