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

    private static final byte[] NO_TEXT = {};

    /** The words of the frame that is being written. A loop's connections share it, since each frame is sent before another begins. */
    private static final class Draft {
        final long[] words = new long[MAX_WORDS];
    }

    private final FrameQueue queue;
    private final ConnectionScheduler scheduler;
    private final Link link;
    private final long limit;
    private final long[] words;
    private byte[] text = NO_TEXT;
    private int tag;
    private int count;

    public ControlFrameWriter(ConnectionScheduler scheduler, Link link, MemoryPool pool, int maxGrants) {
        this.scheduler = scheduler;
        this.link = link;
        this.queue = new FrameQueue(pool);
        this.limit = MAX_QUEUED_BYTES + 128L * maxGrants;
        words = scheduler.loop().local(Draft.class, Draft::new).words;
    }

    public ControlFrameWriter begin(int frameTag) {
        tag = frameTag;
        count = 0;
        text = NO_TEXT;
        return this;
    }

    public ControlFrameWriter word(long value) {
        words[count++] = value;
        return this;
    }

    /** It must come last. */
    public ControlFrameWriter text(String last) {
        text = scheduler.isOpen() ? WireText.encode(last) : NO_TEXT;
        return this;
    }

    /** It never throws. A frame that finds no memory ends the connection, since the peer would wait for it for ever. */
    public void send() {
        if (!scheduler.isOpen()) {
            queue.clear();
            return;
        }
        try {
            long at = queue.claim(length());
            fill(queue.claimed(), at);
        } catch (OutOfMemoryError exhausted) {
            scheduler.crash(exhausted);
            return;
        }
        queue.commit(tag, length());
        scheduler.pumpSoon();
        if (queue.bytes() > limit) {
            scheduler.fail(new ProtocolViolation("frames that need answers, without reading the answers").toFailure());
        }
    }

    /** For a heartbeat or credit, which it spares a pump and a pooled block. Unlike {@link #send()}, it throws what the link does. */
    public void sendDirectly() {
        long at = scheduler.isOpen() && queue.isEmpty() ? link.claim(length()) : Link.NO_SPACE;
        if (at == Link.NO_SPACE) {
            send();
            return;
        }
        fill(link.claimed(), at);
        link.commit(tag, length());
        scheduler.flushSoon();
    }

    private int length() {
        return count * Long.BYTES + text.length;
    }

    private void fill(MemorySegment frame, long at) {
        for (int word = 0; word < count; word++) {
            frame.set(Wire.LONG, at + (long) word * Long.BYTES, words[word]);
        }
        if (text.length > 0) {
            MemorySegment.copy(text, 0, frame, ValueLayout.JAVA_BYTE, at + (long) count * Long.BYTES, text.length);
        }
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
