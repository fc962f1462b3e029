package io.farwire.internal.runtime.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.farwire.internal.runtime.config.parse.SharedKeys;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AmbiguousKeysTest {
    private static final String HEX = "5ec2e75ec2e75ec2e75ec2e75ec2e700";
    private static final String BASE64 = "5ec2e7AwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdE=";

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            "HEX"                      | a key in quotes     | remove the quotes
            'a 5ec2e7 of many words'   | a key in quotes     | remove the quotes
            “BASE64”,                  | a key in quotes     | remove the quotes
            HEX # since May            | a key and a comment | a line of its own
            "HEX" # since May          | a key and a comment | a line of its own
            our 5ec2e7 is #1 in town   | a key and a comment | a line of its own
            5ec2e7-password ;old       | a key and a comment | a line of its own
            5ec2e7-password // old     | a key and a comment | a line of its own
            FARWIRE_KEY=5ec2e7-phrase  | a name and a key    | remove the name
            key: HEX                   | a name and a key    | remove the name
            HEX#old                    | other text          | one key a line
            BASE64 (old)               | other text          | one key a line
            HEX,HEX                    | other text          | one key a line
            HEX;                       | other text          | one key a line
            cluster=BASE64             | other text          | one key a line
            """)
    void aLineWithTwoMeaningsIsRefusedAndCanBeKeptAsTheKey(String form, String meaning, String fix) throws IOException {
        String line = form.replace("HEX", HEX).replace("BASE64", BASE64);

        assertRefused(("# Keys\n" + line + "\n").getBytes(UTF_8), "line 2 of " + folder.resolve("keys"), meaning, fix);
        assertThat(read("# Keys\r\n# literal\r\n" + line + "\r\n")).containsExactly(line);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "[production-cluster]",
                "production-cluster:",
                "====================",
                ";5ec2e7-retired-password",
                "!5ec2e7-retired-password",
                "//" + HEX,
                "a 5ec2e7 of many words"
            })
    void whatMayBeAHeadingIsAKeyOnlyAloneOrWhenMarked(String line) throws IOException {
        assertRefused((HEX + "\n" + line).getBytes(UTF_8), "line 2 of", "a heading or a comment", "with #");
        assertThat(read(line)).containsExactly(line);
        assertThat(read(HEX + "\n# literal\n" + line)).containsExactly(HEX, line);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                HEX,
                BASE64,
                "//c2e7AwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdE=",
                "5ec2e7AwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxkeY=",
                "prod-" + HEX,
                "x7#Qp;2\"mZ=k'9!vB:4,",
                "123e4567-e89b-12d3-a456-426614174000"
            })
    void aGeneratedKeyOrPasswordIsAKeyAsItStands(String line) throws IOException {
        assertThat(read(line + "\n0123456789abcdef")).containsExactly(line, "0123456789abcdef");
    }

    @Test
    void aPassphraseMayHaveTheUsualPunctuation() throws IOException {
        String phrase = "To be, or not to be; that's the \"question\" - isn't it?";

        assertThat(read(phrase)).containsExactly(phrase);
    }

    @Test
    void theMarkCoversOneLine() {
        assertRefused(("# literal\n'" + HEX + "'\n'" + BASE64 + "'").getBytes(UTF_8), "line 3 of");
    }

    @Test
    void aCommentInAnOldEncodingDoesNotMakeABinaryKeyUnlessItIsMarked() throws IOException {
        String content = HEX + " # clé\n";

        assertRefused(content.getBytes(ISO_8859_1), "line 1 of", "binary key", "save it as UTF-8");
        assertThat(read(("# literal\r\n" + content).getBytes(ISO_8859_1)))
                .containsExactly(content.getBytes(ISO_8859_1));
    }

    private void assertRefused(byte[] content, String... parts) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> read(content))
                .withMessageContainingAll("two ways", "\"# literal\"")
                .withMessageContainingAll(parts)
                .withMessageNotContaining("5ec2e7");
    }

    private List<String> read(String content) throws IOException {
        return read(content.getBytes(UTF_8)).stream()
                .map(key -> new String(key, UTF_8))
                .toList();
    }

    private List<byte[]> read(byte[] content) throws IOException {
        return SharedKeys.read(Files.write(folder.resolve("keys"), content));
    }
}
