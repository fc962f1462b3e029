package io.farwire.internal.transport.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.transport.FrameCursor;
import io.farwire.internal.transport.Link;
import io.farwire.internal.transport.RecordingEnd;
import io.farwire.internal.transport.RecordingEnd.Frame;
import io.farwire.internal.wire.Wire;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RingTest {
    private static final int CAPACITY = Ring.MIN_BYTES;

    private final MemorySegment ring = MemorySegment.ofArray(new long[(int) Ring.footprint(CAPACITY) / 8]);
    private final RecordingEnd probe = new RecordingEnd();
    private final RingWriter writer = new RingWriter(ring, CAPACITY);
    private final RingReader reader = new RingReader(ring, CAPACITY, probe);

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void theRingIsAQueueUnderAnyOrderOfSteps(int seed) {
        Random random = new Random(seed);
        Queue<Frame> model = new ArrayDeque<>();
        probe.afterFrame = () -> assertThat(probe.frames.removeLast()).isEqualTo(model.remove());
        for (int step = 0; step < 20_000; step++) {
            switch (random.nextInt(7)) {
                case 0, 1 -> writer.flush();
                case 2 -> read();
                case 3 -> {
                    reader.report();
                    reader.sleep();
                }
                default -> {
                    byte[] body = new byte[random.nextInt(random.nextInt(seed * 20) == 0 ? Wire.MAX_BODY_BYTES : 200)];
                    random.nextBytes(body);
                    if (!write(body)) {
                        drain();
                        assertThat(write(body)).as("room in a drained ring").isTrue();
                    }
                    model.add(Frame.of(1, body));
                }
            }
        }
        drain();
        assertThat(model).isEmpty();
    }

    @Test
    void aFullRingKeepsItsOldestFrame() {
        int accepted = 0;
        while (write(new byte[0])) {
            accepted++;
        }
        drain();
        assertThat(probe.frames).hasSize(accepted).hasSize(CAPACITY / 8 - 1);
    }

    @Test
    void theFrameAfterAFlushShowsAtOnceAndASmallBatchBehindItAtTheNext() {
        write(new byte[64]);
        assertThat(reader.poll()).isOne();
        write(new byte[64]);
        write(new byte[64]);
        assertThat(reader.poll()).isZero();
        assertThat(writer.flush()).as("a wake-up for a reader that is awake").isFalse();
        assertThat(reader.poll()).isEqualTo(2);
    }

    @Test
    void aTrickleToASleepingReaderStaysInTheFirstPage() {
        byte[] heartbeat = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
        for (int i = 0; i < 10_000; i++) {
            reader.report();
            assertThat(reader.sleep()).isTrue();
            write(heartbeat);
            assertThat(writer.flush()).isTrue();
            drain();
        }
        assertThat(probe.frames).hasSize(10_000);
        assertThat(ring.asSlice(4096).toArray(ValueLayout.JAVA_LONG)).containsOnly(0);
    }

    @Test
    void anyContentsGiveFramesInsideTheRingOrAViolation() {
        Random random = new Random(7);
        int violations = 0;
        int delivered = 0;
        for (int round = 0; round < 100; round++) {
            for (long offset = 0; offset < ring.byteSize(); offset += 8) {
                int length = random.nextInt(Wire.MAX_BODY_BYTES + 2);
                long header = random.nextInt(50) == 0 ? Ring.REWIND : Wire.header(1, length);
                ring.set(Wire.LONG, offset, random.nextInt(10) == 0 ? random.nextLong() : header);
            }
            try {
                for (int i = 0; i < 20; i++) {
                    read();
                }
            } catch (ProtocolViolation refused) {
                violations++;
            }
            delivered += probe.frames.size();
            probe.frames.clear();
        }
        assertThat(violations).isPositive();
        assertThat(delivered).isPositive();
    }

    @Test
    void framesAddedAtTheCursorShowInBatchesAndStopAtAFullRing() {
        int accepted = 0;
        int atCursor = 0;
        for (byte[] body = new byte[64]; ; accepted++) {
            if (addAtCursor(body)) {
                atCursor++;
            } else if (!claimAndCommit(body)) {
                break;
            }
        }
        assertThat(accepted).isEqualTo((CAPACITY - 8) / 72);
        assertThat(atCursor).isGreaterThan(accepted * 9 / 10);
        assertThat(reader.poll()).as("frames that show with no flush").isGreaterThan(200);
        drain();
        assertThat(probe.frames).hasSize(accepted);
    }

    /** As a lane does. */
    private boolean write(byte[] body) {
        return addAtCursor(body) || claimAndCommit(body);
    }

    private boolean addAtCursor(byte[] body) {
        FrameCursor cursor = writer.cursor;
        if (!cursor.fits(body.length)) {
            return false;
        }
        cursor.begin(1, body.length);
        MemorySegment.copy(body, 0, ring, ValueLayout.JAVA_BYTE, cursor.body(), body.length);
        cursor.advance(body.length);
        return true;
    }

    private boolean claimAndCommit(byte[] body) {
        long offset = writer.claim(body.length);
        if (offset == Link.NO_SPACE) {
            return false;
        }
        MemorySegment.copy(body, 0, ring, ValueLayout.JAVA_BYTE, offset, body.length);
        writer.commit(1, body.length);
        return true;
    }

    private int read() {
        int count = reader.poll();
        if (reader.isReportDue()) {
            reader.report();
        }
        return count;
    }

    private void drain() {
        writer.flush();
        int count;
        do {
            count = read();
        } while (count > 0);
    }
}
