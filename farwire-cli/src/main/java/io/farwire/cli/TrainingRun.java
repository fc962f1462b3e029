package io.farwire.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.farwire.cli.common.Service;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * What {@code farwire-make-cache} has the JVM watch, so that it knows what to put in its ahead-of-time cache. It plays
 * both ends of a few commands on loopback, with a key of its own, and writes only in the folder that it is given.
 */
public final class TrainingRun {
    private static final long TIMEOUT_MINUTES = 2;
    private static final int LARGE_FILE_BYTES = 32 << 20;
    private static final int SMALL_FILES = 100;

    private TrainingRun() {}

    /** Takes an empty folder. */
    public static void main(String[] arguments) throws IOException {
        Path folder = Path.of(arguments[0]);
        Path tree = makeTree(folder.resolve("tree"));
        byte[] secret = SecureRandom.getSeed(32);
        Path key = Files.writeString(folder.resolve("key"), HexFormat.of().formatHex(secret));

        run("--version");
        run("--help");
        copy(tree, folder.resolve("by-default"), "", "--key-file=" + key);
        copy(tree, folder.resolve("over-tcp"), "tcp://", "--key-file=" + key);
    }

    private static Path makeTree(Path tree) throws IOException {
        Files.createDirectory(tree);
        byte[] large = new byte[LARGE_FILE_BYTES];
        new SplittableRandom(0).nextBytes(large);
        Files.write(tree.resolve("large"), large);
        for (int i = 0; i < SMALL_FILES; i++) {
            Files.writeString(tree.resolve("small-" + i), "text");
        }
        return tree;
    }

    private static void copy(Path tree, Path into, String scheme, String key) {
        PrintStream standardError = System.err;
        var address = new CompletableFuture<String>();
        System.setErr(watchedForAddress(standardError, address));
        try {
            CompletableFuture<Void> received = CompletableFuture.runAsync(
                    () -> run("receive", "127.0.0.1:0", "--once", "--into=" + into, key),
                    task -> Thread.ofPlatform().daemon().start(task));
            CompletableFuture.anyOf(address, received)
                    .orTimeout(TIMEOUT_MINUTES, TimeUnit.MINUTES)
                    .join();
            run("send", tree.toString(), "--to=" + scheme + address.resultNow(), key);
            received.orTimeout(TIMEOUT_MINUTES, TimeUnit.MINUTES).join();
        } finally {
            System.setErr(standardError);
        }
    }

    private static PrintStream watchedForAddress(PrintStream stream, CompletableFuture<String> address) {
        return new PrintStream(stream, true, UTF_8) {
            @Override
            public void println(String line) {
                super.println(line);
                if (line.startsWith(Service.LISTENING)) {
                    address.complete(line.substring(Service.LISTENING.length()));
                }
            }
        };
    }

    private static void run(String... command) {
        if (Main.commandLine(command).execute(command) != 0) {
            // The other end's node would keep the JVM alive. The command has said why it failed.
            System.exit(1);
        }
    }
}
