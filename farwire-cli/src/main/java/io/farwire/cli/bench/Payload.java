package io.farwire.cli.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.farwire.Message;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteOrder;

/**
 * The bytes that a benchmark moves. Every word depends on its place, and the first and last also on a sequence number,
 * so that a payload that is lost, repeated, stale or shifted is noticed. Reading every byte would cost as much as
 * moving it. So each is checked at both ends, some in whole, and the other large ones in a window that moves.
 */
final class Payload {
    private static final ValueLayout.OfLong WORD = JAVA_LONG_UNALIGNED.withOrder(ByteOrder.LITTLE_ENDIAN);
    private static final long GOLDEN = 0x9E37_79B9_7F4A_7C15L;
    private static final int WINDOW_WORDS = 32;
    private static final int WHOLE_EVERY = 1024;

    /** For a payload that the window would cover. It is odd, so that it falls on every place in a ring or a packet. */
    private static final int SMALL_WHOLE_EVERY = 31;

    private final long size;
    private final long words;

    Payload(long size) {
        this.size = size;
        this.words = size / Long.BYTES;
    }

    long size() {
        return size;
    }

    void fill(MemorySegment target, long sequence) {
        for (long i = 0; i < words; i++) {
            target.set(WORD, i * Long.BYTES, pattern(i));
        }
        for (long at = words * Long.BYTES; at < size; at++) {
            target.set(JAVA_BYTE, at, oddByte(at, sequence));
        }
        stamp(target, sequence);
    }

    /** Numbers a payload of at least one word that is not verified. */
    static void number(MemorySegment target, long sequence) {
        target.set(WORD, 0, sequence);
    }

    /** Gives a filled payload another sequence number. */
    void stamp(MemorySegment target, long sequence) {
        if (words > 0) {
            target.set(WORD, 0, stampOf(sequence));
            target.set(WORD, (words - 1) * Long.BYTES, stampOf(sequence));
        } else {
            for (long at = 0; at < size; at++) {
                target.set(JAVA_BYTE, at, oddByte(at, sequence));
            }
        }
    }

    /** Checks a message, allocating nothing. */
    boolean matches(Message message, long sequence) {
        return message.length() == size && matches(message, MESSAGE, sequence, sequence);
    }

    /** Checks memory. {@code turn} places the window, and 0 checks every byte. */
    boolean matches(MemorySegment memory, long sequence, long turn) {
        return matches(memory, SEGMENT, sequence, turn);
    }

    private <T> boolean matches(T source, Reader<T> reader, long sequence, long turn) {
        long wrong = 0;
        if (words > 0) {
            wrong |= reader.word(source, 0) ^ stampOf(sequence);
            wrong |= reader.word(source, (words - 1) * Long.BYTES) ^ stampOf(sequence);
        }
        boolean skipsRest = words > 0 && words - 2 <= WINDOW_WORDS && turn % SMALL_WHOLE_EVERY != 0;
        return wrong == 0 && (skipsRest || restMatches(source, reader, sequence, turn));
    }

    private <T> boolean restMatches(T source, Reader<T> reader, long sequence, long turn) {
        long wrong = 0;
        long from = 1;
        long to = words - 1;
        if (to - from > WINDOW_WORDS && turn % WHOLE_EVERY != 0) {
            from += Math.unsignedMultiplyHigh(turn * GOLDEN, to - from - WINDOW_WORDS + 1);
            to = from + WINDOW_WORDS;
        }
        for (long i = from; i < to; i++) {
            wrong |= reader.word(source, i * Long.BYTES) ^ pattern(i);
        }
        for (long at = words * Long.BYTES; at < size; at++) {
            wrong |= reader.octet(source, at) ^ oddByte(at, sequence);
        }
        return wrong == 0;
    }

    /** One of the bytes after the last whole word. They carry the stamp only if there is no word to do so. */
    private byte oddByte(long at, long sequence) {
        long word = words == 0 ? stampOf(sequence) : pattern(words);
        return (byte) (word >>> (at % Long.BYTES * Byte.SIZE));
    }

    private static long pattern(long index) {
        return (index + 1) * GOLDEN;
    }

    private static long stampOf(long sequence) {
        return ~pattern(sequence);
    }

    /** A message makes no segment of itself without allocating, so each is read in its own way. */
    private interface Reader<T> {
        long word(T source, long offset);

        byte octet(T source, long offset);
    }

    private static final Reader<Message> MESSAGE = new Reader<>() {
        @Override
        public long word(Message source, long offset) {
            return source.getLong(offset);
        }

        @Override
        public byte octet(Message source, long offset) {
            return source.getByte(offset);
        }
    };

    private static final Reader<MemorySegment> SEGMENT = new Reader<>() {
        @Override
        public long word(MemorySegment source, long offset) {
            return source.get(WORD, offset);
        }

        @Override
        public byte octet(MemorySegment source, long offset) {
            return source.get(JAVA_BYTE, offset);
        }
    };
}
