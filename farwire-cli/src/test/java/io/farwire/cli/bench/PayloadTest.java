package io.farwire.cli.bench;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PayloadTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 7, 8, 9, 16, 23, 64, 1001})
    void aWholeCheckNoticesAnyWrongByteAndAnyCheckAWrongNumber(int size) {
        var payload = new Payload(size);
        MemorySegment memory = MemorySegment.ofArray(new byte[size]);
        payload.fill(memory, 0);
        payload.stamp(memory, 5);
        assertThat(payload.matches(memory, 5, 0)).isTrue();
        assertThat(payload.matches(memory, 5, 1)).isTrue();
        assertThat(payload.matches(memory, 6, 1)).isFalse();
        for (int at = 0; at < size; at++) {
            flip(memory, at);
            assertThat(payload.matches(memory, 5, 0)).as("byte %d", at).isFalse();
            flip(memory, at);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {64, 272, 280, 8192})
    void theChecksComeToEveryPartOfAPayload(int size) {
        var payload = new Payload(size);
        MemorySegment memory = MemorySegment.ofArray(new byte[size]);
        payload.fill(memory, 0);
        for (int at = 0; at < size; at += 8) {
            flip(memory, at);
            assertThat(LongStream.range(1, 1024).allMatch(turn -> payload.matches(memory, 0, turn)))
                    .as("byte %d", at)
                    .isFalse();
            flip(memory, at);
        }
    }

    private static void flip(MemorySegment memory, int at) {
        memory.set(JAVA_BYTE, at, (byte) ~memory.get(JAVA_BYTE, at));
    }
}
