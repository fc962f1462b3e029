package io.farwire.internal.runtime.config;

import static io.farwire.internal.runtime.config.SettingsTest.isolated;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.config.parse.Environment;
import io.farwire.testkit.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EnvironmentTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "VERSION",
                "DIR",
                "HOST",
                "PORT",
                "OPTS",
                "LOGS",
                "IMAGE",
                "PROFILE",
                "PID_FILE",
                "LOG_FILE",
                "CONF_DIR",
                "GPG_KEY",
                "AUTHOR",
                "NATIVE_DIR",
                "WAIT_FOR_DB",
                "RDMA_CORE_VERSION",
                ""
            })
    void anUnrelatedNameIsIgnoredAndListed(String name) {
        String property = "farwire." + name.toLowerCase(Locale.ROOT);
        var surroundings = new Environment(
                Map.of(property, "1", "farwire.verbs.library", "x"),
                Map.of("FARWIRE_" + name, "1", "FARWIRE_LOOPS", "2"));

        assertThat(surroundings.values()).containsOnlyKeys(AllSettings.LOOPS);
        assertThat(surroundings.ignored()).containsExactly(property, "FARWIRE_" + name);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            KEY_FIEL,      KEY_FILE
            KYE_FIEL,      KEY_FILE
            KEYS,          KEY_FILE
            KEY_PATH,      KEY_FILE
            KEY_FILE_PATH, KEY_FILE
            SHARED_KEY,    KEY_FILE
            SECRET_FILE,   KEY_FILE
            PSK,           KEY_FILE
            CONFG,         CONFIG
            CONF,          CONFIG
            CONFIG_FILE,   CONFIG
            SETTINGS,      CONFIG
            WIAT,          WAIT
            TRANSPORT,     TRANSPORTS
            IDEL_TIMOUT,   IDLE_TIMEOUT
            IDLE_RELEASE,  RDMA_IDLE_RELEASE
            DEVICE,        RDMA_DEVICE
            RING_SIZE,     SHM_RING_SIZE
            """)
    void aMisspeltNameIsRefused(String wrong, String right) {
        assertThatIllegalArgumentException()
                .isThrownBy(isolated(Map.of(), Map.of("FARWIRE_" + wrong, "SECRET-value"))::build)
                .withMessageContainingAll("\"FARWIRE_" + wrong + "\"", "is FARWIRE_" + right + ".")
                .withMessageNotContaining("SECRET-value");
        assertThatIllegalArgumentException()
                .isThrownBy(isolated(Map.of("farwire." + wrong, "x"), Map.of())::build)
                .withMessageContaining("\"farwire." + wrong + "\"");
    }

    @Test
    void theKeyFileNeedsNoUnderscore(@TempDir Path folder) throws IOException {
        Path keys = Files.writeString(folder.resolve("keys"), "0123456789abcdef");

        assertThat(isolated(Map.of(), Map.of("FARWIRE_KEYFILE", keys.toString()))
                        .build()
                        .secrets())
                .hasSize(1);
    }

    @Test
    void aProgramStartsBesideUnrelatedNames() {
        try (Child program = start(Map.of("FARWIRE_VERSION", "0.1.0", "FARWIRE_LOOPS", "2"))) {
            assertThat(program.awaitSuccess().stdout()).isEqualTo("Settings[loops = 2]\n");
            assertThat(program.stderr()).doesNotContainIgnoringCase("version");
        }
    }

    @Test
    void aProgramDoesNotStartWithoutTheKeyThatItWasMeantToHave() {
        try (Child program = start(Map.of("FARWIRE_KEY_FIEL", "cluster.key"))) {
            assertThat(program.awaitExit()).isEqualTo(1);
            assertThat(program.stderr()).contains("FARWIRE_KEY_FIEL", "FARWIRE_KEY_FILE");
        }
    }

    private static Child start(Map<String, String> environment) {
        var builder = new ProcessBuilder(Child.javaCommand(List.of("-Dfarwire.version=0.1.0"), Program.class));
        builder.environment().putAll(environment);
        return Child.start(builder);
    }

    static final class Program {
        private Program() {}

        public static void main(String[] arguments) throws IOException {
            Node.open().close();
            IO.println(Settings.builder().build());
        }
    }
}
