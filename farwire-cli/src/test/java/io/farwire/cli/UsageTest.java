package io.farwire.cli;

import static io.farwire.cli.Farwire.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Child;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UsageTest {
    @Test
    void helpGoesToStandardOutput() {
        try (Child farwire = Farwire.start("send", "--help")) {
            assertThat(farwire.awaitSuccess().stdout()).contains("Usage: farwire send", "--key-file");
        }
    }

    @Test
    void noCommandIsWrongUsage() {
        assertFails(Farwire.start(), 2, "Usage: farwire");
    }

    @Test
    void aBadSettingIsAFailureThatNamesIt() {
        assertFails(Farwire.inShell("FARWIRE_LOOPS=many exec \"$@\"", "serve", "127.0.0.1:0"), 1, "FARWIRE_LOOPS");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            2 | --no-such-option                                 | --no-such-option
            2 | sned                                             | sned
            2 | send --to 127.0.0.1:1                            | PATH
            2 | send . --to 127.0.0.1                            | port
            2 | receive 127.0.0.1:0                              | --into
            2 | serve 127.0.0.1:0 --wait often                   | often
            2 | bench speed --to 127.0.0.1:1                     | latency
            2 | bench rate --to 127.0.0.1:1 --size big           | 64k
            2 | bench rate --to 127.0.0.1:1 --size -1            | --size
            2 | bench read --to 127.0.0.1:1 --size 0             | from 1 B
            2 | bench atomic --to 127.0.0.1:1 --size 4           | 8 bytes
            2 | bench rate --to 127.0.0.1:1 --count 0            | --count
            2 | run -- true                                      | --peers
            2 | run --peers 127.0.0.0/8 --                       | COMMAND
            2 | run --peers 10.1/16 -- true                      | 192.0.2.0/24
            2 | run --peers 127.0.0.0/33 -- true                 | 0 to 32
            2 | run --peers 127.0.0.0/8, -- true                 | not a network
            2 | run --peers 127.0.0.0/8 --keyfile k -- true      | --keyfile
            1 | run --peers ::1 --key-file /no/such/key -- true  | /no/such/key
            1 | run --peers ::1 -- true                          | bin/farwire
            1 | send /no/such/file --to 127.0.0.1:1              | No such file
            1 | send @/no/such/file --to 127.0.0.1:1             | @/no/such/file
            1 | serve 127.0.0.1:0 --key-file /no/such/key        | /no/such/key
            """)
    void aMistakeIsExplainedBeforeAnythingIsSent(int status, String arguments, String explanation) {
        var captured = new ByteArrayOutputStream();
        PrintStream original = System.err;
        System.setErr(new PrintStream(captured, true, StandardCharsets.UTF_8));
        try {
            String[] words = arguments.split(" ", -1);
            assertThat(Main.commandLine(words).execute(words)).isEqualTo(status);
        } finally {
            System.setErr(original);
        }

        assertThat(captured.toString(StandardCharsets.UTF_8))
                .contains(explanation)
                .doesNotContain("Exception");
    }
}
