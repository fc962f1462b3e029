package io.farwire.contract;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.farwire.Message;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Numbered payloads. Each is a view of the same noise from another start, so making one costs nothing. */
public final class Payloads {
    public static final int KIB = 1024;
    public static final int MIB = 1024 * KIB;

    private static final int STARTS = 65_521;
    private static final MemorySegment NOISE = noise(4 * MIB + 64 * KIB);

    private Payloads() {}

    private static MemorySegment noise(int size) {
        byte[] bytes = new byte[size];
        new SplittableRandom(1).nextBytes(bytes);
        return Arena.global().allocateFrom(JAVA_BYTE, bytes).asReadOnly();
    }

    /** Up to 4 MiB of native memory. */
    public static MemorySegment payload(long number, long size) {
        return NOISE.asSlice(number * 61 % STARTS, size);
    }

    public static void assertPayload(MemorySegment actual, long number, long size) {
        long mismatch = actual.mismatch(payload(number, size));
        if (mismatch >= 0) {
            throw new AssertionError("Expected payload %d of %d bytes, but the %d that came differ at byte %d."
                    .formatted(number, size, actual.byteSize(), mismatch));
        }
    }

    public static MemorySegment text(String text) {
        return MemorySegment.ofArray(text.getBytes(UTF_8));
    }

    public static String text(Message message) {
        return new String(message.toByteArray(), UTF_8);
    }

    /** Mostly small sizes, with enough medium and large ones that the paths keep alternating. */
    public static int[] mixedSizes(long seed, int count) {
        Random random = new Random(seed);
        return IntStream.range(0, count)
                .map(_ -> switch (random.nextInt(40)) {
                    case 0 -> random.nextInt(200 * KIB, 400 * KIB);
                    case 1, 2, 3, 4 -> random.nextInt(4 * KIB, 40 * KIB);
                    case 5, 6, 7, 8 -> random.nextInt(5 * KIB);
                    default -> random.nextInt(200);
                })
                .toArray();
    }
}
