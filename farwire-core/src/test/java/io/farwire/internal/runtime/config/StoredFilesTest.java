package io.farwire.internal.runtime.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.config.parse.Environment;
import io.farwire.internal.runtime.config.parse.Setting;
import io.farwire.internal.runtime.config.parse.SettingNames;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Files as users of a release may have stored them. Add to them, but never change or remove a line. */
class StoredFilesTest {
    private static final String EVERY_SETTING = """
            loops = 2
            wait = sleep
            spin-time = 50 us
            transports = rdma, tcp
            connect-timeout = 5 s
            upgrade-timeout = 500 ms
            idle-timeout = 2 min
            close-timeout = 30 s
            revoke-timeout = 1 s
            max-message = 1 GiB
            max-connections = 20000
            max-handshakes = 64
            max-requests = 128
            max-operations = 256
            max-grants = 32
            max-retained = 16 MiB
            receive-window = 4 MiB
            send-queue = 2 MiB
            large-message = 128 KiB
            rdma.slot-arena = 8 MiB
            rdma.slots = 512
            pool-idle = 1 GiB
            shm.ring-size = 8 MiB
            rdma.device = mlx5_0
            rdma.port = 2
            rdma.gid-index = 3
            rdma.networks = 10.1.0.0/16, 10.2.0.0/16
            rdma.interfaces = eth2, eth3
            rdma.mtu = 1 KiB
            rdma.buffer-size = 16 KiB
            rdma.credits = 99
            rdma.send-queue-depth = 300
            rdma.read-depth = 4
            rdma.gather-length = 2
            rdma.inline-size = 96 B
            rdma.traffic-class = 106
            rdma.service-level = 3
            rdma.hop-limit = 8
            rdma.retries = 5
            rdma.packing = false
            rdma.shared-domain = true
            rdma.on-demand-paging = true
            rdma.max-locked = 4 GiB
            rdma.max-locked-per-connection = 64 MiB
            rdma.max-transfer = 2 MiB
            rdma.ack-timeout = 1 s
            native = false
            """;

    @Test
    void everyReleasedSettingAndItsKeyFileAreStillRead(@TempDir Path folder) throws IOException {
        Files.writeString(
                folder.resolve("cluster.key"),
                "# Newest first\n00112233445566778899aabbccddeeff\nAAECAwQFBgcICQoLDA0ODw==\n");
        Path file = Files.writeString(folder.resolve("farwire.properties"), EVERY_SETTING + "key-file = cluster.key\n");

        Config config = new ConfigBuilder(() -> new Environment(Map.of(), Map.of()))
                .file(file)
                .build();

        for (String line : EVERY_SETTING.lines().toList()) {
            assertThat(lineOf(
                            SettingNames.find(line.substring(0, line.indexOf(' ')))
                                    .orElseThrow(),
                            config))
                    .isEqualTo(line);
        }
        assertThat(config.secrets())
                .map(key -> new String(key, UTF_8))
                .containsExactly("00112233445566778899aabbccddeeff", "AAECAwQFBgcICQoLDA0ODw==");
    }

    @Test
    void releasedLinesWithTwoMeaningsKeepTheirValuesOnceQuotedOrMarked(@TempDir Path folder) throws IOException {
        Files.writeString(folder.resolve("cluster.key"), "# literal\n\"our key is #1 in town\"\n");
        Path file = Files.writeString(
                folder.resolve("farwire.properties"), "rdma.interfaces = \"eth2 ; eth3\"\nkey-file = cluster.key\n");

        Config config = SettingsTest.isolated().file(file).build();

        assertThat(config.get(AllSettings.RDMA_INTERFACES)).containsExactly("eth2", "eth3");
        assertThat(config.secrets()).map(key -> new String(key, UTF_8)).containsExactly("\"our key is #1 in town\"");
    }

    private static <T> String lineOf(Setting<T> key, Config config) {
        return key.name() + " = " + key.form().write(config.get(key));
    }
}
