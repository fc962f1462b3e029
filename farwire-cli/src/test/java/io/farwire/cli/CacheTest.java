package io.farwire.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.farwire.testkit.Child;
import io.farwire.testkit.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The ahead-of-time cache of a command that was unpacked from the tarball. Each test has a copy of its own. */
class CacheTest {
    private static final String FLAG = "-XX:AOTCache=";

    @TempDir
    static Path original;

    private Path folder;

    @BeforeAll
    static void makeCache() {
        output(original, "tar -xzf \"$archive\"; chmod -R go-w farwire; farwire/bin/farwire-make-cache");
    }

    /** Beside the command lies a JDK that passes for this one, but whose {@code java} prints its arguments. */
    @BeforeEach
    void copyCommand(@TempDir Path scratch) throws IOException {
        folder = Files.createDirectory(scratch.resolve("a folder"));
        output(folder, """
                chmod 755 . ..; cp -a "$original/farwire" .
                mkdir -p jdk/bin; cp "$JAVA_HOME/release" jdk
                printf '#!/bin/sh\\necho "$@"\\n' >jdk/bin/java; chmod +x jdk/bin/java
                """);
    }

    @Test
    void aCopyOfTheCommandRunsOnItsCache() throws IOException {
        try (Child server = start(folder, "exec farwire/bin/farwire serve 127.0.0.1:0")) {
            Farwire.address(server);

            assertThat(Files.readString(Path.of("/proc/" + server.pid() + "/maps")))
                    .containsPattern("/lib/cache/.*\\.aot");
        }
    }

    @Test
    void aReadOnlyCopyStillUsesIt() {
        assertThat(javaArgumentsAfter("chmod -R a-w farwire")).contains(FLAG);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "echo 'JAVA_RUNTIME_VERSION=\"25.0.99\"' >>jdk/release",
                "touch -d yesterday farwire/lib/farwire-core-*.jar",
                "cd farwire/lib; jar=$(echo *core*.jar); touch -r $jar t; echo >>$jar; touch -r t $jar; cd ../..",
                "export JAVA_OPTS=-Xshare:off",
                "export JAVA_TOOL_OPTIONS=-Xshare:off"
            })
    void aCacheThatMayNotFitIsPassedOver(String change) {
        assertThat(javaArgumentsAfter(change)).doesNotContain(FLAG);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "chmod o+w farwire/lib/cache/*",
                "chmod o+wt farwire/lib/cache/*",
                "chmod g+w farwire/lib/cache",
                "chmod o+w ..",
                "mv farwire/lib/cache elsewhere; ln -s ../../elsewhere farwire/lib/cache"
            })
    void aCacheThatOthersMayChangeIsPassedOver(String change) {
        assertThat(javaArgumentsAfter(change)).doesNotContain(FLAG);
    }

    @ParameterizedTest
    @ValueSource(strings = {"farwire/lib/cache/*", "farwire"})
    void aCacheThatAnotherUserOwnsIsPassedOver(String path) {
        assumeTrue("root".equals(System.getProperty("user.name")), "Only root can give a file away.");

        assertThat(javaArgumentsAfter("chown 12345 " + path)).doesNotContain(FLAG);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "truncate -s 1M $cache",
                "echo text >$cache",
                "rm $cache; mkfifo $cache",
                "dd if=/dev/zero of=$cache bs=1M seek=2 count=8 conv=notrunc"
            })
    void aDamagedCacheChangesNothingThatTheUserSees(String damage) {
        output(folder, "cache=$(echo farwire/lib/cache/*); chmod u+w $cache; " + damage);

        assertThat(output(folder, "farwire/bin/farwire --version 2>&1")).matches("farwire \\S+\n");
    }

    @Test
    void noCacheIsMadeWhereItWouldNotBeUsed() {
        Child maker = start(folder, "chmod o+w farwire; farwire/bin/farwire-make-cache");

        Farwire.assertFails(maker, 1, "Another user can write to " + folder.resolve("farwire") + ",", "chmod go-w");
    }

    private String javaArgumentsAfter(String change) {
        String printed = output(folder, change + "; JAVA_HOME=$PWD/jdk farwire/bin/farwire --version 2>&1");
        assertThat(printed).hasLineCount(1).endsWith("io.farwire.cli.Main --version\n");
        return printed;
    }

    private static String output(Path folder, String script) {
        try (Child child = start(folder, script)) {
            return child.awaitSuccess().stdout();
        }
    }

    private static Child start(Path folder, String script) {
        var builder = new ProcessBuilder("bash", "-ec", script).directory(folder.toFile());
        builder.environment().keySet().removeIf(name -> name.matches(".*JAVA.*_(OPTS|OPTIONS)"));
        builder.environment()
                .putAll(Map.of(
                        "JAVA_HOME", System.getProperty("java.home"),
                        "archive", Project.root() + "/farwire-cli/target/farwire.tar.gz",
                        "original", original.toString()));
        return Child.start(builder);
    }
}
