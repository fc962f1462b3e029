package io.farwire.benchmarks.scale;

import com.sun.management.UnixOperatingSystemMXBean;
import io.farwire.benchmarks.Bench;
import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.HostSuites;
import io.farwire.benchmarks.JvmPair;
import io.farwire.benchmarks.Row;
import io.farwire.testkit.Lab;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** What 100, 1,000 and 10,000 idle connections cost, and what they and churn do to a busy one. */
public final class ScaleSuite {

    private static final List<String> TRANSPORTS = List.of("shm", "tcp");
    private static final String NETTY = "Netty epoll";

    /** One whole rest of a quiet connection's heartbeat. */
    private static final int IDLE_SECONDS = 28;

    /** The pool's sweep follows the last link's release. */
    private static final int RDMA_IDLE_SECONDS = 36;

    private static final int SPARE_DESCRIPTORS = 500;

    private ScaleSuite() {}

    public static List<Row> rows(Bench bench) {
        List<Row> rows = new ArrayList<>();
        int most = mostConnections();
        for (int count : List.of(100, 1000, most)) {
            String job = "work=idle size=16384 count=" + count;
            Contender netty = nettyJvms(bench).once(NETTY, EpollScaleProgram.class, job + " seconds=3");
            for (String transport : TRANSPORTS) {
                Contender ours = bench.jvms()
                        .once(
                                transport + count,
                                FarwireScaleProgram.class,
                                job + " seconds=" + IDLE_SECONDS + listen(transport));
                String of = String.format(Locale.ROOT, "%,d idle on %s: ", count, transport);
                rows.add(new Row(of + "CPU of the busier end", Figure.PERCENT_OF_A_CORE, "at most 1%", ours, netty));
                rows.add(new Row(of + "heap for each", Figure.LIVE_HEAP_BYTES, "", ours, netty));
                rows.add(new Row(of + "descriptors for each", Figure.DESCRIPTORS, "", ours, netty));
                rows.add(new Row(of + "connects, one at a time", Figure.MESSAGES_PER_SECOND, "", ours, netty));
                if (transport.equals("shm")) {
                    rows.add(new Row(of + "resident rings for each", Figure.SHARED_BYTES, "at most 32 KiB", ours));
                }
            }
        }
        String churn = "work=churn size=64";
        Contender netty = nettyJvms(bench).contender(NETTY, EpollScaleProgram.class, churn);
        for (String transport : TRANSPORTS) {
            rows.add(HostSuites.besideIdleConnections(bench, transport, most));
            rows.add(new Row(
                    "64 B round trip during churn, 99th percentile: " + transport,
                    Figure.P99_NANOS,
                    "",
                    bench.jvms().contender("churn " + transport, FarwireScaleProgram.class, churn + listen(transport)),
                    netty));
        }
        rows.addAll(NioScaleSuite.rows(bench));
        return rows;
    }

    /** Both ends are on this machine's first device. */
    public static List<Row> onRdma(Bench bench) {
        List<Row> rows = new ArrayList<>();
        String listen = " listen=rdma://" + Lab.ipv4().getHostAddress() + ":0";
        // An emulated guest makes only a few connections a second.
        for (int count : Lab.inGuest() ? List.of(100, 1000) : List.of(100, 1000, mostConnections())) {
            String job = "work=idle size=2048 count=" + count + " seconds=" + RDMA_IDLE_SECONDS + listen;
            Contender ours = bench.jvms().once("rdma" + count, FarwireScaleProgram.class, job);
            String of = String.format(Locale.ROOT, "%,d idle on RDMA: ", count);
            rows.add(new Row(
                    of + "locked for each, with its queues", Figure.LOCKED_BYTES, "its queues and 4 KiB", ours));
            rows.add(new Row(of + "registrations for each", Figure.MEMORY_REGIONS, "none of its own", ours));
        }
        return rows;
    }

    /** A connection over shared memory takes two descriptors. */
    private static int mostConnections() {
        long limit =
                ((UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean()).getMaxFileDescriptorCount();
        return (int) Math.min(10_000, (limit - SPARE_DESCRIPTORS) / 2);
    }

    private static String listen(String transport) {
        return " listen=" + transport + "://127.0.0.1:0";
    }

    private static JvmPair nettyJvms(Bench bench) {
        return bench.jvms("-Dio.netty.leakDetection.level=disabled", "--sun-misc-unsafe-memory-access=allow");
    }
}
