package io.farwire.internal.runtime.config;

import static io.farwire.internal.runtime.config.SettingsTest.isolated;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.farwire.testkit.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SharedKeysTest {
    private static final String NEW = "SECRET-0123456789-new";
    private static final String OLD = "SECRET-0123456789-old";

    @TempDir
    Path folder;

    @Test
    void aTextFileGivesTheSameKeysHoweverItWasSaved() throws IOException {
        String content = "# clés\r\n" + NEW + " \t\r\n\r\n  " + OLD + "\r\n#" + OLD + "er\r\n" + NEW;

        for (byte[] saved :
                List.of(content.getBytes(UTF_8), content.getBytes(ISO_8859_1), ("\uFEFF" + content).getBytes(UTF_8))) {
            assertThat(read(saved)).containsExactly(NEW.getBytes(UTF_8), OLD.getBytes(UTF_8));
        }
    }

    @Test
    void aUtf16FileIsNotTakenForABinaryKeyAndConvertsToTheSameKeys() throws IOException {
        byte[] wide = ("\uFEFF# clés\r\n" + NEW).getBytes(UTF_16LE);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> read(wide))
                .withMessageContaining("iconv -f UTF-16 -t UTF-8");

        String converted = Child.run(
                "iconv", "-f", "UTF-16", "-t", "UTF-8", folder.resolve("keys").toString());

        assertThat(read(converted.getBytes(UTF_8))).containsExactly(NEW.getBytes(UTF_8));
    }

    @Test
    void aLoneKeyMayBeAPhrase() throws IOException {
        assertThat(read("four words in line\n".getBytes(UTF_8))).containsExactly("four words in line".getBytes(UTF_8));
    }

    @Test
    void randomBytesAreOneKeyJustAsTheyAre() throws IOException {
        Random random = new Random(5);
        for (int first = 0; first < 1024; first++) {
            byte[] key = new byte[32];
            random.nextBytes(key);
            key[0] = (byte) first;
            key[random.nextInt(1, key.length)] = '\n';

            assertThat(read(key)).containsExactly(key);
        }
    }

    @Test
    void aBadFileIsRefusedWithoutShowingAnyKey() {
        assertRefused(NEW + "\nSECRET", "line 2", "too short", "openssl rand");
        assertRefused("SECRET\0", "binary", "too short");
        assertRefused("SECRET".repeat(1000), "too long");
        assertRefused("\033[32m" + NEW + "\033[0m\n", "colour codes");
        assertRefused(new String(NEW.getBytes(UTF_16LE), UTF_8), "zero bytes", "UTF-8");
        assertRefused("", "holds no key");
        assertRefused("# " + NEW, "holds no key");
        assertRefused("Keys of the test cluster\n" + NEW, "line 1", "comment");
        assertRefused("-----BEGIN PRIVATE KEY-----\n" + NEW + "\n-----END PRIVATE KEY-----", "line 1");
        assertRefused(IntStream.range(0, 9).mapToObj(i -> NEW + i).collect(joining("\n")), "more than 8");
    }

    @Test
    void keysFromTheBuilderAndTheFileAreJoinedCopiedAndNeverShown() throws IOException {
        byte[] given = NEW.getBytes(UTF_8);
        Config config = isolated()
                .key(given)
                .keyFile(Files.writeString(folder.resolve("k"), OLD))
                .build();
        given[0] = 0;
        config.secrets().getFirst()[1] = 0;

        assertThat(config.secrets()).containsExactly(NEW.getBytes(UTF_8), OLD.getBytes(UTF_8));
        assertThat(config.toString()).contains("shared keys: 2").doesNotContain("SECRET");
        assertThatIllegalArgumentException().isThrownBy(() -> isolated().key(new byte[15]));
    }

    @Test
    void anEmptyVariableDoesNotTurnAuthenticationOff() {
        assertThatIllegalArgumentException()
                .isThrownBy(isolated(Map.of(), Map.of("FARWIRE_KEY_FILE", ""))::build)
                .withMessageContainingAll("No value", "FARWIRE_KEY_FILE");
    }

    @Test
    void aKeyPutInAnUnknownVariableIsNotShown() {
        assertThatIllegalArgumentException()
                .isThrownBy(isolated(Map.of(), Map.of("FARWIRE_KEY", NEW))::build)
                .withMessageContaining("FARWIRE_KEY_FILE")
                .withMessageNotContaining("SECRET");
    }

    private void assertRefused(String content, String... parts) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> read(content.getBytes(UTF_8)))
                .withMessageContainingAll(parts)
                .withMessageNotContaining("SECRET");
    }

    private List<byte[]> read(byte[] content) throws IOException {
        return isolated()
                .keyFile(Files.write(folder.resolve("keys"), content))
                .build()
                .secrets();
    }
}
