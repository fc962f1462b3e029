package io.farwire.cli.files;

import io.farwire.cli.common.Output;
import io.farwire.cli.common.Terminal;
import java.io.Console;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicLong;

/** Shows how far {@code send} has got, if standard error is a terminal. */
final class ProgressBar implements TreeReader.Observer, AutoCloseable {
    private static final String CLEAR_LINE = "\r\033[K";
    private static final int WIDTH = 30;
    private static final long REDRAW_NANOS = 100_000_000;
    private static final long UNKNOWN = -1;

    private final boolean visible = errorIsTerminal();
    private final long start = System.nanoTime();
    private volatile long total = UNKNOWN;
    private long done;
    private long drawnAt = start - REDRAW_NANOS;

    /** The total comes from a second walk on another thread, so that sending starts at once. */
    ProgressBar(Sources sources, String destination) {
        if (visible) {
            Thread.ofPlatform().daemon().name("farwire-count").start(() -> count(sources, destination));
        }
    }

    @Override
    public void advanced(long bytes) {
        done += bytes;
        if (visible && System.nanoTime() - drawnAt >= REDRAW_NANOS) {
            drawnAt = System.nanoTime();
            draw(line(done, total, drawnAt - start));
        }
    }

    @Override
    public void skipped(String complaint) {
        draw("");
        Terminal.complain(complaint);
    }

    /** Everything has been read, and the receiver is writing the last of it. */
    void awaitingReceiver() {
        draw(line(done, done, System.nanoTime() - start) + "  storing");
    }

    @Override
    public void close() {
        draw("");
    }

    static String line(long done, long total, long nanos) {
        String figures = Terminal.size((double) done) + "  " + Terminal.size((double) Output.perSecond(done, nanos));
        if (total == UNKNOWN) {
            return figures + "/s";
        }
        double share = done >= total ? 1 : (double) done / total;
        int filled = (int) (share * WIDTH);
        return "[%s%s] %3d%%  %s/s"
                .formatted("#".repeat(filled), ".".repeat(WIDTH - filled), (int) (share * 100), figures);
    }

    private void draw(String line) {
        if (visible) {
            System.err.print(CLEAR_LINE + line);
            System.err.flush();
        }
    }

    private void count(Sources sources, String destination) {
        var sum = new AtomicLong();
        try {
            sources.walk((_, _, file) -> sum.addAndGet(file.size()), destination);
            total = sum.get();
        } catch (IOException e) {
            total = UNKNOWN;
        }
    }

    /** {@link System#console()} looks at standard input and output, which a script may have redirected. */
    @SuppressWarnings("SystemConsoleNull") // Since Java 25 it is null again without a terminal.
    private static boolean errorIsTerminal() {
        try {
            String device = Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString();
            return device.startsWith("/dev/pts/") || device.startsWith("/dev/tty");
        } catch (IOException notLinux) {
            Console console = System.console();
            return console != null && console.isTerminal();
        }
    }
}
