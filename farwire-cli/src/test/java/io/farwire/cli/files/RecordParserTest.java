package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecordParserTest {
    private final RecordedMessages tape = new RecordedMessages();
    private final Transcript transcript = new Transcript();
    private final RecordParser parser = new RecordParser(transcript);

    @Test
    void theFormatIsStable() throws IOException {
        tape.enter("d").file("1", "23456789").writer.leave();
        tape.writer.finish(0);
        // E3069283 is the published CRC32C of "123456789".
        assertThat(tape.bytes())
                .asHexString()
                .isEqualTo("01ED010164" + "03A4010131" + "04080000003233343536373839" + "050800000000000000839206E3"
                        + "02" + "07010000000000000008000000000000000000000000000000");
    }

    @Test
    void smallFilesShareMessages() throws IOException {
        for (int i = 0; i < 1000; i++) {
            tape.file("f" + i, "x");
        }
        tape.writer.finish(0);
        assertThat(tape.messages).hasSizeLessThan(10);
        assertThat(tape.play(parser)).contains(new TransferTotals(1000, 1000, 0));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ".", "..", "../x", "/etc/passwd", "a/b", "a/", "a\0b"})
    void aNameThatIsNotOneFilesNeverReachesTheSink(String name) throws IOException {
        tape.file(name, "x");
        assertRefused("not the name of one file");
        assertThatThrownBy(() -> new RecordedMessages().enter(name).play(new RecordParser(transcript)))
                .hasMessageContaining("not the name of one file");
        assertThat(transcript.events).isEmpty();
    }

    @Test
    void aSenderCannotStepOutOfTheTopFolder() throws IOException {
        tape.writer.leave();
        assertRefused("out of the top folder");
    }

    @Test
    void foldersGoOnlySoDeep() throws IOException {
        for (int i = 0; i <= Records.MAX_DEPTH; i++) {
            tape.enter("d");
        }
        assertRefused("deep");
        assertThat(transcript.events).hasSize(Records.MAX_DEPTH);
    }

    @Test
    void setuidSetgidAndStickyBitsAreDropped() throws IOException {
        tape.writer.begin(new byte[] {'f'}, 07755);
        tape.play(parser);
        assertThat(transcript.events).containsExactly("begin f 755");
    }

    @Test
    void aTransferThatLostAWholeFileDoesNotFinish() throws IOException {
        tape.file("lost", "x").bytes();
        tape.file("kept", "y").writer.finish(0);
        assertRefused("totals");
    }

    @Test
    void noFlippedBitInANameOrInDataGivesAWholeFile() throws IOException {
        byte[] good = tape.file("name", "content").bytes();
        for (int bit = 3 * Byte.SIZE; bit < good.length * Byte.SIZE; bit++) {
            byte[] bad = good.clone();
            bad[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
            assertThatThrownBy(() -> new RecordParser(transcript).parse(ByteBuffer.wrap(bad)))
                    .isInstanceOf(Failure.class);
        }
        assertThat(transcript.events).doesNotContain("end");
    }

    @Test
    void mangledInputGivesANamedFailureOrAWellFormedTree() throws IOException {
        tape.enter("a").enter("b").file("c", "data").writer.leave();
        tape.begin("d", "more").writer.abandon();
        tape.writer.leave();
        tape.writer.finish(1);
        byte[] good = tape.bytes();
        var random = new Random(1);
        int refused = 0;
        for (int run = 0; run < 20_000; run++) {
            byte[] bad = Arrays.copyOf(good, 1 + random.nextInt(good.length + 8));
            for (int i = random.nextInt(4); i > 0; i--) {
                bad[random.nextInt(bad.length)] = (byte) random.nextInt(random.nextBoolean() ? 8 : 256);
            }
            try {
                new RecordParser(new Transcript()).parse(ByteBuffer.wrap(bad));
            } catch (Failure e) {
                refused++;
            }
        }
        assertThat(refused).isBetween(1, 19_999);
    }

    private void assertRefused(String why) {
        assertThatThrownBy(() -> tape.play(parser)).isInstanceOf(Failure.class).hasMessageContaining(why);
    }

    /** Notes what it is told, and holds the parser to its promise of order. */
    private static final class Transcript implements RecordParser.Sink {
        final List<String> events = new ArrayList<>();
        private int depth;
        private boolean inFile;

        @Override
        public void enter(byte[] name, int mode) {
            assertThat(inFile).isFalse();
            depth++;
            events.add("enter " + new String(name, UTF_8));
        }

        @Override
        public void leave() {
            assertThat(!inFile && --depth >= 0).isTrue();
        }

        @Override
        public void begin(byte[] name, int mode) {
            inFile = true;
            events.add("begin " + new String(name, UTF_8) + " " + Integer.toOctalString(mode));
        }

        @Override
        public void data(ByteBuffer bytes) {
            assertThat(inFile).isTrue();
        }

        @Override
        public void end() {
            abandon();
            events.add("end");
        }

        @Override
        public void abandon() {
            assertThat(inFile).isTrue();
            inFile = false;
        }
    }
}
