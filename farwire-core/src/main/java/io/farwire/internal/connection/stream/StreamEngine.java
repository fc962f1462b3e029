package io.farwire.internal.connection.stream;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.SendResult;
import io.farwire.internal.connection.StreamConnection;
import io.farwire.internal.connection.receive.BufferingHandler;
import io.farwire.internal.lane.Payload;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.memory.MemoryPool;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A byte stream over a connection, with the manners of a socket that never blocks. It is the connection's handler. The
 * bytes travel as messages whose boundaries mean nothing, and an empty message ends one direction.
 *
 * <p>One thread at a time may read, and one may write. Either may be the loop's, and then nothing is handed over.
 * Ending a direction counts as using it, and closing as using both.
 */
public final class StreamEngine implements BufferingHandler {
    /** What {@link #read} answers after the last byte. */
    public static final int END = -1;

    /** From this size on, sharing memory is cheaper than copying it. */
    public static final int LARGE_BYTES = 16 * 1024;

    static final int MAX_SHARED_BYTES = 1024 * 1024;

    /** Fits one frame on shared memory and TCP, so it is copied straight to the link. */
    private static final int MAX_COPIED_BYTES = 64 * 1024;

    /** Twice what a link delivers in an iteration, so a reader that keeps pace never pauses the connection. */
    private static final int INBOX_BYTES = 512 * 1024;

    /** What a stream takes before it is read, even when the node is short of memory. */
    private static final int LEAST_INBOX_BYTES = 64 * 1024;

    /** For a peer that is going away, and so cannot wait for the reader: more than its window and its queue hold. */
    private static final int LAST_INBOX_BYTES = 8 * 1024 * 1024;

    /** How long a closed stream waits for a slow reader, before {@code close-timeout} starts to count. */
    public static final Duration LINGER = Duration.ofMinutes(2);

    /** Takes received bytes where they lie. */
    public interface Taker<T> {
        /** The range, whose offset is in the slab, is now the taker's alone. To keep it, retain the memory. */
        T take(Memory memory, long offset, int length);
    }

    private final StreamInput inbox;
    private final MemoryBudget budget;
    private final Runnable onChange;
    private volatile @Nullable Connection connection;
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

    private @Nullable Timer linger;

    /**
     * @param pool that of the connection's node
     * @param onChange runs on the loop when the stream has opened or ended, or has new bytes or new space
     */
    public StreamEngine(MemoryPool pool, Runnable onChange) {
        this.inbox = new StreamInput(pool);
        this.budget = pool.budget();
        this.onChange = onChange;
    }

    /** Whether it has a connection, or had one. Until then it can only be closed. Any thread. */
    public boolean hasOpened() {
        return connection != null;
    }

    /** Any thread. */
    public Connection connection() {
        return Objects.requireNonNull(connection, "The stream has not opened.");
    }

    /** Why the connection ended or never opened, or null. Any thread. */
    public @Nullable FarwireException cause() {
        return cause;
    }

    /** Whether the connection would still take bytes, given space. Any thread. */
    boolean acceptsWrites() {
        return stream().writeThrough().isOpen();
    }

    /** How many bytes can be read now. Any thread. */
    public long available() {
        return inputShut ? 0 : inbox.size();
    }

    /** Whether every byte that will ever come has been read, so that a read tells how the input ended. Any thread. */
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

    /** As {@link #read}, for a caller that looks for the end by itself. */
    public int readAvailable(ByteBuffer target) {
        int count = inputShut ? 0 : (int) inbox.copyTo(MemorySegment.ofBuffer(target));
        target.position(target.position() + count);
        resumeIfDrained();
        return count;
    }

    /** Reads without copying if the next bytes came as one large message, and otherwise returns null. */
    public <T> @Nullable T readInPlace(Taker<T> taker) {
        T taken = inputShut ? null : inbox.handOver(taker);
        resumeIfDrained();
        return taken;
    }

    /** For an {@linkplain #isExhausted() exhausted} stream: throws if bytes may be missing from its end. */
    public void checkEndedWell() throws FarwireException {
        FarwireException why = cause;
        if (why != null && !peerFinished && !inputShut && why.code() != Code.CLOSED) {
            throw new FarwireException(why.code(), why.getMessage(), why);
        }
    }

    private long inboxBytes() {
        return Math.max(LEAST_INBOX_BYTES, budget.bound(peerIsClosing ? LAST_INBOX_BYTES : INBOX_BYTES));
    }

    private void resumeIfDrained() {
        if (paused && inbox.size() <= inboxBytes() / 2) {
            paused = false;
            connection().resume();
        }
    }

    /** Copies as much as there is space for, and returns how much. If that is not all, a change will follow. */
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

    /** As {@link #write}, but the card reads pooled memory where it lies. What is accepted must never change. */
    public int writeInPlace(Memory memory, long offset, int length) throws FarwireException {
        Connection open = connection();
        int done = 0;
        while (done < length) {
            int part = (int) Math.min(length - done, Math.min(MAX_SHARED_BYTES, maxMessageBytes));
            memory.retain();
            try (BufferHandle buffer = BufferHandle.untracked(memory, offset + done, part)) {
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

    /** On the loop's thread, starts what was written on its way now. Other threads' writes need no such call. */
    public void flush() {
        EventLoop loop = loop();
        if (loop.inLoop() && !loop.isClosed()) {
            loop.flush();
        }
    }

    /** Ends the output. The peer reads what was written, then {@link #END}. */
    public void shutdownOutput() {
        if (!outputShut) {
            outputShut = true;
            stream().sendEmpty();
        }
    }

    /** Drops what has arrived and whatever comes later. */
    public void shutdownInput() {
        inputShut = true;
        onLoop(this::dropInput);
    }

    /** Ends both directions, without waiting. The connection lives on until the peer has what was written. */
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
        stream().closeWhenDrained();
    }

    private void shutBothWays() {
        shutdownInput();
        shutdownOutput();
        if (writtenBytes >= LEAST_INBOX_BYTES) {
            // The peer's inbox may be full. This has it take the rest without waiting for its reader.
            stream().announceClose();
        }
    }

    /** Closes, and drops what has not been sent. The peer's read fails. */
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
            linger = new Timer(loop(), open::close);
            linger.start(LINGER);
            var _ = open.drain().whenComplete((_, _) -> open.close());
        }
    }

    private StreamConnection stream() {
        return (StreamConnection) connection();
    }

    private EventLoop loop() {
        return (EventLoop) connection().executor();
    }

    /** Once the loop has closed nothing else touches the stream, so the caller's thread will do. */
    private void onLoop(Runnable action) {
        if (loop().inLoop() || !loop().submit(action)) {
            action.run();
        }
    }

    @Override
    public void onOpen(Connection opened) {
        // A larger message could wait for the peer's budget behind bytes that its reader has to gather first.
        maxMessageBytes = Math.min(opened.peerLimits().maxMessageBytes(), ((StreamConnection) opened).peerWindow());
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
    public Undelivered dropped() {
        return new Undelivered(0, droppedBytes, 0);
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
        stream().crash(error);
    }

    @Override
    public void onClosed(Connection ended, FarwireException why) {
        if (linger != null) {
            linger.cancel();
        }
        end(why);
    }

    /** Records the end. Whoever makes the connection calls this, on the loop, if there will be none. */
    public void end(FarwireException why) {
        cause = why;
        onChange.run();
    }
}
