package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RecordParserTest {
    private final RecordedMessages tape = new RecordedMessages();
    private final CheckingSink transcript = new CheckingSink();
    private final RecordParser parser = new RecordParser(transcript);

    @Test
    void theChecksumIsOfTheNameAndTheData() throws IOException {
        // E3069283 is the published CRC32C of "123456789".
        assertThat(tape.file("1", "23456789").bytes()).asHexString().endsWith("090800000000000000839206E3");
    }

    @Test
    void smallFilesShareMessages() throws IOException {
        for (int i = 0; i < 1000; i++) {
            tape.file("f" + i, "x");
        }
        tape.writer.finish(0);
        assertThat(tape.messages).hasSizeLessThan(15);
        assertThat(tape.play(parser)).contains(new TransferTotals(1000, 1000, 0, 0, 0));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ".", "..", "../x", "/etc/passwd", "a/b", "a/", "a\0b"})
    void aNameThatIsNotOneFilesNeverReachesTheSink(String name) throws IOException {
        tape.file(name, "x");
        assertRefused("not the name of one file");
        for (RecordedMessages other : List.of(
                new RecordedMessages().enter(name),
                new RecordedMessages().symlink(name, "target"),
                new RecordedMessages().hardLink(name, "file"),
                new RecordedMessages().hardLink("link", name, "file"))) {
            assertThatThrownBy(() -> other.play(new RecordParser(transcript)))
                    .hasMessageContaining("not the name of one file");
        }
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
    void noBitThatWouldChangeAProgramsUserOrGroupReachesTheSink() throws IOException {
        tape.attributes = new Attributes(07755, Instant.EPOCH);
        tape.enter("d").begin("f", "").play(parser);
        assertThat(transcript.events).containsExactly("enter d 3755", "file f 1755");
    }

    @Test
    void onlySoManyOffersMayBeOpen() throws IOException {
        for (int i = 0; i <= Records.MAX_OPEN_OFFERS; i++) {
            tape.writer.offerAlias(new byte[] {'a'});
        }
        assertRefused("too many offers");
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
        String text = new String(good, ISO_8859_1);
        IntStream name = IntStream.range(text.indexOf("name") * Byte.SIZE, (text.indexOf("name") + 4) * Byte.SIZE);
        IntStream rest = IntStream.range(text.indexOf("content") * Byte.SIZE, good.length * Byte.SIZE);
        for (int bit : IntStream.concat(name, rest).toArray()) {
            byte[] bad = good.clone();
            bad[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
            var sink = new CheckingSink();
            assertThatThrownBy(() -> new RecordParser(sink).parse(ByteBuffer.wrap(bad)))
                    .isInstanceOf(Failure.class);
            assertThat(sink.events).doesNotContain("end");
        }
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
                bad[random.nextInt(bad.length)] = (byte) random.nextInt(random.nextBoolean() ? 16 : 256);
            }
            try {
                new RecordParser(new CheckingSink()).parse(ByteBuffer.wrap(bad));
            } catch (Failure e) {
                refused++;
            }
        }
        assertThat(refused).isBetween(1, 19_999);
    }

    private void assertRefused(String why) {
        assertThatThrownBy(() -> tape.play(parser)).isInstanceOf(Failure.class).hasMessageContaining(why);
    }
}
