package io.farwire.testkit;

import com.code_intelligence.jazzer.Jazzer;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs Jazzer on a class with a static {@code fuzzerTestOneInput}, in a JVM of its own, from a fixed seed. */
public final class Fuzz {
    /** How many times more inputs a {@link LongTest} tries. */
    public static final int LONG_FACTOR = 200;

    /** Jazzer's checks for injections and the like. A parser calls none of what they watch, and they are slow to load. */
    private static final String SANITIZERS = Stream.of("""
                    BigDecimal ClojureLangHooks Deserialization ExpressionLanguageInjection FilePathTraversal
                    LdapInjection NamingContextLookup OsCommandInjection ReflectiveCall RegexInjection RegexRoadblocks
                    ScriptEngineInjection ServerSideRequestForgery SqlInjection TemplateInjection UnsafeSanitizer
                    XPathInjection""".split("\\s+"))
            .map(name -> "com.code_intelligence.jazzer.sanitizers." + name)
            .collect(Collectors.joining(":"));

    private static final String MARK = "Reached: ";
    private static final Set<String> REACHED = new HashSet<>();

    private Fuzz() {}

    /** As {@link #run(Class, List, int, Path)}, starting from nothing. */
    public static Set<String> run(Class<?> target, int inputs, Path findings) {
        return run(target, List.of(), inputs, findings);
    }

    /**
     * Fails at the first finding, with Jazzer's report and the input in Base64.
     *
     * @param seeds inputs to try first, and to make others from
     * @return what the target said that it {@linkplain #reach reached}
     */
    public static Set<String> run(Class<?> target, List<byte[]> seeds, int inputs, Path findings) {
        List<String> command = Child.javaCommand(
                // With so little heap, an array of a length that the input chose does not go unnoticed.
                List.of(
                        "-Xmx96m",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+EnableDynamicAgentLoading",
                        "--sun-misc-unsafe-memory-access=allow"),
                Jazzer.class,
                "--target_class=" + target.getName(),
                "--instrumentation_includes=io.farwire.internal.**:io.farwire.cli.**:io.farwire.fuzz.**",
                // These parse nothing, and tracing them would take most of the time.
                "--instrumentation_excludes=io.farwire.internal.runtime.**",
                "--custom_hook_includes=io.farwire.internal.wire.**",
                // The targets shape their inputs, so there is no magic number to find by tracing comparisons.
                "--trace=cov",
                "--disabled_hooks=" + SANITIZERS,
                "--reproducer_path=" + findings,
                "-artifact_prefix=" + findings + "/",
                "-seed=1",
                "-runs=" + inputs,
                "-max_len=600",
                "-len_control=0",
                "-timeout=120",
                "-verbosity=0",
                corpusOf(seeds, findings.resolve("corpus")).toString());
        try (Child jazzer = Child.start(underAShell(withShortClassPath(command)))) {
            if (jazzer.awaitExit(Duration.ofHours(1)) != 0) {
                throw new AssertionError("Jazzer stopped on " + target.getName() + ":\n" + jazzer.output());
            }
            return jazzer.stdout()
                    .lines()
                    .filter(line -> line.startsWith(MARK))
                    .map(line -> line.substring(MARK.length()))
                    .collect(Collectors.toSet());
        }
    }

    private static Path corpusOf(List<byte[]> seeds, Path folder) {
        try {
            Files.createDirectories(folder);
            for (int i = 0; i < seeds.size(); i++) {
                Files.write(folder.resolve("seed-" + i), seeds.get(i));
            }
            return folder;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Jazzer reads every class on the path as it starts, so a target does without the test libraries. */
    private static List<String> withShortClassPath(List<String> command) {
        List<String> changed = new ArrayList<>(command);
        int at = command.indexOf("-cp") + 1;
        String needed = Stream.of(command.get(at).split(File.pathSeparator))
                .filter(entry -> !entry.endsWith(".jar") || entry.matches(".*/(jazzer|farwire|testkit)[^/]*"))
                .collect(Collectors.joining(File.pathSeparator));
        changed.set(at, needed);
        return changed;
    }

    /** For a target: notes an outcome, so that its test can tell that the inputs got past the first check. */
    public static void reach(String outcome) {
        if (REACHED.add(outcome)) {
            System.out.println(MARK + outcome);
        }
    }

    /** libFuzzer bounds its peak memory, and a process that a JVM starts directly inherits that JVM's peak. */
    private static List<String> underAShell(List<String> command) {
        return Stream.concat(Stream.of("sh", "-c", "\"$@\"; exit $?", "sh"), command.stream())
                .toList();
    }
}
