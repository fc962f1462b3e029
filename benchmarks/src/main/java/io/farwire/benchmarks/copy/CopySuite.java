package io.farwire.benchmarks.copy;

import static io.farwire.benchmarks.Figure.BYTES_PER_SECOND;
import static io.farwire.benchmarks.Figure.MESSAGES_PER_SECOND;

import io.farwire.benchmarks.Bench;
import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.Row;
import io.farwire.testkit.Child;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;

/**
 * Times a whole command, from its start until its copy is on the disk. rsync gets there in two ways, and the faster
 * counts: with {@code --fsync}, or with one sync of the file system afterwards.
 */
public final class CopySuite {
    private static final int FOLDERS = 100;
    private static final int FILES_IN_A_FOLDER = 1000;
    private static final int LARGEST_SMALL_BYTES = 4096;
    private static final long LARGE_BYTES = 2L << 30;
    private static final Duration DEADLINE = Duration.ofMinutes(30);

    private interface Maker {
        void make(Path source) throws IOException;
    }

    private final Path scratch;
    private final Path source;
    private final Path inbox;
    private final Figure figure;
    private final long amount;
    private final String farwire;
    private final String receiver;
    private final String daemon;
    private final Set<String> checked = new HashSet<>();
    private int copies;

    private CopySuite(Bench bench, Maker maker, Figure figure, long amount) {
        this.figure = figure;
        this.amount = amount;
        try {
            scratch = Files.createTempDirectory("farwire-bench");
            bench.atEnd(() -> run("rm", "-rf", scratch.toString()));
            source = scratch.resolve("source");
            inbox = Files.createDirectory(scratch.resolve("inbox"));
            maker.make(source);
            farwire = Servers.install(scratch.resolve("farwire"));
            receiver = Servers.farwire(bench, farwire, inbox);
            daemon = Servers.rsync(bench, inbox);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static List<Row> smallFiles(Bench bench) {
        var suite = new CopySuite(bench, CopySuite::makeSmallFiles, MESSAGES_PER_SECOND, FOLDERS * FILES_IN_A_FOLDER);
        // With --fsync, rsync would wait for the disk 100,000 times.
        return suite.rows("100,000 files of up to 4 KiB", "at least 1", suite.rsyncThenSync());
    }

    public static List<Row> largeFile(Bench bench) {
        var suite = new CopySuite(bench, CopySuite::makeLargeFile, BYTES_PER_SECOND, LARGE_BYTES);
        return suite.rows("One file of 2 GiB", "at least 2", suite.rsyncThenSync(), suite.rsyncWithFsync());
    }

    private List<Row> rows(String work, String target, Contender... peers) {
        List<Row> rows = new ArrayList<>();
        for (String transport : List.of("shm", "tcp")) {
            Contender ours = contender(
                    "send over " + transport,
                    () -> run(farwire, "send", source.toString(), "--to", transport + "://" + receiver));
            rows.add(new Row(work + ": " + transport, figure, target, ours, peers));
        }
        return rows;
    }

    private Contender rsyncThenSync() {
        return contender("rsync, then sync", () -> {
            run("rsync", "-a", source.toString(), daemon);
            sync();
        });
    }

    private Contender rsyncWithFsync() {
        return contender("rsync --fsync", () -> run("rsync", "-a", "--fsync", source.toString(), daemon));
    }

    private Contender contender(String name, Runnable copy) {
        return new Contender(name, () -> {
            // Each starts with the source in the page cache, and with nothing of another's still to be written.
            run("sh", "-c", "find \"$0\" -type f -exec cat {} + >/dev/null", source.toString());
            sync();
            long start = System.nanoTime();
            copy.run();
            long nanos = System.nanoTime() - start;
            if (checked.add(name)) {
                requireFaithful(name);
            }
            clearInbox();
            return Map.of(figure, amount * 1e9 / nanos);
        });
    }

    private void requireFaithful(String name) {
        String differences = run("rsync", "-aHSnci", source.toString(), inbox + "/");
        if (!differences.isEmpty()) {
            throw new IllegalStateException(name + " left differences:\n" + differences);
        }
    }

    /** A tree is only moved aside, since ext4 can be slow to make files where many were just removed. */
    private void clearInbox() {
        String copy = inbox.resolve("source").toString();
        if (Files.isDirectory(source)) {
            run("mv", copy, scratch.resolve("copy-" + copies++).toString());
        } else {
            run("rm", copy);
        }
    }

    private void sync() {
        run("sync", "--file-system", inbox.toString());
    }

    private static String run(String... command) {
        try (Child child = Child.start(command)) {
            child.awaitExit(DEADLINE);
            return child.awaitSuccess().stdout();
        }
    }

    private static void makeSmallFiles(Path top) throws IOException {
        var random = new Random(1);
        for (int folder = 0; folder < FOLDERS; folder++) {
            Path parent = Files.createDirectories(top.resolve("folder-" + folder));
            for (int file = 0; file < FILES_IN_A_FOLDER; file++) {
                byte[] content = new byte[1 + random.nextInt(LARGEST_SMALL_BYTES)];
                random.nextBytes(content);
                Files.write(parent.resolve("file-" + file), content);
            }
        }
    }

    private static void makeLargeFile(Path file) throws IOException {
        byte[] chunk = new byte[1 << 20];
        new Random(1).nextBytes(chunk);
        try (OutputStream out = Files.newOutputStream(file)) {
            for (long written = 0; written < LARGE_BYTES; written += chunk.length) {
                out.write(chunk);
            }
        }
    }
}
