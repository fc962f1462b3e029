package io.farwire.benchmarks.scale;

import com.sun.management.UnixOperatingSystemMXBean;
import io.farwire.benchmarks.Bench;
import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.Row;
import io.farwire.benchmarks.nio.NioSuite;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.TreeSet;

/** What an idle socket costs once the NIO provider has upgraded it, against the same program on the JDK's. */
final class NioScaleSuite {
    /** Long enough for quiet rings to give their pages back. */
    private static final int IDLE_SECONDS = 15;

    /** The provider borrows only a part of the descriptors, and leaves further connections on TCP. */
    private static final int LIMIT_PER_SOCKET = 10;

    private NioScaleSuite() {}

    static List<Row> rows(Bench bench) {
        List<Row> rows = new ArrayList<>();
        int most = mostSockets();
        for (int count : new TreeSet<>(List.of(100, 1000, most)).headSet(most, true)) {
            String job = "work=idle size=16384 count=" + count;
            Contender jdk = bench.jvms().once("the JDK", NioScaleProgram.class, job + " seconds=1 transport=tcp");
            Contender ours = NioSuite.withProvider(bench, "127.0.0.1")
                    .once("nio" + count, NioScaleProgram.class, job + " seconds=" + IDLE_SECONDS + " transport=shm");
            String of = String.format(Locale.ROOT, "%,d idle NIO sockets on shm: ", count);
            rows.add(new Row(of + "descriptors for each", Figure.DESCRIPTORS, "2", ours, jdk));
            rows.add(new Row(of + "heap for each", Figure.LIVE_HEAP_BYTES, "at most 32 KiB", ours, jdk));
            rows.add(new Row(of + "resident rings for each", Figure.SHARED_BYTES, "at most 32 KiB", ours));
        }
        return rows;
    }

    private static int mostSockets() {
        long limit =
                ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getMaxFileDescriptorCount();
        return (int) Math.min(10_000, limit / LIMIT_PER_SOCKET);
    }
}
