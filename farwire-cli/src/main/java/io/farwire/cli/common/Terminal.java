package io.farwire.cli.common;

import io.farwire.internal.runtime.config.parse.UserText;
import java.util.Locale;

/** Writes for people. Whatever goes through here is safe to show, wherever it came from. */
public final class Terminal {
    private static final String[] BINARY_UNITS = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};

    private Terminal() {}

    /** One line on standard output. */
    public static void out(String line) {
        System.out.println(UserText.printable(line));
    }

    /** One line on standard error. */
    public static void err(String line) {
        System.err.println(UserText.printable(line));
    }

    /** A failure or a warning, on standard error. */
    public static void complain(String message) {
        err("farwire: " + message);
    }

    /** As in "64 B", "1 MiB" and "2.5 GiB". */
    public static String size(double bytes) {
        if (bytes < 1024) {
            return Math.round(bytes) + " B";
        }
        int unit = Math.min(Math.getExponent(bytes) / 10, BINARY_UNITS.length);
        return decimal(Math.scalb(bytes, -10 * unit)) + " " + BINARY_UNITS[unit - 1];
    }

    /** As in "420 ns", "12.5 us" and "3 s". */
    public static String time(long nanos) {
        if (nanos < 1_000) {
            return nanos + " ns";
        }
        if (nanos < 1_000_000) {
            return decimal(nanos / 1e3) + " us";
        }
        return nanos < 1_000_000_000 ? decimal(nanos / 1e6) + " ms" : decimal(nanos / 1e9) + " s";
    }

    /** As in "1,250,000". */
    public static String count(long count) {
        return String.format(Locale.ROOT, "%,d", count);
    }

    /** As in "1 file" and "2 files". */
    public static String count(long count, String noun) {
        return count(count) + " " + noun + (count == 1 ? "" : "s");
    }

    private static String decimal(double value) {
        return String.format(Locale.ROOT, value < 10 ? "%.2f" : "%.1f", value).replaceFirst("\\.?0+$", "");
    }
}
