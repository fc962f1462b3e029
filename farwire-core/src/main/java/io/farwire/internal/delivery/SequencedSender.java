package io.farwire.internal.delivery;

import io.farwire.Transport;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.transport.FrameQueue;
import io.farwire.internal.transport.FrameSink;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends the connection's frames in one sequence, on one path at a time. It leaves a socket for a card once the peer has taken
 * all that the socket carried. It leaves a failed path once the peer has closed that too and said what it took, and then sends
 * the rest again.
 */
final class SequencedSender {
    private enum State {
        SENDING,
        /** The active path is a socket that is being left. */
        DRAINING,
        /** The active path has failed. */
        FENCING
    }

    private final Runnable onChange;

    /** The frames that the active path may have lost, from when it is closed until the peer has said. */
    private final FrameQueue replay;

    /** Holds a frame that was made for a wider path, from its claim to its commit. */
    private final FrameQueue oversized;

    private Backlog backlog;
    private Backlog spare;

    /** The path with the frames that the peer may not have taken. It may have failed. */
    private @Nullable Path active;

    private State state = State.SENDING;
    private volatile Transport transport;

    /** The active path, while new frames may go straight to it. */
    private @Nullable Path open;

    /** What turns the active path's count of bytes into a position in the sequence, or with none the position itself. */
    private long base;

    private int maxFrameBytes = Link.MIN_FRAME_BYTES;
    private long oversizedAt = FrameSink.NO_SPACE;

    /** @param onChange runs when {@link #cursor()} or {@link #maxFrameBytes()} has changed */
    SequencedSender(MemoryPool pool, Transport first, Runnable onChange) {
        transport = first;
        this.onChange = onChange;
        replay = new FrameQueue(pool);
        oversized = new FrameQueue(pool);
        backlog = new Backlog(pool);
        spare = new Backlog(pool);
    }

    /** That of the path which carries the frames, or last did. Any thread. */
    Transport transport() {
        return transport;
    }

    int maxFrameBytes() {
        return maxFrameBytes;
    }

    int maxImmediateBytes() {
        return open == null ? maxFrameBytes : open.link.maxImmediateBytes();
    }

    /** A path whose link keeps no history has to see every frame, to copy it. */
    FrameCursor cursor() {
        return open == null || open.link.history() == null ? FrameCursor.NONE : open.link.cursor();
    }

    long claim(int length, boolean immediate) {
        Path path = open;
        if (path == null) {
            return FrameSink.NO_SPACE;
        }
        if (length <= maxFrameBytes) {
            oversizedAt = FrameSink.NO_SPACE;
            return path.claim(length, immediate);
        }
        oversizedAt = oversized.claim(length);
        return oversizedAt;
    }

    MemorySegment claimed() {
        return oversizedAt == FrameSink.NO_SPACE
                ? Objects.requireNonNull(open).link.claimed()
                : oversized.claimed();
    }

    void commit(int tag, int length) {
        if (oversizedAt == FrameSink.NO_SPACE) {
            Objects.requireNonNull(open).commit(tag, length);
            return;
        }
        backlog.add(tag, oversized.claimed(), oversizedAt, length);
        oversized.clear();
        pump();
    }

    void flush() {
        Path path = current();
        if (path != null) {
            path.link.flush();
        }
    }

    /** The bytes of all sequenced frames that have been given to a path. */
    long position() {
        return active == null ? base : base + active.sentBytes();
    }

    boolean isActive(Path path) {
        return path.equals(active);
    }

    /** The active path, unless it has failed or is being left. */
    @Nullable
    Path current() {
        return state == State.SENDING ? active : null;
    }

    boolean awaitsFence() {
        return state == State.FENCING;
    }

    boolean hasWorkingPath() {
        return active != null && !awaitsFence();
    }

    /** Whether a new frame would go straight to a path. */
    boolean isOpen() {
        return open != null;
    }

    /** Sends part of a WRITE in frames, ahead of any later frame. */
    void sendInFrames(RangeTransfer write, long from, long to) {
        backlog.addWrite(write, from, to);
        pump();
    }

    /** Keeps to the best path, or takes the next step towards it. The active one must not have failed. */
    void use(@Nullable Path best) {
        Path from = active;
        boolean stays = from != null && (from.isCard() || best == null || !best.isCard());
        state = State.SENDING;
        if (from != null && !stays && !from.isDrained()) {
            state = State.DRAINING;
            from.ping();
        } else if (!stays && best != null) {
            base = position() - best.sentBytes();
            active = best;
            transport = best.link.transport();
            maxFrameBytes = best.link.maxFrameBytes();
        }
        pump();
    }

    /** Sends what has been waiting, and lets new frames through if that was all. */
    void pump() {
        Path path = current();
        Path next = path != null && backlog.sendOn(path) ? path : null;
        if (!Objects.equals(next, open)) {
            open = next;
            onChange.run();
        }
    }

    /** The active path has failed. */
    void stop() {
        state = State.FENCING;
        pump();
    }

    /** The active path is about to be closed. */
    void saveForReplay() {
        Objects.requireNonNull(active).saveUnacknowledged(replay);
    }

    /**
     * The peer has closed the failed path too, having taken so many bytes of the sequence.
     *
     * @param writes adds what has to be in place before any of the frames that are sent again
     */
    void replayFrom(long taken, Consumer<Backlog> writes) {
        long position = position() - replay.bytes();
        for (; position < taken && !replay.isEmpty(); replay.remove()) {
            position += Wire.footprint(Wire.length(replay.header()));
        }
        Protocol.check(position == taken, "a count of frames that does not fit those that it was sent");
        Backlog later = backlog;
        backlog = spare;
        spare = later;
        writes.accept(backlog);
        replay.drainTo(backlog::add);
        backlog.append(later);
        active = null;
        state = State.SENDING;
        base = taken;
    }

    /** As {@link #replayFrom}, for a path that carried only transfers. */
    void sendWrites(Consumer<Backlog> writes) {
        writes.accept(backlog);
        pump();
    }

    void free() {
        open = null;
        active = null;
        onChange.run();
        replay.clear();
        oversized.clear();
        backlog.clear();
        spare.clear();
    }
}
