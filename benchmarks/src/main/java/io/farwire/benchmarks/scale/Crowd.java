package io.farwire.benchmarks.scale;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * How many idle connections a run makes.
 *
 * @param shortfall why that is fewer than was wanted, or empty
 */
record Crowd(int count, String shortfall) {
    private static final List<Integer> WANTED = List.of(100, 1000, 10_000);

    /** For the JVM, its jars and its loops. */
    private static final int SPARE_DESCRIPTORS = 500;

    /**
     * The wanted counts, as far as this process's limit on descriptors allows.
     *
     * @param reserved descriptors that connections cannot have
     */
    static List<Crowd> thatFit(int descriptorsEach, int reserved) {
        long limit =
                ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getMaxFileDescriptorCount();
        long most = Math.max(1, (limit - reserved - SPARE_DESCRIPTORS) / descriptorsEach);
        return upTo(most, String.format(Locale.ROOT, "do not fit in ulimit -n %d", limit));
    }

    /** The wanted counts up to {@code most}, which takes the place of any that are larger. */
    static List<Crowd> upTo(long most, String whyNotMore) {
        if (most >= WANTED.getLast()) {
            return WANTED.stream().map(count -> new Crowd(count, "")).toList();
        }
        List<Crowd> crowds = new ArrayList<>();
        WANTED.stream().filter(count -> count < most).forEach(count -> crowds.add(new Crowd(count, "")));
        crowds.add(new Crowd((int) most, String.format(Locale.ROOT, " (%,d %s)", WANTED.getLast(), whyNotMore)));
        return crowds;
    }

    /** The start of a row's name. */
    String title(String kind) {
        return String.format(Locale.ROOT, "%,d idle %s%s: ", count, kind, shortfall);
    }
}
