package io.farwire.fuzz;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Frames;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Makes a connection's frames from an input. Each has the shape of its type unless the input says otherwise, and its words
 * are often ones that the connection itself has sent, since no fuzzer would guess a live id.
 */
final class FrameGenerator {
    private record Shape(int type, int words, boolean hasPayload) {}

    private static final List<Shape> SHAPES = List.of(
            new Shape(Frames.WHOLE, 1, true),
            new Shape(Frames.BEGIN, 2, false),
            new Shape(Frames.PIECE, 0, true),
            new Shape(Frames.SLOT, 4, false),
            new Shape(Frames.OFFER, 3, false),
            new Shape(Frames.CREDIT, 3, false),
            new Shape(Frames.SYNCED, 1, false),
            new Shape(Frames.PING, 0, false),
            new Shape(Frames.PONG, 0, false),
            new Shape(Frames.GOING_AWAY, 0, false),
            new Shape(Frames.FAREWELL, 1, false),
            new Shape(Frames.CANCEL, 1, false),
            new Shape(Frames.CLOCK, 1, false),
            new Shape(Frames.RESET, 0, true),
            new Shape(Frames.ARENA_WANTED, 0, false),
            new Shape(Frames.ARENA, 4, false),
            new Shape(Frames.FREED, 1, false),
            new Shape(Frames.GRANT, 4, false),
            new Shape(Frames.LOOKUP, 3, false),
            new Shape(Frames.FOUND, 2, false),
            new Shape(Frames.NOT_FOUND, 2, true),
            new Shape(Frames.REVOKE, 1, false),
            new Shape(Frames.RELEASE, 1, false),
            new Shape(Frames.WRITE, 3, true),
            new Shape(Frames.READ, 4, false),
            new Shape(Frames.DATA, 1, true),
            new Shape(Frames.COMPARE_AND_SWAP, 5, false),
            new Shape(Frames.FETCH_AND_ADD, 5, false),
            new Shape(Frames.RESULT, 2, false),
            new Shape(Frames.FRAGMENT, 1, true),
            new Shape(Frames.PATH_PING, 0, false),
            new Shape(Frames.PATH_PONG, 0, false),
            new Shape(Frames.SUSPECT, 2, false),
            new Shape(Frames.REPORT, 3, false),
            new Shape(Frames.KEY, 3, false),
            new Shape(Frames.MOVED, 1, false),
            new Shape(Frames.MORE_PATHS, 0, false),
            new Shape(Frames.FENCE, 3, true));

    private static final long[] EDGES = {
        -1,
        -8,
        Long.MIN_VALUE,
        Long.MAX_VALUE,
        Integer.MAX_VALUE,
        1L << 31,
        1L << 32,
        1L << 30,
        1 << 16,
        1 << 14,
        1 << 12
    };
    private static final int ODDS_OF_ODD = 32;

    private final FuzzedDataProvider input;
    private final List<Long> ids = new ArrayList<>(List.of(1L << 32));

    private boolean hasFenced;

    FrameGenerator(FuzzedDataProvider input) {
        this.input = input;
    }

    /** Remembers the ids and tokens in a frame that the connection sent. */
    void overhear(int tag, byte[] body) {
        ByteBuffer words = ByteBuffer.wrap(body).order(ByteOrder.LITTLE_ENDIAN);
        for (int i = 0; i < 3 && words.remaining() >= Long.BYTES; i++) {
            long word = words.getLong();
            if (word >>> 32 != 0 && !ids.contains(word)) {
                ids.add(word);
            }
        }
    }

    /** For a {@link Seed}: makes {@link #sendOne} send a short, well-formed message with the id at this index. */
    static IntStream choicesForWhole(int kind, int id) {
        return IntStream.of(0, kind, 0, 0, 3, id, 8, 0, 0);
    }

    /** For a {@link Seed}: makes {@link #sendOne} open lane 1. */
    static IntStream choicesForOpen() {
        return IntStream.of(0, Frames.OPEN, 5, 0, 0, 1, 0, 0, 0);
    }

    /** For a {@link Seed}: makes {@link #sendOne} fence a path, of which nothing was taken. */
    static IntStream choicesForFence(int path) {
        return IntStream.of(SHAPES.size() - 1, 0, 0, 0, path, 0, 0, 0, 0, 0, 0, 0);
    }

    void sendOne(FakeLink link) {
        Shape shape = input.pickValue(SHAPES);
        int kind = shape.type <= Frames.OFFER ? input.consumeInt(0, Frames.OPEN) : 0;
        boolean isReply = kind == Frames.REPLY || kind == Frames.ERROR || kind == Frames.DROPPED;
        int where = input.consumeInt(0, 7);
        where = shape.type < Frames.FRAGMENT ? where : 0;
        int number = where == 5 || where == 6 ? where - 4 : 0;
        int lane = isReply ^ (where == 7 || where == 4) ? Frames.replyLane(number) : Frames.messageLane(number);
        int tag = isOdd() ? input.consumeInt() : Frames.tag(shape.type, lane, kind);
        ByteBuffer body = ByteBuffer.allocate(Link.MIN_FRAME_BYTES).order(ByteOrder.LITTLE_ENDIAN);
        for (int i = 0; i < shape.words; i++) {
            body.putLong(word());
        }
        if (kind == Frames.OPEN) {
            body.put((byte) ('a' + number));
        }
        int length = body.position() + (shape.hasPayload ? input.consumeInt(0, 30) * input.consumeInt(1, 30) : 0);
        hasFenced |= Frames.type(tag) == Frames.FENCE;
        link.arrive(tag, Arrays.copyOf(body.array(), isOdd() ? input.consumeInt(0, 64) : length));
    }

    /** Whether the peer has said that it closed a path. */
    boolean hasFenced() {
        return hasFenced;
    }

    private boolean isOdd() {
        return input.consumeInt(0, ODDS_OF_ODD) == ODDS_OF_ODD;
    }

    private long word() {
        return switch (input.consumeInt(0, 9)) {
            case 0, 1, 2 -> input.consumeInt(0, 8);
            case 3, 4, 5 -> input.pickValue(ids);
            case 6, 7 -> 64L * input.consumeInt(0, 255);
            case 8 -> input.pickValue(EDGES) + input.consumeInt(-1, 1);
            default -> input.consumeLong();
        };
    }
}
