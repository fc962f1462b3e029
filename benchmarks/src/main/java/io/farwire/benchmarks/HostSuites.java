package io.farwire.benchmarks;

import static io.farwire.benchmarks.Figure.BYTES_PER_SECOND;
import static io.farwire.benchmarks.Figure.HEAP_BYTES_PER_MESSAGE;
import static io.farwire.benchmarks.Figure.MEDIAN_NANOS;
import static io.farwire.benchmarks.Figure.MESSAGES;
import static io.farwire.benchmarks.Figure.MESSAGES_PER_SECOND;
import static io.farwire.benchmarks.Figure.P99_NANOS;
import static io.farwire.benchmarks.Figure.PERCENT_OF_A_CORE;

import io.farwire.testkit.Authority;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.SequencedMap;
import java.util.stream.Stream;

/** The comparisons that need no card. */
public final class HostSuites {
    static final String LOOPBACK = "127.0.0.1";

    private static final String SHM = "listen=shm://" + LOOPBACK + ":0 ";
    private static final String TCP = "listen=tcp://" + LOOPBACK + ":0 ";
    private static final String SPIN = " farwire.wait=spin";
    private static final String PING = "work=latency size=64";
    private static final String RATE = "work=rate size=64";
    private static final String LOAD = "a million a second";

    private HostSuites() {}

    /** The start of a job for Farwire in a {@link PairedRunner}. Its connections are not polled between their turns, so they must not time out. */
    static String entrant(String scheme, String host) {
        return "entrant=farwire host=" + host + " listen=" + scheme + "://" + host + ":0 farwire.idle-timeout=0 ";
    }

    static List<Row> sharedMemory(Bench bench) {
        List<Contender> trip = besideAeron(
                bench,
                PING,
                "spinning",
                entrant("shm", LOOPBACK) + PING + SPIN,
                "one cache line each way",
                "entrant=line");
        List<Contender> load = besideAeron(bench, "work=load size=64 rate=1000000");
        String shm = entrant("shm", LOOPBACK);
        List<Contender> rate = besideAeron(
                bench,
                RATE,
                "with 1 MiB rings",
                shm + RATE + " farwire.shm.ring-size=1m",
                "requests",
                shm + "work=requests size=32");
        bench.plot(new Plot.Latency("idle", "64 B round trips over shared memory, one at a time", trip));
        bench.plot(new Plot.Latency("load", "64 B round trips over shared memory, " + LOAD, load));
        return List.of(
                againstAeron("64 B round trip, median", MEDIAN_NANOS, "at most 1", trip),
                againstAeron("64 B round trip, 99th percentile", P99_NANOS, "at most 1", trip),
                new Row(
                        "64 B round trip, median, with `wait=spin`",
                        MEDIAN_NANOS,
                        "",
                        trip.get(3),
                        trip.get(1),
                        trip.get(2)),
                new Row("64 B round trip, against the floor", MEDIAN_NANOS, "", trip.getFirst(), trip.getLast()),
                new Row(
                        "64 B round trip, against UCX",
                        MEDIAN_NANOS,
                        "under 1",
                        trip.getFirst(),
                        Tools.ucxLatency("tag_lat", bench.millis()),
                        Tools.ucxLatency("ucp_am_lat", bench.millis())),
                againstAeron("64 B round trips at " + LOAD + ", median", MEDIAN_NANOS, "", load),
                againstAeron("64 B round trips at " + LOAD + ", 99th percentile", P99_NANOS, "at most 1", load),
                againstAeron("64 B messages", MESSAGES_PER_SECOND, "at least 1.5", rate),
                new Row("64 B messages, both with 1 MiB rings", MESSAGES_PER_SECOND, "", rate.get(3), rate.get(1)),
                new Row(
                        "32 B pipelined requests, against 64 B messages",
                        MESSAGES_PER_SECOND,
                        "at least 0.4",
                        rate.getLast(),
                        rate.getFirst()),
                new Row(
                        "1 MiB messages, from the connection's buffers",
                        BYTES_PER_SECOND,
                        "at least 1.5",
                        ours(bench, SHM + "work=bandwidth size=1048576"),
                        Tools.ucxBandwidth(1 << 20, "auto", bench.millis()),
                        Tools.ucxBandwidth(1 << 20, "inf", bench.millis())));
    }

    /**
     * Farwire, Aeron twice, and the others, given as a name and a job each. Aeron's small term stays in the cache, and
     * its large one needs the driver less often. Either can win.
     */
    private static List<Contender> besideAeron(Bench bench, String work, String... others) {
        SequencedMap<String, String> jobs = new LinkedHashMap<>();
        jobs.put("Farwire", entrant("shm", LOOPBACK) + work);
        for (String term : List.of("1m", "64m")) {
            jobs.put("Aeron IPC, term " + term, "entrant=aeron term=" + term + " " + work);
        }
        for (int i = 0; i < others.length; i += 2) {
            jobs.put(others[i], others[i + 1]);
        }
        return bench.jvms("--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED", "-Dagrona.disable.bounds.checks=true")
                .relay(jobs);
    }

    private static Row againstAeron(String work, Figure figure, String target, List<Contender> relay) {
        return new Row(work, figure, target, relay.get(0), relay.get(1), relay.get(2));
    }

    /** The other two styles with their default settings, against the caller-driven one. */
    static List<Row> blocking(Bench bench) {
        Contender rate = ours(bench, SHM + RATE + SPIN).named("caller-driven");
        return List.of(
                new Row(
                        "64 B blocking request, shared memory",
                        MEDIAN_NANOS,
                        "at most 2",
                        blocking(bench, "latency"),
                        ours(bench, SHM + PING + SPIN).named("caller-driven")),
                new Row(
                        "64 B blocking sends, shared memory",
                        MESSAGES_PER_SECOND,
                        "at least 0.5",
                        blocking(bench, "send"),
                        rate),
                new Row(
                        "64 B sends with futures, shared memory",
                        MESSAGES_PER_SECOND,
                        "at least 0.5",
                        blocking(bench, "futures"),
                        rate));
    }

    private static Contender blocking(Bench bench, String work) {
        return bench.jvms().contender(work, BlockingProgram.class, SHM + "size=64 work=" + work);
    }

    static List<Row> tcp(Bench bench) {
        return Stream.concat(tcpInTheClear(bench).stream(), tcpEncrypted(bench).stream())
                .toList();
    }

    private static List<Row> tcpInTheClear(Bench bench) {
        return List.of(
                new Row(
                        "64 B round trip, spinning",
                        MEDIAN_NANOS,
                        "at most 1.2",
                        ours(bench, TCP + "work=latency size=64" + SPIN),
                        Tools.sockperf(bench.millis())),
                new Row(
                        "64 B round trip, sleeping",
                        MEDIAN_NANOS,
                        "at most 1",
                        ours(bench, TCP + "work=latency size=64 farwire.wait=sleep"),
                        epoll(bench, "work=latency size=64")),
                new Row(
                        "64 B messages, sleeping",
                        MESSAGES_PER_SECOND,
                        "at least 1",
                        ours(bench, TCP + "work=rate size=64 farwire.wait=sleep"),
                        epoll(bench, "work=rate size=64")));
    }

    private static List<Row> tcpEncrypted(Bench bench) {
        Authority authority = new Authority("bench");
        bench.atEnd(authority::close);
        Authority.Identity identity = authority.issue(LOOPBACK);
        String ours = TCP + "farwire.wait=sleep farwire." + String.join(" farwire.", identity.settings()) + " ";
        String theirs =
                "certificate=%s key=%s ca=%s ".formatted(identity.certificate(), identity.privateKey(), identity.ca());
        String large = "work=bandwidth size=1048576";
        Contender oursSmall = ours(bench, ours + RATE);
        Contender oursLarge = ours(bench, ours + large);
        Contender oursPing = ours(bench, ours + PING);
        String tls = "Netty epoll with the JDK's TLS";
        return List.of(
                new Row(
                        "Encrypted 64 B messages",
                        MESSAGES_PER_SECOND,
                        "at least 2",
                        oursSmall,
                        epoll(bench, theirs + RATE).named(tls)),
                new Row(
                        "Encrypted 1 MiB messages",
                        BYTES_PER_SECOND,
                        "at least 1",
                        oursLarge,
                        epoll(bench, theirs + large).named(tls)),
                new Row(
                        "Encrypted 1 MiB messages, against the limit",
                        BYTES_PER_SECOND,
                        "",
                        oursLarge,
                        bench.jvms().contender("the JDK's bare AES-GCM", CipherProgram.class, "size=65536")),
                new Row(
                        "Encrypted 64 B round trip",
                        MEDIAN_NANOS,
                        "",
                        oursPing,
                        epoll(bench, theirs + PING).named(tls)),
                new Row("Heap for each encrypted 64 B message", HEAP_BYTES_PER_MESSAGE, "", oursSmall),
                new Row("Heap for each encrypted 1 MiB message", HEAP_BYTES_PER_MESSAGE, "", oursLarge),
                new Row("Heap for each encrypted round trip", HEAP_BYTES_PER_MESSAGE, "", oursPing));
    }

    /** The client is caller-driven and the server uses callbacks, and the heap figure is the sum of the two. */
    static List<Row> cost(Bench bench) {
        List<Row> rows = new ArrayList<>();
        for (String transport : List.of("shm", "tcp")) {
            String listen = "listen=" + transport + "://" + LOOPBACK + ":0 ";
            JvmPair jvms = bench.jvms();
            for (String work :
                    List.of("latency size=64", "rate size=64", "requests size=32", "bandwidth size=1048576")) {
                rows.add(new Row(
                        "Heap for each message: " + transport + ", " + work.replace(" size=", ", ") + " B",
                        HEAP_BYTES_PER_MESSAGE,
                        "0",
                        jvms.contender(work, FarwireProgram.class, listen + "work=" + work)
                                .once()));
            }
            rows.add(new Row(
                    "64 B messages in a 64 MiB heap that is never collected: " + transport,
                    MESSAGES,
                    "100 million",
                    bench.jvms("-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC", "-Xmx64m")
                            .once("Epsilon", FarwireProgram.class, listen + "work=count size=64 count=100000000")));
            rows.add(besideIdleConnections(bench, transport, 1000));
        }
        rows.add(new Row(
                "An idle node with one connection",
                PERCENT_OF_A_CORE,
                "under 1%",
                bench.jvms().once("idle", FarwireProgram.class, SHM + "work=idle size=64")));
        return rows;
    }

    /** The idle connections share both loops with the busy one. */
    public static Row besideIdleConnections(Bench bench, String transport, int count) {
        String idle = String.format(Locale.ROOT, "%,d", count);
        SequencedMap<String, String> jobs = new LinkedHashMap<>();
        jobs.put("with " + idle, entrant(transport, LOOPBACK) + PING + " idle=" + count);
        jobs.put("with none", entrant(transport, LOOPBACK) + PING);
        List<Contender> both = bench.jvms().relay(jobs);
        return new Row(
                "64 B round trip beside " + idle + " idle connections: " + transport,
                MEDIAN_NANOS,
                "at most 1.1",
                both.getFirst(),
                both.getLast());
    }

    private static Contender ours(Bench bench, String job) {
        return bench.jvms().contender(job, FarwireProgram.class, job);
    }

    private static Contender epoll(Bench bench, String job) {
        return bench.jvms("-Dio.netty.leakDetection.level=disabled", "--sun-misc-unsafe-memory-access=allow")
                .contender("Netty epoll", EpollProgram.class, job);
    }
}
