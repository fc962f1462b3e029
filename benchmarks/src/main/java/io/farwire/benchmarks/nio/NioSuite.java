package io.farwire.benchmarks.nio;

import static io.farwire.benchmarks.Figure.BYTES_PER_SECOND;
import static io.farwire.benchmarks.Figure.CPU_NANOS_PER_MESSAGE;
import static io.farwire.benchmarks.Figure.MEDIAN_NANOS;

import io.farwire.benchmarks.Bench;
import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.JvmPair;
import io.farwire.benchmarks.Row;
import java.util.ArrayList;
import java.util.List;

/** A selector program on the provider, against the same on the JDK's own. CPU time is that of both ends together. */
public final class NioSuite {
    private static final String ECHO = "work=echo size=64";
    private static final String STREAM = "work=stream size=65536";

    private NioSuite() {}

    public static List<Row> rows(Bench bench) {
        JvmPair jdk = bench.jvms();
        JvmPair upgraded = withProvider(bench, "127.0.0.1");
        // Both ends are on 127.0.0.1, so neither is the other's peer.
        JvmPair passedOver = withProvider(bench, "127.0.0.2");
        Contender jdkEcho = run("the JDK", jdk, ECHO, "tcp");
        Contender jdkStream = run("the JDK", jdk, STREAM, "tcp");
        Contender echo = run("echo, upgraded", upgraded, ECHO, "shm");
        Contender stream = run("stream, upgraded", upgraded, STREAM, "shm");
        Contender tcpEcho = run("echo, on TCP", passedOver, ECHO, "tcp");
        Contender tcpStream = run("stream, on TCP", passedOver, STREAM, "tcp");
        return List.of(
                new Row("Selector echo, 64 B round trip", MEDIAN_NANOS, "at most 0.33", echo, jdkEcho),
                cpu("round trip", echo, jdkEcho),
                new Row("Selector streaming, 64 KiB writes", BYTES_PER_SECOND, "at least 1.5", stream, jdkStream),
                cpu("write", stream, jdkStream),
                new Row("Selector echo that stays on TCP", MEDIAN_NANOS, "at most 1.1", tcpEcho, jdkEcho),
                cpu("round trip", tcpEcho, jdkEcho),
                new Row("Selector streaming that stays on TCP", BYTES_PER_SECOND, "at least 0.9", tcpStream, jdkStream),
                cpu("write", tcpStream, jdkStream));
    }

    static Row cpu(String unit, Contender ours, Contender peer) {
        return new Row("CPU time for each " + unit + " of that", CPU_NANOS_PER_MESSAGE, "", ours, peer);
    }

    /** JVMs that run the provider, and upgrade their connections to these networks. */
    public static JvmPair withProvider(Bench bench, String peers, String... more) {
        List<String> flags = new ArrayList<>(List.of(
                "-Djava.nio.channels.spi.SelectorProvider=io.farwire.nio.FarwireSelectorProvider",
                "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
                "-Dfarwire.peers=" + peers));
        flags.addAll(List.of(more));
        return bench.jvms(flags.toArray(String[]::new));
    }

    private static Contender run(String name, JvmPair jvms, String work, String transport) {
        return jvms.contender(name, SelectorProgram.class, work + " transport=" + transport);
    }
}
