package io.farwire.internal.runtime.config;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.config.parse.Environment;
import io.farwire.internal.runtime.config.parse.GivenValue;
import io.farwire.internal.runtime.config.parse.Setting;
import io.farwire.internal.runtime.config.parse.SettingNames;
import io.farwire.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SettingsTest {
    @TempDir
    Path folder;

    static ConfigBuilder isolated() {
        return isolated(Map.of(), Map.of());
    }

    static ConfigBuilder isolated(Map<String, String> properties, Map<String, String> environment) {
        return new ConfigBuilder(() -> new Environment(properties, environment));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            max-message          | 64k                     | 64 KiB
            MAX_MESSAGE          | ' 64 KiB '              | 64 KiB
            maxMessage           | 64KB                    | 64 KiB
            farwire.max.message  | 1.5 g                   | 1536 MiB
            max-message          | 1,048,576               | 1 MiB
            max-message          | 1_048_576 bytes         | 1 MiB
            max-message          | "2\u00A0MiB"            | 2 MiB
            max-connections      | 8,192                   | 8192
            rdma.traffic-class   | 0x68                    | 104
            idle-timeout         | 5s                      | 5 s
            idle-timeout         | 2 Minutes               | 2 min
            idle-timeout         | 0.25 s                  | 250 ms
            idle-timeout         | pt1m30s                 | 90 s
            idle-timeout         | 0                       | 0
            spin-time            | 50µs                    | 50 us
            wait                 | SPIN                    | spin
            rdma.packing         | Off                     | false
            transports           | TCP;rdma tcp,           | rdma, tcp
            rdma.mtu             | 1024                    | 1 KiB
            rdma.networks        | 10.0.0.0/8, FD00::/8    | 10.0.0.0/8, fd00:0:0:0:0:0:0:0/8
            rdma.interfaces      | enP1s0,bond0.100        | enP1s0, bond0.100
            """)
    void valuesAreReadAsPeopleWriteThem(String name, String typed, String usual) {
        assertThat(isolated().set(name, typed).build().changes())
                .extracting(GivenValue::text)
                .containsExactly(usual);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            max-mesage     | 1k              | The nearest valid name is max-message.
            gid-index      | 3               | The nearest valid name is rdma.gid-index.
            wait-policy    | spin            | The nearest valid name is wait.
            wait           | adaptiv         | Did you mean adaptive?
            transports     | tcp, rmda       | Did you mean rdma?
            transports     | ,               | one or more of shm, rdma or tcp
            native         | ture            | Did you mean true?
            loops          | 0               | 1 to 256
            loops          | 99999999999999999999 | 1 to 256
            loops          | 2.5             | whole number
            loops          | ''              | No value
            max-requests   | 1.024           | thousands or a fraction
            max-message    | 1,024 KiB       | thousands or a fraction
            max-message    | 1.500 MiB       | thousands or a fraction
            max-message    | 1,5 MiB         | no comma
            max-message    | 64 Mbit         | such as 4096, 64k
            max-message    | -1              | 1 KiB to 1 TiB
            max-message    | 99999999999 TiB | 1 KiB to 1 TiB
            idle-timeout   | 30              | with its unit
            idle-timeout   | P9999999999D    | with its unit
            shm.ring-size  | 300k            | a power of two
            rdma.retries   | 7               | 0 to 6
            rdma.networks  | 10.0/8          | not a network
            rdma.networks  | example.org/8   | not a network
            rdma.networks  | 10.0.0.0/33     | 0 to 32
            rdma.device    | mlx5_0, mlx5_1  | a name
            """)
    void aMistakeIsRefusedByNameWithTheFix(String name, String typed, String advice) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> isolated().set(name, typed))
                .withMessageContainingAll(name, "the builder", advice);
    }

    @ParameterizedTest
    @CsvSource({"1, 1", "3, 1", "4, 2", "24, 12", "192, 16"})
    void loopsFollowTheCoresUnlessTheyAreSet(int cores, int loops) {
        assertThat(Config.defaults().get("loops")).isEqualTo("auto");
        assertThat(Config.defaults().node().loopsOn(cores)).isEqualTo(loops);
        assertThat(isolated().loops(40).build().node().loopsOn(cores)).isEqualTo(40);
    }

    @Test
    void theBuilderBeatsPropertiesWhichBeatTheEnvironmentWhichBeatsTheFile() throws IOException {
        Path file = Files.writeString(folder.resolve("f"), "loops=1\nmax-requests=1\nmax-grants=1\nrdma.slots=1");
        var environment = Map.of(
                "FARWIRE_CONFIG",
                file.toString(),
                "FARWIRE_LOOPS",
                "2",
                "FARWIRE_MAX_REQUESTS",
                "2",
                "FARWIRE_MAX_GRANTS",
                "2");
        var properties = Map.of("farwire.loops", "3", "farwire.max-requests", "3");

        assertThat(isolated(properties, environment).loops(4).build().changes())
                .extracting(value -> value.key() + "=" + value.text() + " from " + value.source())
                .containsExactly(
                        "loops=4 from the builder",
                        "max-requests=3 from the system property farwire.max-requests",
                        "max-grants=2 from the environment variable FARWIRE_MAX_GRANTS",
                        "rdma.slots=1 from line 4 of " + file);
    }

    @Test
    void theSettingsFileIsNamedInTheSameOrder() throws IOException {
        Path two = Files.writeString(folder.resolve("two"), "loops=2");
        Path three = Files.writeString(folder.resolve("three"), "loops=3");
        var builder = isolated(Map.of("farwire.config", two.toString()), Map.of("FARWIRE_CONFIG", "missing"));

        assertThat(builder.build().get(AllSettings.LOOPS)).hasValue(2);
        assertThat(builder.file(three).build().get(AllSettings.LOOPS)).hasValue(3);
    }

    @Test
    void thePublicBuilderReadsThisProcess() {
        System.setProperty("farwire.pool-idle", "255m");
        try {
            assertThat(Settings.builder().build().toString()).contains("pool-idle = 255 MiB");
        } finally {
            System.clearProperty("farwire.pool-idle");
        }
    }

    @Test
    void anUnknownNameIsAnsweredInTheSpellingOfItsSource() {
        assertThatIllegalArgumentException()
                .isThrownBy(isolated(Map.of(), Map.of("FARWIRE_RDMA_DEVISE", "x"))::build)
                .withMessageContainingAll("FARWIRE_RDMA_DEVISE", "the environment", "is FARWIRE_RDMA_DEVICE.");
        assertThatIllegalArgumentException()
                .isThrownBy(isolated(Map.of("farwire.loop", "2"), Map.of())::build)
                .withMessageContainingAll("system properties", "is farwire.loops.");
    }

    @Test
    void twoSpellingsOfOneNameMustAgree() {
        assertThatIllegalArgumentException()
                .isThrownBy(isolated(Map.of("farwire.maxGrants", "2", "farwire.max-grants", "3"), Map.of())::build)
                .withMessageContainingAll("farwire.maxGrants", "farwire.max-grants", "Remove one");
    }

    @Test
    void namesThatBelongToOthersAreLeftAlone() {
        var properties = Map.of("farwire.log", "1", "farwire.peers", "x", "farwire.verbs.library", "x", "other", "x");
        var environment = Map.of(
                "FARWIRE_HOME", "/opt/farwire",
                "FARWIRE_LOG", "1",
                "FARWIRE_PEERS", "10.0.0.0/8",
                "FARWIRE_LOOPS", "",
                "FARWIRE_SERVICE_HOST", "192.0.2.9",
                "FARWIRE_DB_SERVICE_PORT_MAIN", "7000",
                "FARWIRE_RDMA_PORT", "tcp://192.0.2.9:7000",
                "FARWIRE_PORT_7000_TCP_ADDR", "192.0.2.9");

        assertThat(isolated(properties, environment).build().changes()).isEmpty();
    }

    @Test
    void typedValuesAreCheckedAndApplied() {
        Config config = isolated()
                .waitPolicy(WaitPolicy.SLEEP)
                .transports(Transport.TCP, Transport.SHM)
                .build();

        assertThat(config).hasToString("Settings[wait = sleep; transports = shm, tcp]");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> isolated().loops(257))
                .withMessageContaining("1 to 256");
    }

    @Test
    void settingsThatLeaveNoTransportAreRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(isolated().set("native", "no").transports(Transport.RDMA)::build)
                .withMessageContainingAll("native", "transports");
    }

    @Test
    void everySettingIsFoundByItsNameAndReadsBackItsDefault() {
        assertThat(AllSettings.all()).allSatisfy(key -> {
            assertThat(SettingNames.find(key.name())).containsSame(key);
            assertThat(isolated().set(key.name(), defaultText(key)).build().changes())
                    .isEmpty();
        });
    }

    @Test
    void theManualListsEverySetting() throws IOException {
        String table = AllSettings.all().stream()
                .map(key -> "| `%s` | %s | %s | %s |\n"
                        .formatted(key, defaultText(key), key.form().allowed(), key.description()))
                .collect(joining());

        assertThat(Files.readString(Project.root().resolve("docs/settings.md")))
                .withFailMessage("The rows of the table in docs/settings.md should be:%n%s", table)
                .contains("|---|\n" + table + "\n");
    }

    private static <T> String defaultText(Setting<T> key) {
        return key.form().write(key.defaultValue());
    }
}
