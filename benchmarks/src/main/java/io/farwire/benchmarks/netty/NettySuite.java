package io.farwire.benchmarks.netty;

import static io.farwire.benchmarks.Figure.BYTES_PER_SECOND;
import static io.farwire.benchmarks.Figure.CPU_NANOS_PER_MESSAGE;
import static io.farwire.benchmarks.Figure.MEDIAN_NANOS;

import io.farwire.benchmarks.Bench;
import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.FarwireProgram;
import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.JvmPair;
import io.farwire.benchmarks.Program;
import io.farwire.benchmarks.Row;
import java.util.ArrayList;
import java.util.List;

/** The Netty transport over shared memory. CPU time is that of both processes. */
public final class NettySuite {
    private static final String OURS = " stack=farwire farwire.transports=shm";
    private static final String ECHO = "work=latency size=64";
    private static final String SPIN = " farwire.wait=spin";

    private final Bench bench;
    private final List<Row> rows = new ArrayList<>();

    private NettySuite(Bench bench) {
        this.bench = bench;
    }

    public static List<Row> rows(Bench bench) {
        NettySuite suite = new NettySuite(bench);
        suite.compare("64 B echo round trip", MEDIAN_NANOS, "at most 0.2", ChannelProgram.class, ECHO);
        suite.compare(
                "64 KiB streaming", BYTES_PER_SECOND, "at least 2", ChannelProgram.class, "work=stream size=65536");
        suite.compare("gRPC unary round trip", MEDIAN_NANOS, "at most 0.7", GrpcProgram.class, "size=64");
        suite.rows.add(new Row(
                "64 B echo round trip, both spinning",
                MEDIAN_NANOS,
                "at most 3",
                suite.jvms().contender("Netty on Farwire, spinning", ChannelProgram.class, ECHO + OURS + SPIN),
                bench.jvms()
                        .contender("our core API", FarwireProgram.class, "listen=shm://127.0.0.1:0 " + ECHO + SPIN)));
        return suite.rows;
    }

    /** Epoll always sleeps, and our default spins briefly first, so we also run sleeping. */
    private void compare(String work, Figure figure, String target, Class<? extends Program> program, String job) {
        JvmPair ours = jvms();
        Contender usual = ours.contender(work, program, job + OURS);
        Contender epoll = jvms().contender("Netty epoll", program, job + " stack=epoll");
        Contender sleeping = ours.contender(work + ", sleeping", program, job + OURS + " farwire.wait=sleep");
        rows.add(new Row(work, figure, target, usual, epoll));
        rows.add(new Row(work + ": CPU for each", CPU_NANOS_PER_MESSAGE, "", usual, epoll));
        rows.add(new Row(work + ", both sleeping", figure, "", sleeping, epoll));
        rows.add(new Row(work + ", both sleeping: CPU for each", CPU_NANOS_PER_MESSAGE, "", sleeping, epoll));
    }

    private JvmPair jvms() {
        return bench.jvms("-Dio.netty.leakDetection.level=disabled", "--sun-misc-unsafe-memory-access=allow");
    }
}
