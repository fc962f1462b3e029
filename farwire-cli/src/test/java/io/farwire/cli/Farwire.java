package io.farwire.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.cli.common.Service;
import io.farwire.testkit.Child;
import io.farwire.testkit.InProcess;
import io.farwire.testkit.Project;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Starts the command for a test, and reads what it prints. */
public final class Farwire {
    private static final List<String> QUICK_START =
            List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData");

    private Farwire() {}

    /** Starts it from the classes under test. */
    public static Child start(Object... arguments) {
        return Child.start(command(arguments));
    }

    public static List<String> command(Object... arguments) {
        return Child.javaCommand(QUICK_START, Main.class, words(arguments).toArray(String[]::new));
    }

    /** Runs it to its end in this JVM, which suits an emulated guest. */
    public static InProcess runHere(Object... arguments) throws Exception {
        return InProcess.run(() -> Main.commandLine().execute(words(arguments).toArray(String[]::new)));
    }

    /** Starts it at the end of a shell script, as in {@code "ulimit -f 8; exec \"$@\""}. */
    public static Child inShell(String script, Object... arguments) {
        var command = new ArrayList<>(List.of("bash", "-c", script, "bash"));
        command.addAll(command(arguments));
        return Child.start(command);
    }

    /** Starts {@code ./farwire} itself, under a wrapper such as {@code prlimit} if there is one. */
    public static Child launch(List<String> wrapper, Object... arguments) {
        var command = new ArrayList<>(wrapper);
        command.add(Project.root().resolve("farwire").toString());
        command.addAll(words(arguments));
        var builder = new ProcessBuilder(command);
        builder.environment().putIfAbsent("JAVA_OPTS", String.join(" ", QUICK_START));
        return Child.start(builder);
    }

    /** A wrapper that sets the locked-memory limit, and for root drops the capability that would lift it. */
    public static List<String> lockingAtMost(int bytes) {
        var wrapper = new ArrayList<>(List.of("prlimit", "--memlock=" + bytes));
        if ("root".equals(System.getProperty("user.name"))) {
            wrapper.addAll(List.of("setpriv", "--bounding-set=-ipc_lock", "--inh-caps=-ipc_lock"));
        }
        return wrapper;
    }

    /** The address that a server says it listens on. */
    public static String address(Child server) {
        String line = server.awaitLine(Service.LISTENING);
        assertThat(line).startsWith("listening on ").doesNotEndWith(":0");
        assertThat(server.stderr()).contains(line);
        return line.substring(Service.LISTENING.length());
    }

    /** The one-time key that a server has printed. */
    public static String key(Child server) {
        return server.awaitLine("  farwire ").replaceFirst(".* --key ", "");
    }

    /** The first field of this name in the one JSON object that a successful command has printed. */
    public static String field(Child command, String name) {
        String json = command.awaitSuccess().stdout();
        assertThat(json).matches("\\{.*}\n");
        Matcher value = Pattern.compile("\"" + name + "\":\"?([^\",}]*)").matcher(json);
        assertThat(value.find()).as("%s in %s", name, json).isTrue();
        return value.group(1);
    }

    public static long number(Child command, String name) {
        return Long.parseLong(field(command, name));
    }

    /** Asserts the exit status, and that standard error explains it with no trace of Java. Closes the child. */
    public static void assertFails(Child command, int status, String... explanation) {
        try (command) {
            assertThat(command.awaitExit()).as("%s", command).isEqualTo(status);
            assertThat(command.stderr()).contains(explanation).doesNotContain("Exception", "\tat ");
        }
    }

    private static List<String> words(Object... arguments) {
        return Stream.of(arguments).map(Object::toString).toList();
    }
}
