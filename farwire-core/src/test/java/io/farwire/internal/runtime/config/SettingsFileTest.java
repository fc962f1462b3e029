package io.farwire.internal.runtime.config;

import static io.farwire.internal.runtime.config.SettingsTest.isolated;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.farwire.testkit.Child;
import io.farwire.testkit.Project;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsFileTest {
    private static final String READ = "Settings[loops = 2; transports = rdma, tcp]";

    private static final String DIALECTS =
            "sed -E 's,^\\s*([;!]|//),#,; s/^\\s*export\\s+//; s/^\\s*([A-Za-z._-]+)\\s*[:=[:space:]]\\s*/\\1 = /; s/\\\\([:=#! \\\\])/\\1/g'";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "loops=2\ntransports=rdma,tcp",
                "\uFEFFloops = 2 \r\n\r\ntransports = rdma, tcp\r\n",
                "loops = 2\rtransports\t=\trdma tcp\r",
                "# one \\\nloops = 2 # four\n\ttransports = \"rdma, tcp\"  # five",
                "FARWIRE_LOOPS='2'\nfarwire.transports = “rdma, tcp”",
                "loops = 2\ntransports = rdma, \\\n    tcp",
                "loops = 2\ntransports = rdma, tcp\nLoops = 02"
            })
    void aFileIsReadAsPeopleWriteIt(String content) throws IOException {
        assertThat(read(content.getBytes(UTF_8))).hasToString(READ);
    }

    @Test
    void aFileThatIsNotUtf8IsRefusedWithTheCommandThatConvertsIt() throws IOException {
        String content = "# réglages\r\nloops=2\r\ntransports=rdma,tcp\r\n";

        assertMigrates(content.getBytes(ISO_8859_1), "-f WINDOWS-1252", "iconv -f WINDOWS-1252 -t UTF-8");
        for (Charset wide : List.of(UTF_16LE, UTF_16BE)) {
            assertMigrates(("\uFEFF" + content).getBytes(wide), "iconv -f UTF-16 -t UTF-8", "iconv -f UTF-16 -t UTF-8");
        }
    }

    @Test
    void anotherDialectIsRefusedAndTheChangelogsCommandConvertsIt() throws IOException {
        String content = "! one\n; two\n// three\nexport FARWIRE_LOOPS: 2\ntransports\trdma,\\ tcp\n";

        assertMigrates(content.getBytes(UTF_8), "Write name = value", DIALECTS);
    }

    private void assertMigrates(byte[] content, String advice, String command) throws IOException {
        assertThatIllegalArgumentException().isThrownBy(() -> read(content)).withMessageContaining(advice);
        assertThat(Files.readString(Project.root().resolve("CHANGELOG.md"))).contains(command);

        String converted = Child.run(
                "sh",
                "-c",
                command + " \"$0\"",
                folder.resolve("farwire.properties").toString());

        assertThat(read(converted.getBytes(UTF_8))).hasToString(READ);
    }

    @Test
    void aKeyFileIsFoundBesideTheSettingsFile() throws IOException {
        Files.writeString(folder.resolve("cluster#1.key"), "0123456789abcdef");

        assertThat(read("key-file = cluster#1.key".getBytes(UTF_8)).secrets()).hasSize(1);
    }

    @Test
    void aMistakeIsRefusedWithItsLine() {
        assertRefused("\n# note\nwiat = spin", "line 3 of", "farwire.properties", "\"wiat\"", "is wait.");
        assertRefused("loops = 2\nidle-timeout = 30", "line 2 of", "idle-timeout", "with its unit");
        assertRefused("loops = 2\n\nloops = 3", "line 1 of", "line 3 of", "Remove one");
        assertRefused("loops = # later", "line 1 of", "No value for loops");
        assertRefused("[rdma]\nport = 1", "line 1 of", "name = value");
        assertRefused("loops\0=\0002", "not UTF-8 text");
    }

    @ParameterizedTest
    @ValueSource(strings = {"c2VjcmV0c2VjcmV0c2VjcmV0cw==\n", "c2VjcmV0c2VjcmV0cw== # old", "c2Vj and more words"})
    void aKeyFileNamedByMistakeIsNotRepeated(String content) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> read(content.getBytes(UTF_8)))
                .withMessageNotContaining("c2Vj");
    }

    @Test
    void aFileThatCannotBeReadIsNamed() {
        assertThatIllegalArgumentException()
                .isThrownBy(isolated().file(folder.resolve("gone"))::build)
                .withMessageContainingAll("gone", "no such file");
        assertThatIllegalArgumentException()
                .isThrownBy(isolated().file(folder)::build)
                .withMessageContaining("folder");
        assertRefused("#".repeat(1 << 20), "longer than");
    }

    private void assertRefused(String content, String... parts) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> read(content.getBytes(UTF_8)))
                .withMessageContainingAll(parts);
    }

    private Config read(byte[] content) throws IOException {
        return isolated()
                .file(Files.write(folder.resolve("farwire.properties"), content))
                .build();
    }
}
