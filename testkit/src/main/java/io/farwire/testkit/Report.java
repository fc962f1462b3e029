package io.farwire.testkit;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;

/** Counts results, and prints a line for each class, and each failure, skip or slow test, as it happens. */
final class Report implements TestExecutionListener {
    private record Start(long nanos, int passed) {}

    private static final double SLOW_SECONDS = 10;

    private final PrintStream out;
    private final Map<TestIdentifier, Start> running = new ConcurrentHashMap<>();
    private int passed;
    private final List<String> failed = new ArrayList<>();
    private int skipped;

    Report(PrintStream out) {
        this.out = out;
    }

    /** The counts, and then a line for each test that failed. That gives the cause, since only the end of a log may be kept. */
    synchronized List<String> tally() {
        return Stream.concat(Stream.of(passed + " " + failed.size() + " " + skipped), failed.stream())
                .toList();
    }

    @Override
    public synchronized void executionStarted(TestIdentifier test) {
        running.put(test, new Start(System.nanoTime(), passed));
    }

    @Override
    public synchronized void executionSkipped(TestIdentifier test, String reason) {
        skipped++;
        out.println("SKIPPED " + name(test) + ": " + reason);
    }

    @Override
    public synchronized void executionFinished(TestIdentifier test, TestExecutionResult result) {
        switch (result.getStatus()) {
            case SUCCESSFUL -> passed += test.isTest() ? 1 : 0;
            case ABORTED ->
                executionSkipped(
                        test, result.getThrowable().map(Throwable::getMessage).orElse(""));
            case FAILED -> {
                failed.add(name(test) + result.getThrowable().map(Report::cause).orElse(""));
                out.println("FAILED " + name(test));
                result.getThrowable().ifPresent(failure -> failure.printStackTrace(out));
            }
        }
        Start start = Objects.requireNonNull(running.remove(test));
        double seconds = (System.nanoTime() - start.nanos()) / 1e9;
        if (test.isTest() && seconds >= SLOW_SECONDS) {
            out.println("%6.1f s     slow  %s".formatted(seconds, withoutPackage(name(test))));
        } else if (test.getSource().orElse(null) instanceof ClassSource type
                && test.getUniqueIdObject().getLastSegment().getType().matches("(nested-)?class(-template)?")) {
            String name = withoutPackage(type.getClassName());
            out.println("%6.1f s %5d ok  %s".formatted(seconds, passed - start.passed(), name));
        }
    }

    private static String withoutPackage(String name) {
        return name.replaceFirst("^([a-z]\\w*\\.)+", "");
    }

    private static String cause(Throwable failure) {
        List<String> places = Stream.of(failure.getStackTrace())
                .filter(frame -> frame.getClassName().startsWith("io.farwire."))
                .limit(3)
                .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
                .toList();
        return " (%s %.300s)".formatted(places, failure.toString().replaceAll("\\s+", " "));
    }

    private static String name(TestIdentifier test) {
        if (test.getSource().orElse(null) instanceof MethodSource method) {
            boolean plain = test.getDisplayName().startsWith(method.getMethodName());
            return method.getClassName() + "#" + method.getMethodName() + (plain ? "" : " " + test.getDisplayName());
        }
        return test.getDisplayName();
    }
}
