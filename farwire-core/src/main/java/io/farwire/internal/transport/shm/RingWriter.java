package io.farwire.internal.transport.shm;

import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.util.List;

/**
 * Writes frames in batches. The reader polls the first header of a batch, so that one is written last: until then the
 * reader stays off the lines that are being filled. The word after a batch is zeroed first, which is all the zeroing
 * that the ring needs.
 */
public final class RingWriter {
    /** A batch this long is shown without waiting for a flush, so that the two ends work at the same time. */
    private static final int BATCH_BYTES = 16 * 1024;

    /** A longer frame's own copy fetches its lines side by side. */
    private static final int SMALL_FRAME_BYTES = 512;
    /** Heartbeats alone would in time touch every page of the ring, so a trickle starts again from here. */
    private static final int TRICKLE_LAP_BYTES = 2048;

    private static final int TRICKLE_BYTES = 256;

    /** It takes the frames in the middle of a batch. */
    final FrameCursor cursor;

    private final MemorySegment ring;
    private final int mask;
    private final WritePrefetcher prefetcher;

    /** The position at which the cursor's lap starts. */
    private long lap;
    /** Where the batch that the reader cannot see yet starts. */
    private long shown;

    private long withheldHeader;
    private long flushed;
    /** The reader's position when it was last looked at. */
    private long consumed;
    /** A frame that ends here or before needs no look at the reader. */
    private long limit;

    private boolean trickling;

    /** A frame that would start this far into a lap starts the next, so that the rest of the ring's pages stay untouched. */
    private int lapBytes;

    private long shortLaps;

    /** No frame may end after this position, while the pages beyond it are being given back. */
    private long fence = Long.MAX_VALUE;

    public RingWriter(MemorySegment ring, int capacity) {
        this.ring = ring;
        this.mask = capacity - 1;
        prefetcher = new WritePrefetcher(ring, mask);
        lapBytes = capacity;
        cursor = new FrameCursor(ring);
        cursor.position = offset(0);
    }

    /** Where the next frame goes. */
    long tail() {
        return lap + cursor.position - Ring.FRAMES;
    }

    void limitLaps(int bytes) {
        lapBytes = bytes;
        limit = 0;
        cursor.limit = 0;
    }

    /** How many laps have ended early because of {@link #limitLaps}. */
    long shortLaps() {
        return shortLaps;
    }

    /**
     * Returns the offset of a body in the ring's memory, or {@link Link#NO_SPACE}.
     *
     * @throws ProtocolViolation if the reader states an impossible position
     */
    public long claim(int length) {
        int footprint = Wire.footprint(length);
        return tail() + footprint <= limit || findSpace(footprint) ? cursor.body() : Link.NO_SPACE;
    }

    private boolean findSpace(int footprint) {
        boolean fits = hasSpace(footprint);
        long tail = tail();
        if (fits && (tail & mask) >= lapBytes) {
            append(Ring.REWIND, Ring.nextLap(tail, mask));
            shortLaps++;
            fits = hasSpace(footprint);
        } else if (trickling && footprint <= TRICKLE_BYTES && consumed == tail && (tail & mask) >= TRICKLE_LAP_BYTES) {
            append(Ring.REWIND, Ring.nextLap(tail, mask));
        }
        trickling = false;
        return fits;
    }

    /** Looks at the reader's position. Throws as {@link #claim} does. */
    boolean hasSpace(int footprint) {
        long position = Ring.acquire(ring, Ring.CONSUMED);
        Protocol.check(position >= consumed && position <= shown, "a position outside the shared ring");
        consumed = position;
        // Short of a whole lap by the zero that follows a batch.
        long free = Math.min(fence, position + mask + 1 - Wire.HEADER_BYTES);
        long tail = tail();
        limit = lapBytes > mask ? free : Math.min(free, lap + lapBytes);
        return ((tail & mask) >= lapBytes ? Ring.nextLap(tail, mask) : tail + footprint) <= free;
    }

    public void commit(int tag, int length) {
        append(Wire.header(tag, length), Ring.after(tail(), Wire.footprint(length), mask));
    }

    private void append(long header, long next) {
        long tail = tail();
        if (tail == shown) {
            withheldHeader = header;
        } else {
            ring.set(Wire.LONG, cursor.position, header);
        }
        lap = next & ~mask;
        cursor.position = offset(next);
        if (tail == flushed) {
            // What follows a flush is often a lone answer, for which the end of the iteration would be late.
            show();
        } else if (next - shown >= BATCH_BYTES) {
            show();
            if (next - tail <= SMALL_FRAME_BYTES) {
                prefetcher.take(shown, Math.min(shown + BATCH_BYTES, limit));
            }
        } else {
            // The frame that ends a batch or a lap has to come here.
            long end = Math.min(shown + BATCH_BYTES, Ring.nextLap(next, mask)) - 1;
            cursor.limit = cursor.position + Math.min(end, limit) - next;
        }
    }

    private void show() {
        ring.set(Wire.LONG, cursor.position, 0);
        Ring.release(ring, offset(shown), withheldHeader);
        shown = tail();
        cursor.limit = 0;
    }

    /** Shows every frame, and returns whether the reader has to be woken. */
    public boolean flush() {
        long tail = tail();
        if (tail == flushed) {
            return false;
        }
        if (tail != shown) {
            show();
        }
        long bytes = tail - flushed;
        flushed = tail;
        boolean asleep = Ring.takeDown(ring, Ring.READER_ASLEEP);
        if (asleep && bytes <= TRICKLE_BYTES) {
            trickling = true;
            limit = 0;
        } else if (!asleep && bytes <= SMALL_FRAME_BYTES) {
            prefetcher.onSmallFlush(shown, bytes, limit);
        }
        return asleep;
    }

    /** Something has come the other way. */
    void onAnswer() {
        prefetcher.onAnswer();
    }

    /** Asks to be woken when the reader frees space. Returns false if there is space already. Throws as {@link #claim}. */
    public boolean sleep(int footprint) {
        Ring.raise(ring, Ring.WRITER_ASLEEP);
        return !hasSpace(footprint);
    }

    /**
     * Returns the memory that holds no unread frame, and keeps out of it until {@link #unfence()}. Returns none if unread
     * frames lie on both sides of a lap's end. Throws as {@link #claim} does.
     */
    List<MemorySegment> fenceOffUnused() {
        long tail = tail();
        if (!hasSpace(0) || (consumed & ~mask) != lap) {
            return List.of();
        }
        fence = Math.min(tail + TRICKLE_BYTES, Ring.nextLap(tail, mask));
        limit = 0;
        cursor.limit = 0;
        // A trickle that rewinds meanwhile writes at the start.
        long start = Ring.FRAMES + TRICKLE_LAP_BYTES;
        return List.of(
                ring.asSlice(start, Math.max(0, offset(consumed) - start)),
                ring.asSlice(Math.max(start, offset(tail) + TRICKLE_BYTES + Wire.HEADER_BYTES)));
    }

    void unfence() {
        fence = Long.MAX_VALUE;
    }

    private long offset(long position) {
        return Ring.FRAMES + (position & mask);
    }
}
