package io.farwire.cli.run;

import static io.farwire.cli.Farwire.assertFails;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Child;
import io.farwire.testkit.Project;
import java.io.IOException;
import java.nio.channels.spi.SelectorProvider;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The distribution's own launcher, from a folder with an awkward name. */
class RunTest {
    @TempDir
    static Path scratch;

    private static Path installed;

    @BeforeAll
    static void install() throws IOException {
        Child.run(Project.root().resolve("farwire").toString(), "--version"); // Builds it, if need be.
        installed = install("it's \"un packed\" & $more");
    }

    @Test
    void theCommandTakesOverTheProcessWithItsInputSignalsAndStatus() throws IOException {
        try (Child child = shell("""
                exec "$farwire" run --peers ::1 -- bash -c 'trap "exit 42" TERM; read -r; echo "$$ got $REPLY"; read -r'
                """)) {
            child.stdin().write("input\n".getBytes(UTF_8));
            child.stdin().flush();
            assertThat(child.awaitLine("got")).isEqualTo(child.pid() + " got input");
            assertThat(ProcessHandle.of(child.pid()).orElseThrow().children()).isEmpty();

            child.signal(Child.Signal.TERM);
            assertThat(child.awaitExit()).isEqualTo(42);
        }
    }

    @Test
    void theCommandsWordsArriveByteForByteWithOrWithoutTheDashes() {
        assertThat(output("""
                export LC_ALL=C
                words=(printf '<%s>' 'a b' '' -- --help --peers '*' '@file' '${HOME}' $'caf\\303\\251')
                "$farwire" run --peers ::1 -- "${words[@]}" && "$farwire" run --peers ::1 "${words[@]}"
                """)).isEqualTo("<a b><><--><--help><--peers><*><@file><${HOME}><café>".repeat(2));
    }

    @Test
    void onlyThreeVariablesChangeAndTheUsersOptionsReachOnlyTheUsersProgram() throws IOException {
        Files.writeString(scratch.resolve("the cluster's key"), "0123456789abcdef\n");

        assertThat(output("""
                        export PATH=$JAVA_HOME/bin:$PATH JAVA_HOME=/their/java lib=theirs FARWIRE_LOOPS=many
                        export JAVA_OPTS=-XX:Bad JAVA_TOOL_OPTIONS=-XX:Bad JDK_JAVA_OPTIONS=-XX:Bad _JAVA_OPTIONS=-XX:Bad
                        "$farwire" run --peers 127.0.0.0/8,::1 --peers 192.0.2.1 --key-file "the cluster's key" -- env >after
                        env >before
                        sort before after | uniq -u | grep -vE '^(_|SHLVL|OLDPWD)='
                        """).lines())
                .satisfiesExactlyInAnyOrder(
                        line -> assertThat(line)
                                .isEqualTo("FARWIRE_PEERS=127.0.0.0/8,0:0:0:0:0:0:0:1/128,192.0.2.1/32"),
                        line -> assertThat(line)
                                .isEqualTo("FARWIRE_KEY_FILE=" + scratch.toRealPath() + "/the cluster's key"),
                        line -> assertThat(line).isEqualTo("JAVA_TOOL_OPTIONS=-XX:Bad"),
                        line -> assertThat(line).matches("JAVA_TOOL_OPTIONS=\"-javaagent:.* -XX:Bad"));
    }

    @Test
    void aJvmBelowANestedRunHasTheProviderOnceWithTheInnerPeersAndTheUsersOptions() {
        String script = """
                JAVA_TOOL_OPTIONS='-Dtheirs="a b"' "$farwire" run --peers ::1 -- "$farwire" run --peers 127.0.0.1 -- \\
                  sh -c '"$JAVA_HOME/bin/java" -cp "$classes" "$probe"; exit'
                """;
        try (Child child = shell(script)) {
            assertThat(child.awaitSuccess().stdout())
                    .isEqualTo("io.farwire.nio.FarwireSelectorProvider 127.0.0.1/32 a b\n");
            assertThat(child.stderr()).hasLineCount(1).containsOnlyOnce("-javaagent:");
        }
    }

    @Test
    void aProgramKeepsAProviderOfItsOwnAfterOneWarning() {
        String script = """
                JAVA_TOOL_OPTIONS=-Djava.nio.channels.spi.SelectorProvider=sun.nio.ch.PollSelectorProvider \\
                  "$farwire" run --peers ::1 -- "$JAVA_HOME/bin/java" -cp "$classes" "$probe"
                """;
        try (Child child = shell(script)) {
            assertThat(child.awaitSuccess().stdout()).startsWith("sun.nio.ch.PollSelectorProvider ");
            assertThat(child.stderr()).containsOnlyOnce("running on plain NIO. The program has a selector provider");
        }
    }

    @Test
    void anEmptyPropertyLeavesThePeersOfTheCommandLine() {
        String script = """
                "$farwire" run --peers ::1 -- "$JAVA_HOME/bin/java" -Dfarwire.peers= -cp "$classes" "$probe"
                """;
        try (Child child = shell(script)) {
            assertThat(child.awaitSuccess().stdout()).startsWith("io.farwire.nio.FarwireSelectorProvider ");
            assertThat(child.stderr()).doesNotContain("plain NIO");
        }
    }

    @Test
    void unrelatedNamesLeaveTheProviderOn() {
        String script = """
                export FARWIRE_VERSION=0.1.0
                "$farwire" run --peers ::1 -- "$JAVA_HOME/bin/java" -Dfarwire.version=0.1.0 -cp "$classes" "$probe"
                """;
        try (Child child = shell(script)) {
            assertThat(child.awaitSuccess().stdout()).startsWith("io.farwire.nio.FarwireSelectorProvider ");
            assertThat(child.stderr()).doesNotContain("plain NIO");
        }
    }

    @Test
    void helpAndMistakesRunNothing() {
        assertThat(output("\"$farwire\" run --help -- touch ran")).contains("Usage: farwire run", "--peers");
        assertFails(shell("\"$farwire\" run --peers everyone -- touch ran"), 2, "everyone", "farwire run --help");
        assertFails(shell("\"$farwire\" run --peers ::1 -- ./missing"), 1, "Cannot run ./missing");
        assertThat(scratch.resolve("ran")).doesNotExist();
    }

    @Test
    void aFolderThatJavaCannotLoadAnAgentFromIsRefused() throws IOException {
        install("a=b");
        assertFails(shell("./a=b/bin/farwire run --peers ::1 -- true"), 1, "'='");
    }

    @Test
    void withNoJavaForFarwireTheCommandStillRunsAfterOneWarning() throws IOException {
        Files.writeString(install("no-java").resolve("lib/jdk.sh"), "find_java() { false; }\n");
        try (Child child = shell("no-java/bin/farwire run --peers ::1 -- sh -c 'echo \"[$JAVA_TOOL_OPTIONS]\"'")) {
            assertThat(child.awaitSuccess().stdout()).isEqualTo("[]\n");
            assertThat(child.stderr()).hasLineCount(1).contains("plain NIO");
        }
    }

    private static Path install(String name) throws IOException {
        Path folder = Files.createDirectory(scratch.resolve(name));
        Path built = Project.root().resolve("farwire-cli/target/farwire/farwire");
        Child.run("cp", "-R", built + "/.", folder.toString());
        return folder;
    }

    private static String output(String script) {
        try (Child child = shell(script)) {
            return child.awaitSuccess().stdout();
        }
    }

    private static Child shell(String script) {
        var builder = new ProcessBuilder(List.of("bash", "-ec", script)).directory(scratch.toFile());
        builder.environment().remove("JAVA_TOOL_OPTIONS");
        builder.environment()
                .putAll(Map.of(
                        "farwire", installed.resolve("bin/farwire").toString(),
                        "JAVA_HOME", System.getProperty("java.home"),
                        "classes", Project.root() + "/farwire-cli/target/test-classes",
                        "probe", Probe.class.getName()));
        return Child.start(builder);
    }

    /** A program with nothing of Farwire's on its class path. */
    static final class Probe {
        private Probe() {}

        public static void main(String[] arguments) {
            String provider = SelectorProvider.provider().getClass().getName();
            IO.println(provider + " " + System.getenv("FARWIRE_PEERS") + " " + System.getProperty("theirs"));
        }
    }
}
