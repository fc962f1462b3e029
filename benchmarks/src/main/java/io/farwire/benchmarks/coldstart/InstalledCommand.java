package io.farwire.benchmarks.coldstart;

import static io.farwire.benchmarks.coldstart.ColdStartSuite.millis;

import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.Figure;
import io.farwire.testkit.Child;
import io.farwire.testkit.Project;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The {@code farwire} command, unpacked from its tarball. It is not run as a {@link Child}, whose waits are too coarse to time. */
final class InstalledCommand {
    private static final String LISTENING = "listening on ";
    private static final long TIMEOUT_MINUTES = 2;

    private final Path folder;

    private InstalledCommand(Path folder) {
        this.folder = folder;
    }

    static InstalledCommand in(Path folder) {
        Path archive = Project.root().resolve("farwire-cli/target/farwire.tar.gz");
        Child.run("mkdir", folder.toString());
        Child.run("tar", "-xzf", archive.toString(), "-C", folder.toString());
        Child.run("chmod", "-R", "go-w", folder.toString());
        return new InstalledCommand(folder);
    }

    InstalledCommand makeCache() {
        Child.run("bash", folder.resolve("farwire/bin/farwire-make-cache").toString());
        return this;
    }

    Contender version(String name) {
        return new Contender(name, () -> Map.of(Figure.EXIT_MILLIS, millisToRun("--version")));
    }

    /** Sends a file of random bytes to a fresh receiver, with a key as between two hosts. */
    Contender send(String name, String size) {
        Child.run(
                "sh",
                "-ec",
                "cd \"$0\"; head -c $1 /dev/urandom >$1; openssl rand -hex 32 >key",
                folder.toString(),
                size);
        return new Contender(name, () -> {
            Child.run("rm", "-rf", folder.resolve("inbox").toString());
            long launched = System.nanoTime();
            Process receiver = start("receive", "127.0.0.1:0", "--into=inbox", "--once", "--key-file=key");
            try {
                String address = addressOf(receiver);
                double listening = millis(launched, System.nanoTime());
                double sent = millisToRun("send", size, "--to=" + address, "--key-file=key");
                awaitSuccess(receiver);
                return Map.of(Figure.LISTENING_MILLIS, listening, Figure.EXIT_MILLIS, sent);
            } finally {
                receiver.destroyForcibly();
            }
        });
    }

    private double millisToRun(String... arguments) {
        long launched = System.nanoTime();
        awaitSuccess(start(arguments));
        return millis(launched, System.nanoTime());
    }

    private Process start(String... arguments) {
        // Through bash, since /dev/shm is often mounted noexec.
        List<String> command = new ArrayList<>(List.of("bash", "farwire/bin/farwire"));
        command.addAll(List.of(arguments));
        ProcessBuilder builder =
                new ProcessBuilder(command).directory(folder.toFile()).redirectErrorStream(true);
        builder.environment().keySet().removeIf(name -> name.matches(".*JAVA.*_(OPTS|OPTIONS)"));
        try {
            Process process = builder.start();
            var _ = process.onExit()
                    .orTimeout(TIMEOUT_MINUTES, TimeUnit.MINUTES)
                    .exceptionally(_ -> process.destroyForcibly());
            return process;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static String addressOf(Process receiver) {
        return receiver.inputReader()
                .lines()
                .filter(line -> line.startsWith(LISTENING))
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("The receiver did not start."))
                .substring(LISTENING.length());
    }

    private static void awaitSuccess(Process process) {
        List<String> output = process.inputReader().lines().toList();
        if (process.onExit().join().exitValue() != 0) {
            throw new IllegalStateException("farwire failed: " + output);
        }
    }
}
