package io.farwire.integration;

import static io.farwire.testkit.Driver.RXE;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.LongTest;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@LongTest
class SparkTest {
    @TempDir
    Path scratch;

    @Test
    void aGigabyteIsSortedAndAnotherJoinedOverSharedMemoryWithTheResultsOfTcp() throws IOException {
        long bytes = 1L << 30;
        Job plain = run(Launcher.plain(), bytes);
        Job upgraded = run(Launcher.sharedMemory(), bytes);

        assertThat(upgraded.sort().digest()).isEqualTo(plain.sort().digest());
        assertThat(upgraded.join().digest()).isEqualTo(plain.join().digest());
        assertShuffledOver("shm", bytes, upgraded);
    }

    @Test
    @RdmaTest
    @OnlyOn(value = RXE, guest = true)
    void aSortAndAJoinCrossRdma() throws IOException {
        long bytes = 8 << 20;
        assertShuffledOver("rdma", bytes, run(Launcher.rdma(), bytes));
    }

    private record Job(Spark.Stage sort, Spark.Stage join, Traffic driver, List<Traffic> executors) {}

    private Job run(Launcher launcher, long bytes) throws IOException {
        try (Spark spark = Spark.start(launcher.quick(), scratch, bytes)) {
            Spark.Round round = spark.shuffle();
            spark.stop();
            return new Job(round.sort(), round.join(), spark.driver(), spark.executors());
        }
    }

    private static void assertShuffledOver(String transport, long bytes, Job job) {
        for (Spark.Stage stage : List.of(job.sort(), job.join())) {
            assertThat(stage.written()).isGreaterThan(bytes);
            assertThat(stage.fetched()).as("about half changes executor").isGreaterThan(bytes / 5);
        }
        // Each executor fetches its configuration over Netty's epoll, before it can know spark.io.mode.default.
        assertThat(job.driver().transports())
                .as(job.driver().log())
                .contains(transport)
                .filteredOn(other -> !other.equals(transport))
                .containsExactly("tcp", "tcp");
        assertThat(job.executors())
                .hasSize(2)
                .allSatisfy(executor ->
                        assertThat(executor.transports()).as(executor.log()).containsOnly(transport));

        long fetched = job.sort().fetched() + job.join().fetched();
        assertThat(job.executors().stream()
                        .mapToLong(executor -> executor.sentOver(transport))
                        .sum())
                .as("%s", job)
                .isGreaterThan(fetched);
        assertThat(job.executors().stream()
                        .mapToLong(executor -> executor.receivedOver(transport))
                        .sum())
                .as("%s", job)
                .isGreaterThan(fetched);
    }
}
