package io.farwire.stress;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Child;
import io.farwire.testkit.LongTest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openjdk.jcstress.Main;
import org.openjdk.jcstress.infra.runners.TestList;

class StressTest {
    @TempDir
    Path folder;

    /**
     * A race looks at the time only after all its strides. Where a sample waits for a third thread to get a core, the
     * usual forty would take as long as the machine's scheduler likes.
     */
    @Test
    void noRaceHasAForbiddenOutcome() {
        run("-time 1000 -iters 1 -f 1 -sc false -af NONE -strideCount 1");
    }

    /** With each actor interpreted and under each compiler. */
    @Test
    @LongTest
    void norUnderAnyCompiler() {
        run("-m quick -strideCount 4");
    }

    private void run(String options) {
        List<String> command = Child.javaCommand(List.of(), Main.class, options.split(" "));
        command.addAll(List.of("-jvmArgs", "-XX:+UseSerialGC", "-v"));
        try (Child jcstress = Child.start(new ProcessBuilder(command).directory(folder.toFile()))) {
            assertThat(jcstress.awaitExit(Duration.ofHours(1)))
                    .as("%s", jcstress)
                    .isZero();
            // With one core it would run nothing, and succeed.
            assertThat(TestList.tests())
                    .isNotEmpty()
                    .allSatisfy(race -> assertThat(jcstress.stdout()).contains("[OK] " + race));
        }
    }
}
