package io.farwire.internal.runtime.config.parse;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Counts, sizes and times as people write them. A reader throws {@link IllegalArgumentException} with a sentence about
 * what is wrong, and saturates at the ends of {@code long} so that a range check can speak for huge values.
 */
public final class Quantities {
    private static final Pattern QUANTITY = Pattern.compile("([-+]?[0-9.][0-9.,_]*) *(\\p{L}*)");
    private static final Pattern GROUPED = Pattern.compile("[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+");
    private static final Pattern HEX = Pattern.compile("0x[0-9a-f]{1,15}");
    private static final int MAX_LENGTH = 64;

    private static final List<Unit> SIZES = List.of(
            new Unit(1L << 40, "TiB", "t|tb|ti|tib"),
            new Unit(1L << 30, "GiB", "g|gb|gi|gib"),
            new Unit(1L << 20, "MiB", "m|mb|mi|mib"),
            new Unit(1L << 10, "KiB", "k|kb|ki|kib"),
            new Unit(1, "B", "|b|bytes?"));
    private static final List<Unit> TIMES = List.of(
            new Unit(86_400_000_000_000L, "d", "d|days?"),
            new Unit(3_600_000_000_000L, "h", "h|hrs?|hours?"),
            new Unit(60_000_000_000L, "min", "m|mins?|minutes?"),
            new Unit(1_000_000_000L, "s", "s|secs?|seconds?"),
            new Unit(1_000_000L, "ms", "ms|msecs?|millis|milliseconds?"),
            new Unit(1_000L, "us", "[uµμ]s|usecs?|micros|microseconds?"),
            new Unit(1, "ns", "ns|nsecs?|nanos|nanoseconds?"));

    private record Unit(long factor, String symbol, String spellings) {}

    private Quantities() {}

    /** Reads a whole number, such as {@code 4096}, {@code 4,096} or {@code 0x68}. */
    public static long count(String text) {
        String lower = text.toLowerCase(Locale.ROOT);
        if (HEX.matcher(lower).matches()) {
            return Long.parseLong(lower.substring(2), 16);
        }
        return read(text, List.of(new Unit(1, "", "")), "It must be a whole number, with no unit.");
    }

    /** Reads bytes, such as {@code 64k} or {@code 1.5 GiB}. Every unit is a power of 1024. */
    public static long size(String text) {
        return read(text, SIZES, "It must be a whole number of bytes, such as 4096, 64k or 1.5 GiB.");
    }

    /** Reads a time, such as {@code 5s}, {@code 250 ms} or {@code PT5S}. Only zero needs no unit. */
    public static long nanos(String text) {
        String expected = "It must be a time with its unit, such as 5s or 250ms.";
        if (text.equals("0")) {
            return 0;
        }
        if (!text.regionMatches(true, 0, "P", 0, 1)) {
            return read(text, TIMES, expected);
        }
        try {
            return Duration.parse(text).toNanos();
        } catch (DateTimeParseException | ArithmeticException e) {
            throw new IllegalArgumentException(expected, e);
        }
    }

    /** The size in the largest unit that keeps it exact. */
    public static String sizeText(long bytes) {
        return write(bytes, SIZES);
    }

    /** The time in the largest unit that keeps it exact. */
    public static String timeText(long nanos) {
        return write(nanos, TIMES);
    }

    private static String write(long value, List<Unit> units) {
        for (Unit unit : units) {
            if (value != 0 && value % unit.factor == 0) {
                return value / unit.factor + " " + unit.symbol;
            }
        }
        return "0";
    }

    private static long read(String text, List<Unit> units, String expected) {
        Matcher parts = QUANTITY.matcher(text.toLowerCase(Locale.ROOT));
        if (text.length() > MAX_LENGTH || !parts.matches()) {
            throw new IllegalArgumentException(expected);
        }
        Unit unit = units.stream()
                .filter(candidate -> parts.group(2).matches(candidate.spellings))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(expected));
        String digits = plainDigits(parts.group(1), unit.factor == 1);
        try {
            return new BigDecimal(digits)
                    .multiply(BigDecimal.valueOf(unit.factor))
                    .min(BigDecimal.valueOf(Long.MAX_VALUE))
                    .max(BigDecimal.valueOf(Long.MIN_VALUE))
                    .longValueExact();
        } catch (NumberFormatException | ArithmeticException e) {
            throw new IllegalArgumentException(expected, e);
        }
    }

    /** Drops separators of thousands, unless they could as well be decimal marks. */
    private static String plainDigits(String number, boolean indivisible) {
        boolean oneMarkBeforeThreeDigits = number.matches("[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}");
        if (oneMarkBeforeThreeDigits && !(indivisible && number.contains(","))) {
            throw new IllegalArgumentException("Its separator could mark thousands or a fraction. Write "
                    + number.replaceAll("[.,]", "") + ", or use a smaller unit.");
        }
        if (GROUPED.matcher(number).matches()) {
            return number.replace(",", "");
        }
        if (number.contains(",")) {
            throw new IllegalArgumentException("Write the number with no comma, and a point before any fraction.");
        }
        return number.replace("_", "");
    }
}
