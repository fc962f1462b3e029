package io.farwire.cli.files;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Fuzz;
import io.farwire.testkit.LongTest;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RecordFuzzTest {
    private static final int INPUTS = 10_000;

    @TempDir
    Path findings;

    @Test
    void badRecordsAreRefusedBeforeTheyCanDoHarm() {
        assertThat(Fuzz.run(RecordTarget.class, INPUTS, findings)).contains("finished", "damaged", "refused");
    }

    @Test
    @LongTest
    void soAreManyMore() {
        assertThat(Fuzz.run(RecordTarget.class, Fuzz.LONG_FACTOR * INPUTS, findings))
                .contains("finished", "damaged", "refused");
    }
}
