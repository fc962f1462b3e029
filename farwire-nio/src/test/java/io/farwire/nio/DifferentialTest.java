package io.farwire.nio;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Driver;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The same random calls give the same answers from the JDK's provider and from ours. */
final class DifferentialTest {
    private static final int SEEDS = 200;

    @Test
    void overSharedMemory() throws IOException {
        compare(ProviderFixture.shm(), SEEDS);
    }

    @Test
    void onOneSharedLoop() throws IOException {
        compare(ProviderFixture.shmOnOneLoop(), SEEDS / 4);
    }

    @Test
    void overTcp() throws IOException {
        compare(ProviderFixture.tcp(), SEEDS);
    }

    @Test
    @RdmaTest
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    void overRdma() throws IOException {
        compare(ProviderFixture.rdma(), 4);
    }

    @Test
    void theScriptsReachEveryKindOfOutcome() throws IOException {
        var all = new StringBuilder();
        for (int seed = 0; seed < SEEDS / 4; seed++) {
            Script.play(ProviderFixture.jdk(), seed)
                    .forEach(line -> all.append(line).append('\n'));
        }
        assertThat(all)
                .contains(
                        "AlreadyBound",
                        "AlreadyConnected",
                        "CancelledKey",
                        "ClosedByInterrupt",
                        "ClosedChannel",
                        "IllegalBlockingMode",
                        "NoConnectionPending",
                        "NotYetConnected",
                        "SocketTimeout")
                .containsPattern("read \\d+: -1 ")
                .containsPattern("read \\d+: \\d{5} ")
                .containsPattern("select \\d+: \\[.*5.*]");
    }

    private static void compare(ProviderFixture ours, int seeds) throws IOException {
        for (int seed = 0; seed < seeds; seed++) {
            List<String> expected = Script.play(ProviderFixture.jdk(), seed);
            List<String> actual = Script.play(ours, seed);
            for (int step = 0; step < expected.size(); step++) {
                assertThat(actual.get(step))
                        .as("seed %d, after %s", seed, expected.subList(0, step))
                        .isEqualTo(expected.get(step));
            }
        }
    }
}
