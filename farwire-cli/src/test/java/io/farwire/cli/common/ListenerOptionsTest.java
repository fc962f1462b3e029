package io.farwire.cli.common;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Address;
import io.farwire.internal.runtime.config.Config;
import io.farwire.testkit.InProcess;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** What {@code receive} and {@code serve} decide and say as they start. No port is opened. */
class ListenerOptionsTest {
    private record Start(List<byte[]> keys, String said) {}

    private static Start start(String address, String... arguments) throws Exception {
        ListenerOptions options = CommandLine.populateCommand(new ListenerOptions(), arguments);
        Config config = (Config) options.settingsFor(Address.parse(address), Map.of());
        InProcess run = InProcess.run(() -> {
            options.announce(Address.parse(address), "farwire send PATH --to");
            return 0;
        });
        return new Start(config.secrets(), run.stderr());
    }

    @ParameterizedTest
    @ValueSource(strings = {"0.0.0.0:7000", "[::]:7000", "rdmacm://192.0.2.1:7000"})
    void beyondLoopbackAKeyIsMadeAndPrintedInThePeersCommand(String address) throws Exception {
        Start start = start(address);

        String key = new String(start.keys().getFirst(), StandardCharsets.UTF_8);
        assertThat(key).matches("\\p{XDigit}{64}");
        assertThat(start.said())
                .containsPattern("(?m)^  farwire send PATH --to (?!0.0.0.0|'\\[::])\\S+:7000'? --key " + key + "$")
                .endsWith(Service.LISTENING + address + "\n");
        assertThat(start(address).said()).doesNotContain(key);
    }

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1:7000", "[::1]:7000"})
    void loopbackNeedsNoKey(String address) throws Exception {
        assertThat(start(address)).isEqualTo(new Start(List.of(), Service.LISTENING + address + "\n"));
    }

    @Test
    void openLetsEveryoneInAndSaysSo() throws Exception {
        Start start = start("0.0.0.0:7000", "--open");

        assertThat(start.keys()).isEmpty();
        assertThat(start.said()).contains("anyone who can reach");
    }

    @Test
    void aKeyFileIsUsedAsItIsAndCannotGoWithOpen(@TempDir Path folder) throws Exception {
        String file = "--key-file=" + Files.writeString(folder.resolve("key"), "the-key-of-this-year");

        assertThat(start("0.0.0.0:7000", file).said()).isEqualTo(Service.LISTENING + "0.0.0.0:7000\n");
        assertThatThrownBy(() -> start("0.0.0.0:7000", file, "--open")).hasMessageContaining("Remove one");
    }
}
