package io.farwire.internal.status;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.StreamCorruptedException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DocumentCodecTest {
    private static byte[] encode(Document document) throws IOException {
        var bytes = new ByteArrayOutputStream();
        DocumentCodec.write(document, new DataOutputStream(bytes));
        return bytes.toByteArray();
    }

    private static Document decode(byte[] bytes) throws IOException {
        return DocumentCodec.read(new DataInputStream(new ByteArrayInputStream(bytes)));
    }

    private static Document sample() {
        return new Document()
                .put("number", Long.MIN_VALUE)
                .put("flag", true)
                .put("text", "\0\u00e9\ud800")
                .put("items", Stream.of(new Document().put("words", List.of("a", "b"))));
    }

    @Test
    void everyKindOfValueArrivesAndWhatIsMissingReadsAsEmpty() throws IOException {
        Document read = decode(encode(sample()));

        assertThat(read.number("number")).isEqualTo(Long.MIN_VALUE);
        assertThat(read.is("flag")).isTrue();
        assertThat(read.text("text")).isEqualTo("\0\u00e9\ud800");
        assertThat(read.children("items").getFirst().texts("words")).containsExactly("a", "b");
        assertThat(read.child("missing").children("missing")).isEmpty();
        assertThat(read.number("text")).isZero();
    }

    @Test
    void aTextOfAnyLengthIsCutRatherThanFailingTheAnswer() throws IOException {
        assertThat(decode(encode(new Document().put("text", "\u20ac".repeat(100_000))))
                        .text("text"))
                .hasSize(2_000);
    }

    @Test
    void anAnswerThatBreaksOffAnywhereIsAFailure() throws IOException {
        byte[] whole = encode(sample());

        for (int length = 0; length < whole.length; length++) {
            byte[] part = Arrays.copyOf(whole, length);
            assertThatThrownBy(() -> decode(part)).isInstanceOf(EOFException.class);
        }
    }

    @Test
    void endlessNestingIsRefusedBeforeTheStackOverflows() {
        byte[] nested = ("dt\0\0" + "l".repeat(1_000_000)).getBytes(StandardCharsets.US_ASCII);

        assertThatThrownBy(() -> decode(nested)).isInstanceOf(StreamCorruptedException.class);
    }
}
