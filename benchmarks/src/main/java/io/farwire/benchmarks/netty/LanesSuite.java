package io.farwire.benchmarks.netty;

import io.farwire.benchmarks.Bench;
import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.JvmPair;
import io.farwire.benchmarks.Row;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Small requests beside a stream of 64 MiB messages, on lanes of one connection and on two streams of one gRPC channel. */
public final class LanesSuite {
    static final int BULK_BYTES = 64 << 20;

    /** The largest frame on shared memory and TCP. */
    private static final double PIECE_BYTES = 64 << 10;

    private LanesSuite() {}

    public static List<Row> rows(Bench bench) {
        Contender grpc = bench.jvms("--sun-misc-unsafe-memory-access=allow")
                .contender("gRPC on epoll, two streams", GrpcProgram.class, "size=64 stack=epoll bulk=true");
        List<Row> rows = new ArrayList<>();
        for (String transport : List.of("shm", "tcp")) {
            JvmPair jvms = bench.jvms();
            String job = "size=64 listen=" + transport + "://127.0.0.1:0 work=";
            Contender idle = jvms.contender("idle", LanesProgram.class, job + "requests");
            Contender alone = jvms.contender("the stream alone", LanesProgram.class, job + "bulk");
            Contender both = jvms.contender(transport + " lanes", LanesProgram.class, job + "both");
            Contender bound = new Contender(
                    "twice idle, and one piece",
                    () -> Map.of(
                            Figure.P99_NANOS,
                            2 * measure(idle, Figure.P99_NANOS)
                                    + 1e9 * PIECE_BYTES / measure(alone, Figure.BYTES_PER_SECOND)));
            String work = "64 B request beside the stream, 99th percentile, " + transport;
            rows.add(new Row(work, Figure.P99_NANOS, "at most 1", both, bound));
            rows.add(new Row(work, Figure.P99_NANOS, "at most 1", both, grpc));
            rows.add(new Row("The stream meanwhile, " + transport, Figure.BYTES_PER_SECOND, "", both, alone));
        }
        return rows;
    }

    private static double measure(Contender contender, Figure figure) {
        return Objects.requireNonNull(contender.run().get().get(figure));
    }
}
