package io.farwire.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Child;
import io.farwire.testkit.LongTest;
import io.farwire.testkit.Project;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shows that the simulation can fail. Each case compiles one class of the product with a bug, and plays seeds on that. */
@LongTest
class PlantedBugsTest {
    /** Only one seed in a few thousand fails a path just after an atomic has arrived. */
    private static final String SEEDS = "30000";

    @TempDir
    Path scratch;

    @Test
    void aFailedPathThatIsLeftOpenIsCaught() throws IOException {
        assertCaught(
                "Fences",
                Map.of(
                        "private final List<Path> live;",
                                "private final List<Path> live, leftOpen = new ArrayList<>();",
                        "path.link.abort();\n        path.free();", "leftOpen.add(path);",
                        "void close(List<Link> closed) {",
                                "void close(List<Link> closed) { for (Path path : leftOpen) { path.link.abort(); path.free(); }"));
    }

    @Test
    void aReplayFromTheLastAcknowledgementIsCaught() throws IOException {
        assertCaught(
                "SequencedSender",
                Map.of(
                        "position < taken && !replay.isEmpty()", "position < 0",
                        "position == taken", "position <= taken"));
    }

    @Test
    void anAtomicThatIsSentAgainIsCaught() throws IOException {
        assertCaught("SequencedSender", Map.of("position += Wire.footprint(Wire.length(replay.header()));", """
                int length = Wire.length(replay.header());
                position += Wire.footprint(length);
                if (Wire.tag(replay.header()) == io.farwire.internal.wire.Frames.FETCH_AND_ADD) {
                    backlog.add(Wire.tag(replay.header()), replay.memory(), replay.offset(), length);
                }
                """));
    }

    private void assertCaught(String className, Map<String, String> edits) throws IOException {
        String file = className + ".java";
        String source = Files.readString(
                Project.root().resolve("farwire-core/src/main/java/io/farwire/internal/delivery", file));
        for (Map.Entry<String, String> edit : edits.entrySet()) {
            assertThat(source).containsOnlyOnce(edit.getKey());
            source = source.replace(edit.getKey(), edit.getValue());
        }
        String classPath = System.getProperty("java.class.path");
        String edited = Files.writeString(scratch.resolve(file), source).toString();
        ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
        assertThat(javac.run(System.out, System.err, "-proc:none", "-d", scratch.toString(), "-cp", classPath, edited))
                .isZero();

        List<String> command = new ArrayList<>(Child.javaCommand(List.of(), Campaign.class, "0", SEEDS));
        command.set(command.indexOf(classPath), scratch + File.pathSeparator + classPath);
        try (Child campaign = Child.start(command)) {
            campaign.awaitExit(Duration.ofMinutes(10));
            assertThat(campaign.stderr()).containsPattern("Seed \\d+ failed");
            System.out.println(campaign.stderr().lines().limit(2).toList());
        }
    }
}
