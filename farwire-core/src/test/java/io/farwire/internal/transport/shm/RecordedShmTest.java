package io.farwire.internal.transport.shm;

import static io.farwire.recorded.RecordedEnds.CLIENT;
import static io.farwire.recorded.RecordedEnds.SERVER;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.WaitPolicy;
import io.farwire.internal.transport.LinkFixture;
import io.farwire.internal.transport.RecordingEnd;
import io.farwire.internal.transport.RecordingEnd.Frame;
import io.farwire.internal.wire.Wire;
import io.farwire.recorded.RecordedEnds;
import io.farwire.testkit.Recording;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class RecordedShmTest {
    private static final int CAPACITY = 128 * 1024;

    @Test
    void theNotesOfAnUpgrade() throws IOException {
        try (var recording = new Recording("shm-notes");
                var fixture = new LinkFixture(RecordedEnds.settings(), WaitPolicy.SLEEP)) {
            var client = new FakeUpgradeHost(fixture, true);
            var server = new FakeUpgradeHost(fixture, false);
            byte[] offer = recording.pass(CLIENT, client.nextNote().array());
            assertThat(Files.readString(Path.of("/proc/net/unix"), ISO_8859_1))
                    .contains("@farwire-" + HexFormat.of().formatHex(offer, 8, 24) + "\n");

            server.attempt.onNote(note(offer));
            client.attempt.onNote(note(recording.pass(SERVER, server.nextNote().array())));
            server.attempt.onNote(note(recording.pass(CLIENT, client.nextNote().array())));
            client.probe.send(1, new byte[3]);
            fixture.runUntil(() -> !server.probe.frames.isEmpty());
        }
    }

    @Test
    void theWholeFileAfterEachStep() {
        try (var recording = new Recording("shm-rings");
                Arena arena = Arena.ofConfined()) {
            MemorySegment file = arena.allocate(ShmMapping.ringBytes(CAPACITY), 4096);

            var up = new Direction(ShmMapping.halfOf(true, file));
            var down = new Direction(ShmMapping.halfOf(false, file));
            Runnable snapshot =
                    () -> file.copyFrom(MemorySegment.ofArray(recording.pass("file", file.toArray(JAVA_BYTE))));

            up.write("hello", "and more");
            down.write("hi");
            snapshot.run();

            up.readAll();
            down.readAll();
            up.reader.sleep();
            down.writer.sleep(Wire.HEADER_BYTES);
            snapshot.run();

            up.write("a".repeat(65_600));
            up.readAll();
            up.write("b".repeat(65_600));
            down.write("c".repeat(2048));
            down.readAll();
            down.reader.sleep();
            down.write("tick");
            down.readAll();
            down.write("tock");
            snapshot.run();
            up.readAll();
            down.readAll();
        }
    }

    private static ByteBuffer note(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static final class Direction {
        final RingWriter writer;
        final RingReader reader;
        private final MemorySegment ring;
        private final RecordingEnd probe = new RecordingEnd();
        private final List<Frame> written = new ArrayList<>();

        Direction(MemorySegment ring) {
            this.ring = ring;
            writer = new RingWriter(ring, CAPACITY);
            reader = new RingReader(ring, CAPACITY, probe);
        }

        void write(String... texts) {
            for (String text : texts) {
                byte[] body = text.getBytes(UTF_8);
                MemorySegment.copy(body, 0, ring, JAVA_BYTE, writer.claim(body.length), body.length);
                writer.commit(1, body.length);
                written.add(Frame.of(1, body));
            }
            writer.flush();
        }

        void readAll() {
            while (reader.poll() > 0) {
                reader.report();
            }
            assertThat(probe.frames).isEqualTo(written);
        }
    }
}
