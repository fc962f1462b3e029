package io.farwire.benchmarks;

import static io.farwire.benchmarks.Figure.BYTES_PER_SECOND;
import static io.farwire.benchmarks.Figure.HEAP_BYTES_PER_MESSAGE;
import static io.farwire.benchmarks.Figure.MEDIAN_NANOS;
import static io.farwire.benchmarks.Figure.MESSAGES_PER_SECOND;

import java.util.List;

/** The comparisons on an RDMA device. Both ends of every contender use the machine's first. */
final class RdmaSuites {
    private static final int MEBIBYTE = 1 << 20;
    /** One message a SEND needs as many receives as {@code ib_send_bw} posts, rather than a few large ones. */
    private static final String UNPACKED =
            " farwire.rdma.packing=false farwire.rdma.credits=512 farwire.rdma.buffer-size=1k farwire.rdma.send-queue-depth=256";

    private RdmaSuites() {}

    static List<Row> againstPerftest(Bench bench) {
        JvmPair jvms = bench.jvms();
        // perftest counts rather than times. These counts take about as long as our runs in the lab.
        int small = Math.ceilDiv(bench.millis() * 8, 128) * 128;
        int large = Math.max(bench.millis() / 10, 8);
        Contender latency = ours(jvms, "work=latency size=64");
        Contender rate = ours(jvms, "work=rate size=64");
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
                        latency,
                        Tools.perftestLatency("ib_send_lat", 2, small / 4)),
                new Row("64 B messages", MESSAGES_PER_SECOND, "at least 10", rate, plain),
                new Row("64 B messages, against its best settings", MESSAGES_PER_SECOND, rate, tuned, "over 1"),
                new Row(
                        "64 B messages, packing off",
                        MESSAGES_PER_SECOND,
                        ours(jvms, "work=rate size=64" + UNPACKED),
                        tuned,
                        "at least 0.9"),
                bulk("1 MiB messages", jvms, "bandwidth", "ib_send_bw", large),
                bulk("1 MiB WRITE", jvms, "write", "ib_write_bw", large),
                bulk("1 MiB READ", jvms, "read", "ib_read_bw", large),
                new Row(
                        "64 B READ",
                        MEDIAN_NANOS,
                        "at most 1.2",
                        ours(jvms, "work=read-latency size=64"),
                        Tools.perftestLatency("ib_read_lat", 1, small / 4)),
                new Row("Heap for each 64 B message", HEAP_BYTES_PER_MESSAGE, "0", rate),
                new Row("Heap for each 64 B round trip", HEAP_BYTES_PER_MESSAGE, "0", latency));
    }

    private static Row bulk(String title, JvmPair jvms, String work, String tool, int count) {
        return new Row(
                title,
                BYTES_PER_SECOND,
                "at least 0.95",
                ours(jvms, "work=" + work + " size=" + MEBIBYTE),
                Tools.perftestBandwidth(tool, MEBIBYTE, count));
    }

    static List<Row> paths(Bench bench) {
        JvmPair jvms = bench.jvms();
        return RdmaPaths.rows(BYTES_PER_SECOND, 1, job -> ours(jvms, "work=bandwidth " + job));
    }

    private static Contender ours(JvmPair jvms, String job) {
        String listen = "listen=rdmacm://" + FarHost.address() + ":0 farwire.wait=spin ";
        return jvms.contender(job, FarwireProgram.class, listen + job);
    }
}
