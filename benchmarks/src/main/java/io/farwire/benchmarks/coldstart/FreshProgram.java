package io.farwire.benchmarks.coldstart;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/**
 * What the echo programs share. Each is started as {@code serve} or as {@code ask ADDRESS}, and prints when it got how far.
 * The times are those of {@link System#nanoTime()}, which on Linux all processes read from one clock.
 */
final class FreshProgram {
    static final String LISTENING = "listening ";
    static final String REPLIED = "replied ";
    static final int MESSAGE_BYTES = 64;
    static final int MANY_REPLIES = 50_000;

    private static final long WINDOW_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final int WINDOWS = 60;

    /** The last windows, whose median rate is full speed. */
    private static final int WARM_WINDOWS = 21;

    /** The machine's own noise would hide a closer approach. */
    private static final double NEARLY = 0.8;

    interface RoundTrip {
        void run() throws Exception;
    }

    private FreshProgram() {}

    static void announce(Object address) {
        long now = System.nanoTime();
        IO.println(LISTENING + now + " " + address);
    }

    /** Prints the times of the first reply, of the last of many, and of the first window at nearly full speed. */
    static void ask(RoundTrip roundTrip) throws Exception {
        roundTrip.run();
        long first = System.nanoTime();
        long many = 0;
        int[] windows = new int[WINDOWS];
        for (int replies = 2, window = 0; window < WINDOWS || replies <= MANY_REPLIES; replies++) {
            roundTrip.run();
            long now = System.nanoTime();
            window = (int) ((now - first) / WINDOW_NANOS);
            if (window < WINDOWS) {
                windows[window]++;
            }
            if (replies == MANY_REPLIES) {
                many = now;
            }
        }
        IO.println(REPLIED + first + " " + many + " " + (first + firstAtFullSpeed(windows) * WINDOW_NANOS));
    }

    private static int firstAtFullSpeed(int[] windows) {
        int[] warm = Arrays.copyOfRange(windows, WINDOWS - WARM_WINDOWS, WINDOWS);
        Arrays.sort(warm);
        int window = 0;
        while (windows[window] < NEARLY * warm[WARM_WINDOWS / 2]) {
            window++;
        }
        return window;
    }
}
