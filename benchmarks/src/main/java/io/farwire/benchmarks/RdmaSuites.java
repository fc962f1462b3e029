package io.farwire.benchmarks;

import static io.farwire.benchmarks.Figure.BYTES_PER_SECOND;
import static io.farwire.benchmarks.Figure.MEDIAN_NANOS;
import static io.farwire.benchmarks.Figure.MESSAGES_PER_SECOND;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SequencedMap;
import java.util.function.Function;
import java.util.stream.Collectors;

/** The comparisons on an RDMA device. Both ends of every contender use the machine's first. */
final class RdmaSuites {
    private static final int MEBIBYTE = 1 << 20;
    private static final String LATENCY = "work=latency size=64";
    private static final String RATE = "work=rate size=64";
    private static final String READ_LATENCY = "work=read-latency size=64";
    /** One message a SEND needs as many receives as {@code ib_send_bw} posts, rather than a few large ones. */
    private static final String UNPACKED =
            " farwire.rdma.packing=false farwire.rdma.credits=512 farwire.rdma.buffer-size=1k farwire.rdma.send-queue-depth=256";

    private RdmaSuites() {}

    static List<Row> againstPerftest(Bench bench) {
        Map<String, Contender> ours = relay(
                bench,
                List.of(LATENCY, RATE, RATE + UNPACKED, bulk("bandwidth"), bulk("write"), bulk("read"), READ_LATENCY));
        Function<String, Contender> of = job -> Objects.requireNonNull(ours.get(job));
        // perftest counts rather than times. These counts take about as long as our runs in the lab.
        int small = Math.ceilDiv(bench.millis() * 8, 128) * 128;
        int large = Math.max(bench.millis() / 20, 8);
        Contender plain = Tools.perftestBandwidth("ib_send_bw", 64, small);
        List<Contender> tuned = List.of(
                plain,
                Tools.perftestBandwidth("ib_send_bw -l 16 -I 64", 64, small),
                Tools.perftestBandwidth("ib_send_bw -l 64 -I 64", 64, small),
                Tools.perftestBandwidth("ib_send_bw -l 64", 64, small));
        return List.of(
                new Row(
                        "64 B round trip",
                        MEDIAN_NANOS,
                        "at most 1.1",
                        of.apply(LATENCY),
                        Tools.perftestLatency("ib_send_lat", 2, small / 4)),
                new Row("64 B messages", MESSAGES_PER_SECOND, "at least 10", of.apply(RATE), plain),
                new Row(
                        "64 B messages, against its best settings",
                        MESSAGES_PER_SECOND,
                        of.apply(RATE),
                        tuned,
                        "over 1"),
                new Row(
                        "64 B messages, packing off",
                        MESSAGES_PER_SECOND,
                        of.apply(RATE + UNPACKED),
                        tuned,
                        "at least 0.9"),
                bulkRow("1 MiB messages", of.apply(bulk("bandwidth")), "ib_send_bw", large),
                bulkRow("1 MiB WRITE", of.apply(bulk("write")), "ib_write_bw", large),
                bulkRow("1 MiB READ", of.apply(bulk("read")), "ib_read_bw", large),
                new Row(
                        "64 B READ",
                        MEDIAN_NANOS,
                        "at most 1.2",
                        of.apply(READ_LATENCY),
                        Tools.perftestLatency("ib_read_lat", 1, small / 4)));
    }

    private static String bulk(String work) {
        return "work=" + work + " size=" + MEBIBYTE;
    }

    private static Row bulkRow(String title, Contender ours, String tool, int count) {
        return new Row(title, BYTES_PER_SECOND, "at least 0.95", ours, Tools.perftestBandwidth(tool, MEBIBYTE, count));
    }

    static List<Row> paths(Bench bench) {
        Map<String, Contender> ours = relay(
                bench,
                RdmaPaths.jobs(1).stream().map(job -> "work=bandwidth " + job).toList());
        return RdmaPaths.rows(BYTES_PER_SECOND, 1, job -> Objects.requireNonNull(ours.get("work=bandwidth " + job)));
    }

    /** A contender for each job. */
    private static Map<String, Contender> relay(Bench bench, List<String> work) {
        String start = HostSuites.entrant("rdmacm", FarHost.address());
        SequencedMap<String, String> jobs = new LinkedHashMap<>();
        work.forEach(job -> jobs.put(job, start + job));
        return bench.jvms().relay(jobs).stream().collect(Collectors.toMap(Contender::name, contender -> contender));
    }
}
