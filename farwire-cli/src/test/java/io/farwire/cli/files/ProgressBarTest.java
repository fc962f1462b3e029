package io.farwire.cli.files;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class ProgressBarTest {
    private static final long NANOS = Duration.ofSeconds(2048).toNanos();

    @Test
    void theTimeLeftFollowsFromTheShareOfTheWorkThatIsDone() {
        assertThat(ProgressBar.line(1L << 31, 100, 400, NANOS))
                .isEqualTo("[######..................]  25%  2 GiB  1 MiB/s  1:42:24 left");
    }

    @Test
    void withNoTotalThereAreOnlyFigures() {
        assertThat(ProgressBar.line(1L << 31, 100, -1, NANOS)).isEqualTo("2 GiB  1 MiB/s");
    }
}
