package io.farwire.internal.lane.flow;

import io.farwire.internal.runtime.concurrent.MpscQueue;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.Segments;
import io.farwire.internal.transport.FrameCursor;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * The fast path of a stream: small messages that follow each other on one lane, between two flushes. The lane checks the first as usual, and
 * then starts a run. The rest need only credit and space, and are counted together when {@link ConnectionScheduler#endRun()} ends it.
 */
public final class MessageRun {
    /** Told what a run has sent. */
    public interface Listener {
        void onRunEnded(long messages, long bytes, long copiedBytes);
    }

    private static final long ENDED = -1;

    private final int tag;
    private final SendWindow window;
    private final MpscQueue<?> handoff;
    private final WaitingOperations waiting;
    private final EventLoop loop;
    private final Listener listener;

    private FrameCursor cursor = FrameCursor.NONE;
    private long longest = ENDED;
    private long messages;
    private long bytes;
    private long bytesInPlace;

    /** What other threads have put in {@code handoff} or {@code waiting} has to go first. */
    public MessageRun(
            int tag,
            SendWindow window,
            MpscQueue<?> handoff,
            WaitingOperations waiting,
            EventLoop loop,
            Listener listener) {
        this.tag = tag;
        this.window = window;
        this.handoff = handoff;
        this.waiting = waiting;
        this.loop = loop;
        this.listener = listener;
    }

    @SuppressWarnings("ReferenceEquality") // A skipped store skips the collector's barrier.
    void start(FrameCursor at, long longestMessage) {
        if (cursor != at) {
            cursor = at;
        }
        longest = longestMessage;
    }

    void end() {
        if (longest != ENDED) {
            longest = ENDED;
            listener.onRunEnded(messages, bytes, bytes - bytesInPlace);
            bytesInPlace = 0;
            messages = 0;
            bytes = 0;
        }
    }

    /** Returns the link's cursor if the caller may add a message of this length there. Any thread. */
    public @Nullable FrameCursor cursorFor(long length) {
        boolean isClear = length <= longest && length >= 0 && loop.inLoop() && isFirstInLine();
        return isClear && window.allows((int) length) && cursor.fits((int) length) ? cursor : null;
    }

    private boolean isFirstInLine() {
        return handoff.isOpenAndEmpty() && waiting.isEmpty();
    }

    /** Returns false if the message has to go another way. Any thread. */
    public boolean tryAppend(MemorySegment source, long offset, long length) {
        FrameCursor at = cursorFor(length);
        if (at == null) {
            return false;
        }
        // The header goes first, so that the compiler checks the link's memory only once.
        at.begin(tag, (int) length);
        Segments.copy(source, offset, at.memory, at.body(), length);
        advance(at, (int) length);
        return true;
    }

    /** Adds the message whose body has been written at the cursor. */
    public void commit(int length) {
        cursor.begin(tag, length);
        advance(cursor, length);
        bytesInPlace += length;
    }

    private void advance(FrameCursor at, int length) {
        at.advance(length);
        window.charge(length);
        messages++;
        bytes += length;
    }
}
