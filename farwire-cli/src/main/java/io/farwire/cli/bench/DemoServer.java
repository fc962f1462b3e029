package io.farwire.cli.bench;

import io.farwire.Address;
import io.farwire.cli.common.Failure;
import io.farwire.cli.common.Service;
import io.farwire.cli.common.Terminal;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A {@code farwire serve} on loopback, in a process that ends with this one. */
final class DemoServer implements AutoCloseable {
    private static final long START_SECONDS = 120;
    private static final long STOP_SECONDS = 5;

    private final Process process;
    private final CompletableFuture<String> address = new CompletableFuture<>();

    DemoServer(String mainClass, List<String> options) throws IOException {
        var command = new ArrayList<String>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        // Without its performance data, a JVM that is killed leaves no file either.
        command.addAll(List.of("--enable-native-access=ALL-UNNAMED", "-XX:+UseSerialGC", "-XX:-UsePerfData"));
        System.getProperties().stringPropertyNames().stream()
                .filter(name -> name.startsWith("farwire."))
                .forEach(name -> command.add("-D" + name + "=" + System.getProperty(name)));
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), mainClass));
        command.addAll(List.of("serve", "127.0.0.1:0", ServeCommand.UNTIL_INPUT_ENDS));
        command.addAll(options);
        process = new ProcessBuilder(command).redirectErrorStream(true).start();
        Thread.ofPlatform().daemon().name("farwire-server-output").start(this::relayOutput);
    }

    long pid() {
        return process.pid();
    }

    Address awaitAddress() throws Failure {
        String text =
                address.completeOnTimeout("", START_SECONDS, TimeUnit.SECONDS).join();
        if (text.isEmpty()) {
            throw new Failure("The second process did not start. Try 'farwire serve 127.0.0.1:0' to see why.");
        }
        return Address.parse(text);
    }

    @Override
    public void close() throws IOException {
        try {
            process.getOutputStream().close();
            process.waitFor(STOP_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            process.destroyForcibly();
        }
    }

    private void relayOutput() {
        try (BufferedReader lines = process.inputReader()) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                if (line.startsWith(Service.LISTENING)) {
                    address.complete(line.substring(Service.LISTENING.length()));
                } else {
                    Terminal.err(line);
                }
            }
        } catch (IOException closed) {
            // The process has ended.
        }
        address.complete("");
    }
}
