package io.farwire.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class ChildTest {
    @Test
    void theStreamsAndTheStatusAreKeptApart() {
        try (Child child = Child.start("sh", "-c", "echo out; printf err >&2; exit 3")) {
            assertThat(child.awaitExit()).isEqualTo(3);
            assertThat(child.stdout()).isEqualTo("out\n");
            assertThat(child.awaitLine("er")).isEqualTo("err");
        }
    }

    @Test
    void aLineThatCannotComeFailsWithTheOutput() {
        try (Child child = Child.start("sh", "-c", "echo $((6 * 7))")) {
            assertThatThrownBy(() -> child.awaitLine("ready")).hasMessageContainingAll("No line", "42");
        }
    }

    @Test
    void aWaitEndsAtItsDeadline() {
        try (Child child = Child.start("cat")) {
            assertThatThrownBy(() -> child.awaitExit(Duration.ofMillis(20))).hasMessageContaining("in vain");
        }
    }

    @Test
    void signalsStopResumeAndKill() {
        try (Child child = Child.start("cat")) {
            Path status = Path.of("/proc/" + child.pid() + "/status");
            child.signal(Child.Signal.STOP);
            Await.until("stopped", () -> Files.readString(status).contains("(stopped)"));
            child.signal(Child.Signal.CONT);
            Await.until("resumed", () -> !Files.readString(status).contains("(stopped)"));
            child.signal(Child.Signal.KILL);
            assertThat(child.awaitExit()).isEqualTo(128 + 9);
        }
    }

    @Test
    void closingEndsDescendantsToo() {
        Path status;
        try (Child child = Child.start("sh", "-c", "sleep 600 & echo pid $!; wait")) {
            status = Path.of("/proc", child.awaitLine("pid ").substring(4), "cmdline");
        }
        // A zombie's command line is empty.
        Await.until(
                "the grandchild's end",
                () -> Child.run("sh", "-c", "cat " + status + " || true").isEmpty());
    }
}
