package io.farwire.internal.delivery.encryption;

import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.List;
import java.util.stream.Stream;

/**
 * The buffers that one loop's encrypted links share. They are arrays, on which the JDK's AES-GCM is up to four times as fast as on native
 * memory.
 */
final class RecordBuffers {
    /** An array, and the same bytes as a segment. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record HeapBuffer(byte[] array, MemorySegment segment) {
        static final HeapBuffer NONE = of(0);

        static HeapBuffer of(int bytes) {
            byte[] array = new byte[bytes];
            return new HeapBuffer(array, MemorySegment.ofArray(array));
        }
    }

    /** A message to each of many peers must not take a large buffer for each. */
    private static final int[] SIZES = {512, 4096, 16 * 1024, Wire.MAX_BODY_BYTES};

    private static final int MOST_SPARE_BYTES_PER_SIZE = 512 * 1024;

    /** The record that is being sealed or opened. */
    final HeapBuffer ciphertext = HeapBuffer.of(Wire.MAX_BODY_BYTES);

    /** The record whose frames are being delivered. */
    final HeapBuffer plaintext = HeapBuffer.of(Wire.MAX_BODY_BYTES);

    /** Where the application reads such frames, since it counts on aligned, native memory. */
    final MemorySegment shown = Arena.ofAuto().allocate(Wire.MAX_BODY_BYTES, Long.BYTES);

    private final List<ArrayDeque<HeapBuffer>> spares =
            Stream.generate(ArrayDeque<HeapBuffer>::new).limit(SIZES.length).toList();

    private RecordBuffers() {}

    static RecordBuffers of(EventLoop loop) {
        return loop.local(RecordBuffers.class, RecordBuffers::new);
    }

    /** A buffer for a record that is being filled. */
    HeapBuffer take(int leastBytes) {
        int size = sizeFor(leastBytes);
        HeapBuffer spare = spares.get(size).poll();
        return spare != null ? spare : HeapBuffer.of(SIZES[size]);
    }

    void give(HeapBuffer buffer) {
        int bytes = buffer.array.length;
        ArrayDeque<HeapBuffer> same = spares.get(sizeFor(bytes));
        if (bytes > 0 && same.size() * bytes < MOST_SPARE_BYTES_PER_SIZE) {
            same.push(buffer);
        }
    }

    private static int sizeFor(int bytes) {
        int size = 0;
        while (SIZES[size] < bytes) {
            size++;
        }
        return size;
    }
}
