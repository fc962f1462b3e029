package io.farwire.internal.lane.flow;

import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.FrameQueue;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Wire;
import io.farwire.internal.wire.WireText;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** Writes control frames, which go ahead of everything else that waits for the link: {@code begin().word().send()}. */
public final class ControlFrameWriter {
    /** The most words in one frame. */
    public static final int MAX_WORDS = Link.MIN_FRAME_BYTES / Long.BYTES;

    /** Several times what a peer within its limits can make us owe it. */
    private static final long MAX_QUEUED_BYTES = 8 << 20;

    private final FrameQueue queue;
    private final ConnectionScheduler scheduler;
    private final Link link;
    private final long limit;
    private int tag;
    private long start;
    private int length;

    public ControlFrameWriter(ConnectionScheduler scheduler, Link link, MemoryPool pool, int maxGrants) {
        this.scheduler = scheduler;
        this.link = link;
        this.queue = new FrameQueue(pool);
        this.limit = MAX_QUEUED_BYTES + 128L * maxGrants;
    }

    /** It never throws. A frame that finds no memory ends the connection, since the peer would wait for it for ever. */
    public ControlFrameWriter begin(int frameTag) {
        tag = frameTag;
        length = 0;
        try {
            start = scheduler.isOpen() ? queue.claim(Link.MIN_FRAME_BYTES) : 0;
        } catch (OutOfMemoryError exhausted) {
            scheduler.crash(exhausted);
        }
        return this;
    }

    public ControlFrameWriter word(long value) {
        if (scheduler.isOpen()) {
            queue.claimed().set(Wire.LONG, start + length, value);
            length += Long.BYTES;
        }
        return this;
    }

    /** It must come last. */
    public ControlFrameWriter text(String text) {
        if (scheduler.isOpen()) {
            byte[] bytes = WireText.encode(text);
            MemorySegment.copy(bytes, 0, queue.claimed(), ValueLayout.JAVA_BYTE, start + length, bytes.length);
            length += bytes.length;
        }
        return this;
    }

    public void send() {
        if (!scheduler.isOpen()) {
            queue.clear();
            return;
        }
        queue.commit(tag, length);
        scheduler.pumpSoon();
        if (queue.bytes() > limit) {
            scheduler.fail(new ProtocolViolation("frames that need answers, without reading the answers").toFailure());
        }
    }

    /** As {@link #send()}, for a heartbeat. It spares a quiet connection the pump, whose parts have all left the cache. */
    public void sendDirectly() {
        if (!scheduler.isOpen() || !queue.isEmpty()) {
            send();
            return;
        }
        queue.commit(tag, length);
        // If the link has no space, it will say when it has.
        pump();
        scheduler.flushSoon();
    }

    public boolean isIdle() {
        return queue.isEmpty();
    }

    /** As {@link #isIdle()}, but false once frames may have been dropped because the connection has ended. */
    public boolean hasSentAll() {
        return queue.isEmpty() && scheduler.isOpen();
    }

    /** Moves as many frames to the link as fit. */
    public void pump() {
        while (!queue.isEmpty() && queue.copyTo(link)) {
            queue.remove();
        }
    }

    public void clear() {
        queue.clear();
    }
}
