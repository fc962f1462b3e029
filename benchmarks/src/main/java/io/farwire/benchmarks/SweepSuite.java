package io.farwire.benchmarks;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.stream.IntStream;

/** Streams messages of each size from 8 B to 16 MiB, to a receiver that reads them. */
final class SweepSuite {
    private static final int KIB = 1024;
    private static final int MIB = KIB * KIB;
    private static final List<Integer> SIZES =
            IntStream.rangeClosed(3, 24).mapToObj(power -> 1 << power).toList();

    /** There are many sizes, so each gets this fraction of a run. */
    private static final int SHARE = 5;

    private SweepSuite() {}

    static List<Row> onHost(Bench bench) {
        sweep(bench, "shm", "shm", HostSuites.LOOPBACK);
        sweep(bench, "tcp", "tcp", HostSuites.LOOPBACK);
        return List.of();
    }

    static List<Row> onRdma(Bench bench) {
        sweep(bench, "rdma", "rdmacm", ServerHost.address());
        return List.of();
    }

    private static void sweep(Bench bench, String transport, String scheme, String host) {
        SequencedMap<String, String> jobs = new LinkedHashMap<>();
        for (int size : SIZES) {
            jobs.put(name(size), HostSuites.entrant(scheme, host) + "work=sweep size=" + size);
        }
        bench.plot(new Plot.Sweep(
                transport, SIZES, bench.jvms(bench.millis() / SHARE).relay(jobs)));
    }

    private static String name(int size) {
        return size < KIB ? size + " B" : size < MIB ? size / KIB + " KiB" : size / MIB + " MiB";
    }
}
