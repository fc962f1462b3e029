package io.farwire.testkit;

import static java.util.stream.Collectors.joining;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClasspathRoots;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.FilterResult;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.LauncherDiscoveryRequest;
import org.junit.platform.launcher.PostDiscoveryFilter;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.TestPlan;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * How {@code ./test} drives JUnit. Listing is a step of its own, so that an emulated guest scans no class path, and
 * starts no JVM for a module with nothing to run.
 *
 * <pre>
 * list PATTERN FOLDER [TAGS FILE]...  writes to each FILE the classes in FOLDER that hold such tests
 * run  TAGS PATTERN TALLY CLASS...    runs them, and writes "PASSED FAILED SKIPPED" and the failed tests to the file TALLY
 * </pre>
 *
 * <p>TAGS is a JUnit tag expression. PATTERN is any part of {@code package.Class#method}, with {@code *} as a wildcard.
 */
final class TestRunner {
    private TestRunner() {}

    static void main(String[] arguments) throws IOException {
        switch (arguments[0]) {
            case "list" -> {
                var folder = selectClasspathRoots(Set.of(Path.of(arguments[2])));
                Launcher launcher = launcher();
                for (int i = 3; i < arguments.length; i += 2) {
                    TestPlan plan = launcher.discover(request(arguments[i], arguments[1], folder));
                    Files.write(Path.of(arguments[i + 1]), classesOf(plan));
                }
            }
            case "run" -> {
                var classes = Stream.of(arguments).skip(4).map(DiscoverySelectors::selectClass);
                var report = new Report(System.out);
                launcher().execute(request(arguments[1], arguments[2], classes.toList()), report);
                Files.write(Path.of(arguments[3]), report.tally());
            }
            default -> throw new IllegalArgumentException("Neither list nor run: " + arguments[0]);
        }
        // A thread that a failed test left behind must not keep this JVM alive.
        System.exit(0);
    }

    /** JUnit starts up Flight Recorder, which takes a lab guest many seconds, unless it sees this property. */
    private static Launcher launcher() {
        String nativeImage = "org.graalvm.nativeimage.imagecode";
        System.setProperty(nativeImage, "runtime");
        try {
            return LauncherFactory.openSession().getLauncher();
        } finally {
            System.clearProperty(nativeImage);
        }
    }

    private static List<String> classesOf(TestPlan plan) {
        return plan.getRoots().stream()
                .flatMap(engine -> plan.getChildren(engine).stream())
                .map(test -> ((ClassSource) test.getSource().orElseThrow()).getClassName())
                .distinct()
                .sorted()
                .toList();
    }

    private static LauncherDiscoveryRequest request(String tags, String glob, List<? extends DiscoverySelector> what) {
        Pattern pattern =
                Pattern.compile(Stream.of(glob.split("\\*")).map(Pattern::quote).collect(joining(".*")));
        PostDiscoveryFilter byName =
                test -> FilterResult.includedIf(pattern.matcher(name(test)).find());
        return LauncherDiscoveryRequestBuilder.request()
                .selectors(what)
                .filters(TagFilter.includeTags(tags), byName)
                // Otherwise a private or static @Test method is only a line in the log.
                .configurationParameter("junit.platform.discovery.issue.severity.critical", "WARNING")
                .build();
    }

    private static String name(TestDescriptor test) {
        return switch (test.getSource().orElse(null)) {
            case MethodSource method -> method.getClassName() + "#" + method.getMethodName();
            case ClassSource type -> type.getClassName();
            case null, default -> test.getUniqueId().toString();
        };
    }
}
