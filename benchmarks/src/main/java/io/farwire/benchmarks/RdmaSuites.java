package io.farwire.benchmarks;

import static io.farwire.benchmarks.Figure.BYTES_PER_SECOND;
import static io.farwire.benchmarks.Figure.MEDIAN_NANOS;
import static io.farwire.benchmarks.Figure.MESSAGES_PER_SECOND;

import io.farwire.testkit.Lab;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The comparisons on an RDMA device. Both ends of every contender use the machine's first. */
final class RdmaSuites {
    private static final int MEBIBYTE = 1 << 20;
    private static final String LATENCY = "work=latency size=64";
    private static final String RATE = "work=rate size=64";
    private static final String READ_LATENCY = "work=read-latency size=64";
    /** As perftest's server does, which leaves its core to a software driver. */
    private static final String OWNER_SLEEPS = " server.farwire.wait=sleep";

    private static final String BOTH_SLEEP = " farwire.wait=sleep";
    /** One message a SEND needs as many receives as {@code ib_send_bw} posts, rather than a few large ones. */
    private static final String UNPACKED =
            " farwire.rdma.packing=false farwire.rdma.credits=512 farwire.rdma.buffer-size=1k farwire.rdma.send-queue-depth=256";

    private RdmaSuites() {}

    static List<Row> againstPerftest(Bench bench) {
        JvmPair jvms = bench.jvms();
        // perftest counts rather than times. These counts take about as long as our runs.
        int small = Math.ceilDiv(bench.millis() * (Lab.inGuest() ? 12 : 4000), 128) * 128;
        int trips = bench.millis() * (Lab.inGuest() ? 3 : 300);
        int large = Math.max(bench.millis() * (Lab.inGuest() ? 1 : 200) / 20, 8);
        Contender rate = ours(jvms, RATE);
        Contender plain = Tools.perftestBandwidth("ib_send_bw", 64, small);
        List<Contender> tuned = List.of(
                plain,
                Tools.perftestBandwidth("ib_send_bw -l 16 -I 64", 64, small),
                Tools.perftestBandwidth("ib_send_bw -l 64 -I 64", 64, small),
                Tools.perftestBandwidth("ib_send_bw -l 64", 64, small));
        // Few large messages would leave the code of a rendezvous cold.
        bench.warmUpWith(ours(jvms, "work=bandwidth size=2048 farwire.large-message=1k" + BOTH_SLEEP));
        return List.of(
                new Row(
                        "64 B round trip",
                        MEDIAN_NANOS,
                        "at most 1.1",
                        ours(jvms, LATENCY),
                        Tools.perftestLatency("ib_send_lat", 2, trips),
                        Tools.perftestLatency("ib_send_lat -I 64", 2, trips)),
                new Row("64 B messages", MESSAGES_PER_SECOND, "at least 10", rate, plain),
                new Row("64 B messages, against its best settings", MESSAGES_PER_SECOND, rate, tuned, "over 1"),
                new Row(
                        "64 B messages, packing off",
                        MESSAGES_PER_SECOND,
                        ours(jvms, RATE + UNPACKED),
                        tuned,
                        "at least 0.9"),
                bulk("1 MiB messages", jvms, "bandwidth" + BOTH_SLEEP, large, "ib_send_bw", "ib_send_bw -e"),
                bulk(
                        "1 MiB WRITE",
                        jvms,
                        "write" + OWNER_SLEEPS,
                        large,
                        "ib_write_bw",
                        "ib_write_bw -t 8",
                        "ib_write_bw -t 8 -Q 1"),
                bulk(
                        "1 MiB READ",
                        jvms,
                        "read" + OWNER_SLEEPS,
                        large,
                        "ib_read_bw",
                        "ib_read_bw -t 8",
                        "ib_read_bw -t 8 -e"),
                new Row(
                        "64 B READ",
                        MEDIAN_NANOS,
                        "at most 1.2",
                        ours(jvms, READ_LATENCY + OWNER_SLEEPS),
                        Tools.perftestLatency("ib_read_lat", 1, 2 * trips),
                        Tools.perftestLatency("ib_read_lat -e", 1, 2 * trips)));
    }

    private static Row bulk(String title, JvmPair jvms, String work, int count, String... tools) {
        List<Contender> peers = Stream.of(tools)
                .map(tool -> Tools.perftestBandwidth(tool, MEBIBYTE, count))
                .toList();
        return new Row(
                title, BYTES_PER_SECOND, ours(jvms, "size=" + MEBIBYTE + " work=" + work), peers, "at least 0.95");
    }

    /** A relay of one, which keeps its connection and yet runs just before its peers. */
    private static Contender ours(JvmPair jvms, String job) {
        return Objects.requireNonNull(relay(jvms, List.of(job)).get(job));
    }

    static List<Row> paths(Bench bench) {
        Map<String, Contender> ours = relay(
                bench.jvms(),
                RdmaPaths.jobs(1, false).stream()
                        .map(job -> "work=bandwidth " + job)
                        .toList());
        return RdmaPaths.rows(
                BYTES_PER_SECOND, 1, false, job -> Objects.requireNonNull(ours.get("work=bandwidth " + job)));
    }

    /** A contender for each job. */
    private static Map<String, Contender> relay(JvmPair jvms, List<String> work) {
        String start = HostSuites.entrant("rdmacm", ServerHost.address()) + "farwire.wait=spin ";
        SequencedMap<String, String> jobs = new LinkedHashMap<>();
        work.forEach(job -> jobs.put(job, start + job));
        return jvms.relay(jobs).stream().collect(Collectors.toMap(Contender::name, contender -> contender));
    }
}
