package io.farwire.internal.runtime.config;

import static io.farwire.internal.runtime.config.SettingsTest.isolated;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.config.parse.IpNetwork;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsFileTest {
    private static final String READ = "Settings[loops = 2; transports = rdma, tcp]";

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "loops=2\ntransports=rdma,tcp",
                "\uFEFFloops = 2 \r\n\r\ntransports = rdma, tcp\r\n\u001a",
                "loops: 2\rtransports\trdma tcp\r",
                "# one\n! two\n; three \\\nloops = 2 # four\n\ttransports = \"rdma, tcp\"  # five",
                "export FARWIRE_LOOPS='2'\nfarwire.transports = “rdma, tcp”",
                "loops = 2\ntransports = rdma, \\\n    tcp",
                "loops = 2\ntransports = rdma, tcp\nLoops = 02"
            })
    void aFileIsReadAsPeopleWriteIt(String content) throws IOException {
        assertThat(read(content.getBytes(UTF_8))).hasToString(READ);
    }

    @Test
    void aFileIsReadAsEditorsEncodeIt() throws IOException {
        String content = "# réglages\r\nloops=2\r\ntransports=rdma,tcp\r\n";

        assertThat(read(content.getBytes(ISO_8859_1))).hasToString(READ);
        assertThat(read(("\uFEFF" + content).getBytes(UTF_16LE))).hasToString(READ);
        assertThat(read(("\uFEFF" + content).getBytes(UTF_16BE))).hasToString(READ);
    }

    @Test
    void whatTheJdkStoresIsReadBack() throws IOException {
        Properties stored = new Properties();
        stored.setProperty("rdma.networks", "2001:db8::/32");
        stored.setProperty("spin-time", "5 µs");
        var out = new ByteArrayOutputStream();
        stored.store(out, "stored");

        Config config = read(out.toByteArray());

        assertThat(config.get(AllSettings.RDMA_NETWORKS)).isEqualTo(List.of(IpNetwork.parse("2001:db8::/32")));
        assertThat(config.get(AllSettings.SPIN_TIME)).hasNanos(5000);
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
        assertRefused("loops\0=\0002", "not text");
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
