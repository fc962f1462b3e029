package io.farwire.benchmarks.scale;

import io.farwire.benchmarks.Bench;
import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.HostSuites;
import io.farwire.benchmarks.Row;
import io.farwire.testkit.Lab;
import java.util.ArrayList;
import java.util.List;

/** What 100, 1,000 and 10,000 idle connections cost, and what they and churn do to a busy one. */
public final class ScaleSuite {
    private static final List<String> TRANSPORTS = List.of("shm", "tcp");

    /** Two rests of every connection. The compiler is still at work on the heartbeat after the first. */
    private static final int SETTLE_SECONDS = 60;

    /** One whole rest of a quiet connection's heartbeat. */
    private static final int IDLE_SECONDS = 26;

    /** The pool's sweep follows the last link's release. */
    private static final int RDMA_SETTLE_SECONDS = 48;

    /** An emulated guest makes only a few connections a second. */
    private static final List<Crowd> IN_THE_LAB = Crowd.upTo(1000, "take too long in the lab");

    /**
     * For runs that measure only memory. In the lab, compiling for speed and spinning would take most of their time. And the serial collector
     * would leave some garbage in place.
     */
    static final String[] FOR_MEMORY = {
        "-XX:TieredStopAtLevel=1", "-XX:CompileThresholdScaling=1", "-XX:MarkSweepDeadRatio=0", "-Dfarwire.wait=sleep"
    };

    private ScaleSuite() {}

    public static List<Row> rows(Bench bench) {
        List<Row> rows = new ArrayList<>();
        IdleRuns runs = new IdleRuns(bench, 16384, SETTLE_SECONDS, IDLE_SECONDS);
        for (String transport : TRANSPORTS) {
            for (Crowd crowd : crowdsOn(transport)) {
                Contender ours = runs.ours(bench.jvms(), FarwireScaleProgram.class, crowd, listen(transport));
                Contender netty = runs.netty(crowd);
                String of = crowd.title("on " + transport);
                rows.add(new Row(of + "CPU of the busier end", Figure.PERCENT_OF_A_CORE, "at most 1%", ours, netty));
                rows.add(new Row(of + "heap for each", Figure.LIVE_HEAP_BYTES, "", ours, netty));
                rows.add(new Row(of + "descriptors for each", Figure.DESCRIPTORS, "", ours, netty));
                rows.add(new Row(of + "connects, one at a time", Figure.MESSAGES_PER_SECOND, "", ours, netty));
                if (transport.equals("shm")) {
                    rows.add(new Row(
                            of + "resident rings for each", Figure.SHARED_BYTES, "at most 32 KiB", ours, netty));
                }
            }
        }
        String churn = "work=churn size=64";
        Contender netty = IdleRuns.nettyJvms(bench).contender(IdleRuns.NETTY, EpollScaleProgram.class, churn);
        for (String transport : TRANSPORTS) {
            rows.add(HostSuites.besideIdleConnections(
                    bench, transport, crowdsOn(transport).getLast().count()));
            rows.add(new Row(
                    "64 B round trip during churn, 99th percentile: " + transport,
                    Figure.P99_NANOS,
                    "",
                    bench.jvms()
                            .contender(
                                    "churn " + transport, FarwireScaleProgram.class, churn + " " + listen(transport)),
                    netty));
        }
        rows.addAll(NioScaleSuite.onSharedMemory(bench, runs));
        return rows;
    }

    /** Both ends are on this machine's first device. Netty locks nothing, so these rows have no peer. */
    public static List<Row> onRdma(Bench bench) {
        List<Row> rows = new ArrayList<>();
        IdleRuns runs = new IdleRuns(bench, 2048, RDMA_SETTLE_SECONDS, 1);
        String host = Lab.ipv4().getHostAddress();
        for (Crowd crowd : Lab.inGuest() ? IN_THE_LAB : crowdsOn("rdma")) {
            Contender ours =
                    runs.ours(bench.jvms(FOR_MEMORY), FarwireScaleProgram.class, crowd, "listen=rdma://" + host + ":0");
            String of = crowd.title("on RDMA");
            rows.add(new Row(
                    of + "locked for each, with its queues", Figure.LOCKED_BYTES, "its queues and 4 KiB", ours));
            rows.add(new Row(of + "heap for each", Figure.LIVE_HEAP_BYTES, "", ours));
            rows.add(new Row(of + "registrations for each", Figure.MEMORY_REGIONS, "none of its own", ours));
        }
        for (Crowd crowd : Lab.inGuest() ? IN_THE_LAB : NioScaleSuite.crowds()) {
            rows.addAll(NioScaleSuite.onRdma(bench, runs, crowd, host));
        }
        return rows;
    }

    /** Shared memory has a Unix socket beside the TCP one. */
    private static List<Crowd> crowdsOn(String transport) {
        return Crowd.thatFit(transport.equals("shm") ? 2 : 1, 0);
    }

    private static String listen(String transport) {
        return "listen=" + transport + "://127.0.0.1:0";
    }
}
