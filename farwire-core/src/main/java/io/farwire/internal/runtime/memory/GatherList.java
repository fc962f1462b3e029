package io.farwire.internal.runtime.memory;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A reusable gather list, seen as one run of bytes. It holds a reference to each part until it is cleared. */
public final class GatherList {
    private @Nullable Memory[] memories = new Memory[1];
    private long[] offsets = new long[1];
    private long[] lengths = new long[1];
    private int count;
    private long totalBytes;

    /** Takes over one of the caller's references. The offset is in the slab. */
    public void add(Memory memory, long offset, long length) {
        if (count == memories.length) {
            memories = Arrays.copyOf(memories, 2 * count);
            offsets = Arrays.copyOf(offsets, 2 * count);
            lengths = Arrays.copyOf(lengths, 2 * count);
        }
        memories[count] = memory;
        offsets[count] = offset;
        lengths[count++] = length;
        totalBytes += length;
    }

    public int count() {
        return count;
    }

    public long totalBytes() {
        return totalBytes;
    }

    public Memory memory(int part) {
        return Objects.requireNonNull(memories[part]);
    }

    /** Where the part starts in its slab. */
    public long offset(int part) {
        return offsets[part];
    }

    /** It may be zero. */
    public long length(int part) {
        return lengths[part];
    }

    /** Copies {@code length} bytes out, from {@code position} in the run. */
    public void read(long position, MemorySegment target, long targetOffset, long length) {
        copy(position, target, targetOffset, length, false);
    }

    /** Copies {@code length} bytes in, to {@code position} in the run. */
    public void write(long position, MemorySegment source, long sourceOffset, long length) {
        copy(position, source, sourceOffset, length, true);
    }

    private void copy(long position, MemorySegment other, long otherOffset, long length, boolean inward) {
        long skip = position;
        long done = 0;
        for (int part = 0; done < length; part++) {
            long step = Math.min(lengths[part] - skip, length - done);
            if (step > 0) {
                MemorySegment own = memory(part).base();
                if (inward) {
                    Segments.copy(other, otherOffset + done, own, offsets[part] + skip, step);
                } else {
                    Segments.copy(own, offsets[part] + skip, other, otherOffset + done, step);
                }
                done += step;
            }
            skip = Math.max(0, skip - lengths[part]);
        }
    }

    /** Releases every part. */
    public void clear() {
        for (int part = 0; part < count; part++) {
            memory(part).release();
            memories[part] = null;
        }
        count = 0;
        totalBytes = 0;
    }
}
