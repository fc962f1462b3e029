package io.farwire.cli.files;

import io.farwire.cli.common.Output;
import io.farwire.cli.common.Terminal;
import java.io.Console;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;

/** Shows how far the whole of {@code send} has got, and the time left, if standard error is a terminal. */
final class ProgressBar implements TreeReader.Observer, AutoCloseable {
    private static final String CLEAR_LINE = "\r\033[K";
    private static final int WIDTH = 24;
    private static final long REDRAW_NANOS = 100_000_000;
    private static final long UNKNOWN = -1;
    /** Work is counted in bytes. Making a file takes about as long as moving this many. */
    private static final long WORK_PER_ENTRY = 32 << 10;

    private final boolean visible = errorIsTerminal();
    private final long start = System.nanoTime();
    private volatile long totalWork = UNKNOWN;
    private long bytes;
    private long bytesBeforeEntry;
    private long entries;
    /** Bytes of the total that turned out to need no reading, such as holes. */
    private long spared;

    private long drawnAt = start - REDRAW_NANOS;

    /** The total comes from a second walk on another thread, so that sending starts at once. */
    ProgressBar(Sources sources, String destination) {
        if (visible) {
            Thread.ofPlatform().daemon().name("farwire-count").start(() -> count(sources, destination));
        }
    }

    @Override
    public void advanced(long more) {
        bytes += more;
        redraw();
    }

    @Override
    public void settled(long size) {
        spared += size - (bytes - bytesBeforeEntry);
        bytesBeforeEntry = bytes;
        entries++;
        redraw();
    }

    /** Any thread may call this. */
    @Override
    public synchronized void warn(String complaint) {
        draw("");
        Terminal.complain(complaint);
    }

    /** Everything has been read, and the receiver is writing the last of it. */
    void awaitingReceiver() {
        if (visible) {
            draw(bar(1) + figures(bytes, System.nanoTime() - start) + "  storing");
        }
    }

    @Override
    public void close() {
        draw("");
    }

    /** The time left assumes that the rest of the work goes as fast as that so far. */
    static String line(long bytes, long work, long totalWork, long nanos) {
        if (totalWork < 0 || work == 0) {
            return figures(bytes, nanos);
        }
        double share = work >= totalWork ? 1 : (double) work / totalWork;
        Duration left = Duration.ofSeconds((long) Math.ceil(nanos / 1e9 * (1 - share) / share));
        return bar(share)
                + figures(bytes, nanos)
                + String.format(
                        Locale.ROOT, "  %d:%02d:%02d left", left.toHours(), left.toMinutesPart(), left.toSecondsPart());
    }

    private static String bar(double share) {
        int filled = (int) (share * WIDTH);
        return String.format(
                Locale.ROOT, "[%s%s] %3d%%  ", "#".repeat(filled), ".".repeat(WIDTH - filled), (int) (share * 100));
    }

    private static String figures(long bytes, long nanos) {
        return Terminal.size((double) bytes) + "  " + Terminal.size((double) Output.perSecond(bytes, nanos)) + "/s";
    }

    private void redraw() {
        if (visible && System.nanoTime() - drawnAt >= REDRAW_NANOS) {
            drawnAt = System.nanoTime();
            long total = totalWork;
            long work = bytes + entries * WORK_PER_ENTRY;
            draw(line(bytes, work, total == UNKNOWN ? UNKNOWN : total - spared, drawnAt - start));
        }
    }

    private synchronized void draw(String line) {
        if (visible) {
            System.err.print(CLEAR_LINE + line);
            System.err.flush();
        }
    }

    private void count(Sources sources, String destination) {
        var counter = new Sources.Visitor() {
            long work;
            boolean hasStream;

            @Override
            public void entry(Sources.Entry entry) {
                work += WORK_PER_ENTRY + entry.stat().size();
            }

            @Override
            public void input(Sources.Input input) {
                hasStream = true;
            }
        };
        try {
            sources.walk(counter, destination);
            totalWork = counter.hasStream ? UNKNOWN : counter.work;
        } catch (IOException e) {
            totalWork = UNKNOWN;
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
