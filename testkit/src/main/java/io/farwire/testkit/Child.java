package io.farwire.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * A process that a test started, with its output captured. Every wait has a deadline, and a failed one shows the
 * output. Closing kills the process and its descendants.
 */
public final class Child implements AutoCloseable {
    /** The signals that tests send. */
    public enum Signal {
        STOP,
        CONT,
        INT,
        TERM,
        KILL
    }

    /** What makes a JVM start sooner in an emulated guest. {@code ./test} knows more. */
    private static final String GUEST_FLAGS =
            System.getProperty("testkit.guestFlags", "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData");

    private final String command;
    private final Process process;
    private final Capture stdout;
    private final Capture stderr;

    private Child(String command, Process process) {
        this.command = command;
        this.process = process;
        this.stdout = new Capture(process.getInputStream());
        this.stderr = new Capture(process.getErrorStream());
    }

    /** Starts a program. */
    public static Child start(String... command) {
        return start(List.of(command));
    }

    /** Starts a program. */
    public static Child start(List<String> command) {
        return start(new ProcessBuilder(command));
    }

    /** Starts a program with a folder or an environment of the caller's choice. */
    public static Child start(ProcessBuilder builder) {
        try {
            List<String> shown = builder.command().stream()
                    .map(word -> word.length() > 200 ? "..." : word)
                    .toList();
            return new Child(String.join(" ", shown), builder.start());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts a JVM on this test's class path. */
    public static Child java(Class<?> main, String... arguments) {
        return start(javaCommand(List.of(), main, arguments));
    }

    /** The command that {@link #java} runs, with more JVM flags, for a caller that wraps it in another program. */
    public static List<String> javaCommand(List<String> jvmFlags, Class<?> main, String... arguments) {
        var command = new ArrayList<String>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(List.of("-ea", "--enable-native-access=ALL-UNNAMED"));
        if (Lab.inGuest()) {
            command.addAll(List.of(GUEST_FLAGS.split(" ")));
        }
        command.addAll(jvmFlags);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(List.of(arguments));
        return command;
    }

    /** Runs a program to its end and returns its standard output. Any exit status but 0 fails the test. */
    public static String run(String... command) {
        try (Child child = start(command)) {
            return child.awaitSuccess().stdout();
        }
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    /** The process's standard input. */
    public OutputStream stdin() {
        return process.getOutputStream();
    }

    /** Standard output so far. */
    public String stdout() {
        return stdout.text.toString();
    }

    /** Standard error so far. */
    public String stderr() {
        return stderr.text.toString();
    }

    /** Standard output so far, followed by standard error. */
    public String output() {
        return stdout() + stderr();
    }

    /** Returns the first whole line of either stream that contains {@code text}. Fails at once if none can come. */
    public String awaitLine(String text) {
        return awaitLine(text, Await.DEADLINE);
    }

    /** As {@link #awaitLine(String)}, with a deadline of the caller's choice. */
    public String awaitLine(String text, Duration deadline) {
        await(
                "a line with '" + text + "'",
                deadline,
                () -> outputEnded() || line(text).isPresent());
        return line(text).orElseThrow(() -> new AssertionError("No line with '" + text + "' came from " + this));
    }

    /** Returns the exit status, once all the output is captured. */
    public int awaitExit() {
        return awaitExit(Await.DEADLINE);
    }

    /** As {@link #awaitExit()}, with a deadline of the caller's choice. */
    public int awaitExit(Duration deadline) {
        await("the exit", deadline, () -> !process.isAlive() && outputEnded());
        return process.exitValue();
    }

    /** Waits for the exit, and fails the test unless its status is 0. */
    public Child awaitSuccess() {
        int status = awaitExit();
        if (status != 0) {
            throw new AssertionError("Exit status " + status + " from " + this);
        }
        return this;
    }

    /** Sends a signal to this process alone. */
    public void signal(Signal signal) {
        if (!process.isAlive()) {
            throw new AssertionError("Too late for SIG" + signal + " to " + this);
        }
        run("sh", "-c", "kill -s " + signal + " " + pid());
        if (signal == Signal.STOP) {
            // The kernel stops the threads one by one, and the others run on meanwhile.
            Await.until("every thread to stop", this::isStopped);
        }
    }

    private boolean isStopped() throws IOException {
        try (Stream<Path> threads = Files.list(Path.of("/proc/" + pid() + "/task"))) {
            for (Path thread : threads.toList()) {
                if (!Files.readString(thread.resolve("status")).contains("(stopped)")) {
                    return false;
                }
            }
            return true;
        } catch (NoSuchFileException threadEnded) {
            return false;
        }
    }

    @Override
    public void close() {
        if (process.isAlive()) {
            List<ProcessHandle> descendants = process.descendants().toList();
            process.toHandle().destroyForcibly();
            descendants.forEach(ProcessHandle::destroyForcibly);
        }
        // Tests count descriptors, so the pipes must be gone when this returns.
        awaitExit();
        process.destroy();
    }

    @Override
    public String toString() {
        return "'" + command + "'\n--- standard output\n" + stdout() + "--- standard error\n" + stderr();
    }

    private void await(String what, Duration deadline, Callable<Boolean> condition) {
        try {
            Await.until(what, deadline, condition);
        } catch (AssertionError e) {
            throw new AssertionError(e.getMessage() + ", from " + this, e);
        }
    }

    private boolean outputEnded() {
        return stdout.ended && stderr.ended;
    }

    private Optional<String> line(String text) {
        return Stream.of(stdout, stderr)
                .flatMap(Capture::wholeLines)
                .filter(line -> line.contains(text))
                .findFirst();
    }

    /** Drains one pipe, so that the process never blocks on it. */
    private static final class Capture {
        @SuppressWarnings("JdkObsolete") // Written by one thread and read by another.
        final StringBuffer text = new StringBuffer();

        volatile boolean ended;

        Capture(InputStream pipe) {
            Thread.ofPlatform().daemon().name("child-output").start(() -> drain(pipe));
        }

        Stream<String> wholeLines() {
            boolean complete = ended;
            String all = text.toString();
            return (complete ? all : all.substring(0, all.lastIndexOf('\n') + 1)).lines();
        }

        private void drain(InputStream pipe) {
            char[] chunk = new char[4096];
            try (Reader reader = new InputStreamReader(pipe, UTF_8)) {
                for (int length = reader.read(chunk); length >= 0; length = reader.read(chunk)) {
                    text.append(chunk, 0, length);
                }
            } catch (IOException e) {
                text.append("\n(capture ended: ").append(e).append(")\n");
            } finally {
                ended = true;
            }
        }
    }
}
