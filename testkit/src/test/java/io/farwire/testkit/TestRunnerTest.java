package io.farwire.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class TestRunnerTest {
    @TempDir
    Path folder;

    @Test
    void passesFailuresAndBothKindsOfSkipAreCounted() {
        try (Child runner = run(Mixed.class, "")) {
            assertThat(runner.awaitSuccess().stdout()).contains("FAILED " + Mixed.class.getName() + "#fails");
            assertThat(folder.resolve("tally"))
                    .content()
                    .hasLineCount(2)
                    .startsWith("1 1 2\n" + Mixed.class.getName() + "#fails ([TestRunnerTest.java:")
                    .endsWith("AssertionFailedError: the first line the second)\n");
        }
    }

    @Test
    void aPatternPicksOneMethod() {
        try (Child runner = run(Mixed.class, "Mix*#pass")) {
            runner.awaitSuccess();
            assertThat(folder.resolve("tally")).hasContent("1 0 0");
        }
    }

    @Test
    void aTestThatIgnoresItsTimeoutEndsTheJvmWithAThreadDump() {
        try (Child runner = run(Hanging.class, "")) {
            assertThat(runner.awaitExit()).isEqualTo(1);
            assertThat(runner.output()).contains("HUNG", "acquireUninterruptibly");
            assertThat(folder.resolve("tally")).doesNotExist();
        }
    }

    private Child run(Class<?> tests, String pattern) {
        String[] arguments = {"run", "fixture", pattern, folder.resolve("tally").toString(), tests.getName()};
        return Child.start(Child.javaCommand(List.of("-Dtestkit.graceSeconds=2"), TestRunner.class, arguments));
    }

    @Tag("fixture")
    static class Mixed {
        @Test
        void passes() {}

        @Test
        void fails() {
            fail("the first line\nthe second");
        }

        @Test
        void aborts() {
            abort();
        }

        @Test
        @Disabled("to be counted")
        void isDisabled() {}
    }

    @Tag("fixture")
    static class Hanging {
        @Test
        @Timeout(1)
        void hangs() {
            new Semaphore(0).acquireUninterruptibly();
        }
    }
}
