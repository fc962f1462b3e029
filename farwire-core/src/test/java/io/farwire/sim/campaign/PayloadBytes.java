package io.farwire.sim.campaign;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.SplittableRandom;

/** The bytes that every payload is a range of, so that making one and checking it cost only a copy and a comparison. */
final class PayloadBytes {
    static final int MAX_BYTES = 300_000;

    private static final int OFFSETS = 1 << 16;
    private static final MemorySegment BYTES = fill();
    private static final FileChannel FILE = store();

    private PayloadBytes() {}

    private static MemorySegment fill() {
        byte[] bytes = new byte[OFFSETS + MAX_BYTES];
        new SplittableRandom(1).nextBytes(bytes);
        return Arena.global().allocateFrom(ValueLayout.JAVA_BYTE, bytes).asReadOnly();
    }

    private static FileChannel store() {
        try {
            Path path = Files.write(Files.createTempFile("noise", null), BYTES.toArray(ValueLayout.JAVA_BYTE));
            return FileChannel.open(path, StandardOpenOption.DELETE_ON_CLOSE);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    static MemorySegment draw(Choices draw, long length) {
        return BYTES.asSlice(draw.below(OFFSETS), length);
    }

    /** The same bytes, as a file. */
    static FileChannel file() {
        return FILE;
    }

    static long positionOf(MemorySegment drawn) {
        return drawn.address() - BYTES.address();
    }
}
