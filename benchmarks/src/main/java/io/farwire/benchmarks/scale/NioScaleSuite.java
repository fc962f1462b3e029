package io.farwire.benchmarks.scale;

import io.farwire.benchmarks.Bench;
import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.Row;
import io.farwire.benchmarks.nio.NioSuite;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What an idle socket costs once the NIO provider has upgraded it. */
final class NioScaleSuite {
    /** The provider upgrades no connection once it would leave the program fewer. */
    private static final int RESERVED_DESCRIPTORS = 2048;

    private NioScaleSuite() {}

    /** A socket on RDMA has a second descriptor set aside too. */
    static List<Crowd> crowds() {
        return Crowd.thatFit(2, RESERVED_DESCRIPTORS);
    }

    static List<Row> onSharedMemory(Bench bench, IdleRuns runs) {
        List<Row> rows = new ArrayList<>();
        for (Crowd crowd : crowds()) {
            Contender ours = runs.ours(
                    NioSuite.withProvider(bench, "127.0.0.1"),
                    NioScaleProgram.class,
                    crowd,
                    "host=127.0.0.1 transport=shm");
            Contender netty = runs.netty(crowd);
            String of = crowd.title("NIO sockets on shm");
            rows.add(new Row(of + "CPU of the busier end", Figure.PERCENT_OF_A_CORE, "at most 1%", ours, netty));
            rows.add(new Row(of + "descriptors for each", Figure.DESCRIPTORS, "2", ours, netty));
            rows.add(new Row(of + "heap for each", Figure.LIVE_HEAP_BYTES, "at most 32 KiB", ours, netty));
            rows.add(new Row(of + "resident rings for each", Figure.SHARED_BYTES, "at most 32 KiB", ours, netty));
        }
        return rows;
    }

    static List<Row> onRdma(Bench bench, IdleRuns runs, Crowd crowd, String host) {
        // The ends share a host, where shared memory would come first.
        String[] flags = Stream.concat(
                        Stream.of("-Dfarwire.transports=rdma", "-Dfarwire.upgrade-timeout=2m"),
                        Stream.of(ScaleSuite.FOR_MEMORY))
                .toArray(String[]::new);
        Contender ours = runs.ours(
                NioSuite.withProvider(bench, host, flags),
                NioScaleProgram.class,
                crowd,
                "host=" + host + " transport=rdma");
        String of = crowd.title("NIO sockets on RDMA");
        return List.of(
                new Row(of + "heap for each", Figure.LIVE_HEAP_BYTES, "at most 32 KiB", ours),
                new Row(of + "pinned for each", Figure.LOCKED_BYTES, "its queues and 4 KiB", ours),
                new Row(of + "descriptors for each", Figure.DESCRIPTORS, "at most 2", ours));
    }
}
