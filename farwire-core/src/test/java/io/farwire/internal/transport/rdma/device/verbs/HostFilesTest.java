package io.farwire.internal.transport.rdma.device.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

final class HostFilesTest {
    @TempDir
    Path root;

    private void write(String file, String text) throws IOException {
        new FakeSysfs(root).with(file, text);
    }

    @ParameterizedTest
    @CsvSource({
        "8388608,   0000000000000000, 0 0 4294967295, 8388608",
        "0,         00000000a80425fb, 0 0 4294967295, 0",
        "unlimited, 0000000000000000, 0 0 4294967295, 9223372036854775807",
        "65536,     0000000000004000, 0 0 4294967295, 9223372036854775807",
        "65536,     000001ffffffffff, 0 1000 1,       65536"
    })
    void theLimitAppliesUnlessTheProcessReallyHasTheCapability(String soft, String bits, String users, long limit)
            throws IOException {
        write(
                "proc/self/limits",
                "Max open files  1024  4096  files\nMax locked memory  " + soft + "  unlimited  bytes");
        write("proc/self/status", "CapPrm:\t000001ffffffffff\nCapEff:\t" + bits);
        write("proc/self/uid_map", users);

        assertThat(new HostFiles(root).lockedMemoryLimit()).isEqualTo(limit);
    }

    @Test
    void countersComeFromBothFoldersAndOddOnesAreLeftOut() throws IOException {
        String port = "sys/class/infiniband/mlx5_0/ports/1/";
        write(port + "counters/port_xmit_wait", "12");
        write(port + "counters/symbol_error", "N/A (no PMA)");
        write(port + "hw_counters/out_of_buffer", "3");
        write(port + "hw_counters/lifespan", "10");

        assertThat(new HostFiles(root).counters("mlx5_0", 1))
                .isEqualTo(Map.of("port_xmit_wait", 12L, "out_of_buffer", 3L));
        assertThat(new HostFiles(root).counters("mlx5_0", 2)).isEmpty();
    }

    @Test
    void eachPortOfACardFindsItsOwnInterface() throws IOException {
        write("sys/class/infiniband/mlx4_0/device/net/ib0/dev_port", "0");
        write("sys/class/infiniband/mlx4_0/device/net/ib1/dev_port", "1");

        assertThat(new HostFiles(root).interfaceOf("mlx4_0", 2)).isEqualTo("ib1");
        assertThat(new HostFiles(root).interfaceOf("mlx4_1", 1)).isEmpty();
    }
}
