package io.farwire.cli.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.cli.Farwire;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Child.Signal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class DemoTest {
    @Test
    void itNeedsNoSetUp() {
        try (Child demo = Farwire.start("demo", "--json")) {
            assertThat(Farwire.field(demo, "transport")).isEqualTo("shm");
            for (String figure : new String[] {"p50_ns", "p99_ns", "messages_per_s", "bytes", "bytes_per_s"}) {
                assertThat(Farwire.number(demo, figure)).as(figure).isPositive();
            }
            assertThat(demo.stderr()).isEmpty();
        }
    }

    @Test
    void itsSecondProcessEndsEvenIfItIsKilled() {
        try (Child demo = Farwire.start("demo")) {
            demo.awaitLine("Using shm");
            ProcessHandle server = ProcessHandle.of(demo.pid())
                    .flatMap(process -> process.children().findFirst())
                    .orElseThrow();
            demo.signal(Signal.KILL);
            Await.until("the second process to end", () -> hasEnded(server));
        }
    }

    /** In a container whose first process reaps nothing, an orphan that has ended stays as a zombie. */
    private static boolean hasEnded(ProcessHandle process) {
        try {
            return Files.readString(Path.of("/proc/" + process.pid() + "/stat")).contains(") Z ");
        } catch (IOException gone) {
            return !process.isAlive();
        }
    }
}
