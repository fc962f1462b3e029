package io.farwire.examples.netty;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Child;
import io.farwire.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NettyExamplesTest {
    /** Only one transport is allowed, so a program that succeeds has used it. */
    private static String run(Class<?> example, String transport) {
        List<String> flags = List.of(
                "-Dfarwire.transports=" + transport,
                "-XX:TieredStopAtLevel=1",
                "--add-opens=java.base/java.nio=ALL-UNNAMED");
        try (Child child = Child.start(Child.javaCommand(flags, example))) {
            return child.awaitSuccess().stdout();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void nettyEchoes(String transport) {
        assertThat(run(NettyEcho.class, transport)).isEqualTo("hello over " + transport + "\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void grpcAnswers(String transport) {
        assertThat(run(GrpcEcho.class, transport)).isEqualTo("hello\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"shm", "tcp"})
    void flightReturnsTheBatchesThatWerePut(String transport) {
        assertThat(run(FlightStore.class, transport)).isEqualTo("800000 of 800000 rows came back unchanged\n");
    }

    @Test
    void everyChangedLineInTheManualIsInItsExample() throws IOException {
        String manual = Files.readString(Project.root().resolve("docs/netty.md"));
        var sections = Pattern.compile("(?s)\\(\\.\\./(examples/\\S+\\.java)\\).*?```diff\n(.*?)```")
                .matcher(manual)
                .results()
                .toList();
        assertThat(sections).hasSize(3);
        for (var section : sections) {
            Path example = Project.root().resolve(section.group(1));
            List<String> added = section.group(2)
                    .lines()
                    .filter(line -> line.startsWith("+"))
                    .map(line -> line.substring(1).strip())
                    .toList();
            assertThat(Files.readString(example)).contains(added);
        }
    }
}
