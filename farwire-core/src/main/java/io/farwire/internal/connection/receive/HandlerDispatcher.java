package io.farwire.internal.connection.receive;

import io.farwire.Buffer;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.internal.lane.Undelivered;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.config.LaneSettings;
import io.farwire.internal.runtime.log.FailureLog;
import io.farwire.internal.runtime.memory.BufferHandle;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.spi.BufferingHandler;
import io.farwire.spi.StreamConnection;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Calls the application's handler for all of a connection's lanes, and keeps what it throws from doing harm. */
public final class HandlerDispatcher {
    private static final FailureLog ON_ERROR_THREW = FailureLog.warning("onError of %s threw");

    private static final FailureLog ON_CLOSED_THREW = FailureLog.warning("onClosed of %s threw");

    /** Takes the handler's place at the end, so that a closed connection does not keep the application's alive. */
    private static final Handler NOBODY = (_, _) -> {};

    private final ConnectionScheduler scheduler;
    private final MemoryPool pool;
    private final Counters counters;
    private final @Nullable ReceiveQueue receiveQueue;
    /** What an honest peer can have in flight: a window of frames, and an arena of slots. */
    private final long restBytes;

    private final long maxRetained;

    @SuppressWarnings("NullAway.Init") // By attach, before any callback.
    private StreamConnection connection;

    private Handler handler;
    private @Nullable BufferingHandler buffer;
    private volatile boolean paused;
    private boolean endInSight;
    private boolean peerLost;
    /** What had been received when the peer's end came in sight. */
    private long bytesBeforeTheRest;

    /** @param buffer the handler again, if it keeps messages for a reader
     * @param receiveQueue the handler again, in the blocking style */
    public HandlerDispatcher(
            Handler handler,
            @Nullable BufferingHandler buffer,
            @Nullable ReceiveQueue receiveQueue,
            ConnectionScheduler scheduler,
            MemoryPool pool,
            Counters counters,
            LaneSettings settings) {
        this.handler = handler;
        this.buffer = buffer;
        this.receiveQueue = receiveQueue;
        this.scheduler = scheduler;
        this.pool = pool;
        this.counters = counters;
        this.restBytes = (long) settings.receiveWindow() + settings.slotArena();
        this.maxRetained = settings.maxRetained();
    }

    /** Names the connection that the callbacks are given. */
    public void attach(StreamConnection given) {
        connection = given;
    }

    /** Any thread. */
    public void pause() {
        paused = true;
    }

    /** Any thread. */
    public void resume() {
        paused = false;
        scheduler.wake();
    }

    /** Whether the application is holding every lane up. */
    boolean isStopped() {
        return paused || (receiveQueue != null && receiveQueue.isFull());
    }

    /** A descriptor is small and its payload large, so the window alone does not bound what a closing peer has left. */
    boolean takesTheRest(boolean laneHasItsEnd) {
        if (!endInSight || !(laneHasItsEnd || peerLost)) {
            return false;
        }
        long taken = counters.get(Metric.BYTES_RECEIVED) - bytesBeforeTheRest;
        return taken <= restBytes || (taken <= maxRetained && !pool.budget().isShort());
    }

    public boolean isWanted() {
        return receiveQueue == null || receiveQueue.isWanted();
    }

    /** A number that grows whenever a reader takes something that its handler had kept. */
    public long taken() {
        return buffer != null ? buffer.taken() : 0;
    }

    public Undelivered dropped() {
        return receiveQueue != null
                ? receiveQueue.dropped()
                : new Undelivered(0, buffer != null ? buffer.droppedBytes() : 0, 0);
    }

    public void onPeerLost() {
        peerLost = true;
        onPeerEndReceived();
    }

    void onPeerEndReceived() {
        if (!endInSight) {
            endInSight = buffer != null;
            bytesBeforeTheRest = counters.get(Metric.BYTES_RECEIVED);
        }
    }

    void onMessage(Message message) {
        noteCallback();
        try {
            handler.onMessage(connection, message);
        } catch (Throwable thrown) {
            failed(thrown);
        }
    }

    /** The caller has to answer for what this throws. */
    void onRequest(Message request) {
        noteCallback();
        handler.onRequest(connection, request);
    }

    private void noteCallback() {
        if (receiveQueue == null) {
            scheduler.keepSpinning();
        }
    }

    void onCancel(long id) {
        call(current -> current.onCancel(connection, id));
    }

    public void onGoingAway() {
        call(current -> current.onGoingAway(connection));
    }

    @Nullable
    BufferHandle destination(long length) {
        try {
            Buffer chosen = handler.onLargeMessage(connection, length);
            if (chosen != null && chosen.length() < length) {
                throw new IllegalArgumentException(
                        "onLargeMessage returned %d bytes for a message of %d, so pooled memory was used."
                                .formatted(chosen.length(), length));
            }
            return chosen == null ? null : BufferHandle.writable(chosen, pool);
        } catch (Throwable thrown) {
            failed(thrown);
            return null;
        }
    }

    public void opened() {
        try {
            if (buffer != null) {
                buffer.onStreamOpen(connection);
            } else {
                handler.onOpen(connection);
            }
        } catch (Throwable thrown) {
            failed(thrown);
        }
    }

    public void writable() {
        try {
            handler.onWritable(connection);
        } catch (Throwable thrown) {
            failed(thrown);
        }
    }

    /** For the callbacks that are too rare for a lambda to matter. */
    private void call(Consumer<Handler> callback) {
        try {
            callback.accept(handler);
        } catch (Throwable thrown) {
            failed(thrown);
        }
    }

    public void failed(Throwable thrown) {
        try {
            handler.onError(connection, thrown);
        } catch (Throwable again) {
            ON_ERROR_THREW.report(connection, again);
        }
    }

    /** Nothing is called after this, not even {@code onError}. */
    public void closed(FarwireException cause) {
        if (receiveQueue != null) {
            // Its readers would wait for ever, so this is repeated if it throws.
            receiveQueue.onClosed(connection, cause);
            return;
        }

        try {
            handler.onClosed(connection, cause);
        } catch (Throwable thrown) {
            ON_CLOSED_THREW.report(connection, thrown);
        } finally {
            handler = NOBODY;
            buffer = null;
        }
    }
}
