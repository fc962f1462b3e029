package io.farwire.benchmarks.coldstart;

import static io.farwire.benchmarks.Figure.EXIT_MILLIS;
import static io.farwire.benchmarks.Figure.FIRST_REPLY_MILLIS;
import static io.farwire.benchmarks.Figure.FULL_SPEED_MILLIS;
import static io.farwire.benchmarks.Figure.LISTENING_MILLIS;
import static io.farwire.benchmarks.Figure.MANY_REPLIES_MILLIS;

import io.farwire.benchmarks.Bench;
import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.Row;
import io.farwire.testkit.Child;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Every run starts both its ends afresh, and is timed from the launch of a process. */
public final class ColdStartSuite {
    private ColdStartSuite() {}

    public static List<Row> rows(Bench bench) {
        // In memory, so that the command's syncs do not time the disk.
        Path folder = Path.of(
                Child.run("mktemp", "-d", "/dev/shm/farwire-bench.XXXXXX").strip());
        bench.atEnd(() -> Child.run("rm", "-rf", folder.toString()));
        return Stream.concat(programs(folder).stream(), command(folder).stream())
                .toList();
    }

    private static List<Row> programs(Path folder) {
        EchoPair farwire = EchoPair.of(folder, FarwireEcho.class, "farwire-(core|verbs)-.*");
        EchoPair netty = EchoPair.of(folder, NettyEcho.class, "netty-(common|buffer|transport|resolver)-\\d.*");
        Contender shm = farwire.contender("shm", "SHM");
        Contender tcp = farwire.contender("tcp", "TCP");
        Contender socket = EchoPair.of(folder, SocketEcho.class, "").contender("a plain socket");
        Contender nio = netty.contender("Netty");
        Contender cached = farwire.withCache("SHM").contender("shm, with a cache", "SHM");
        Contender cachedNio = netty.withCache().contender("Netty, with a cache");

        String many = "%,d replies".formatted(FreshProgram.MANY_REPLIES);
        return List.of(
                new Row("Listening", LISTENING_MILLIS, "", shm, nio),
                new Row("First reply, shm", FIRST_REPLY_MILLIS, "", shm, socket),
                new Row("First reply, shm", FIRST_REPLY_MILLIS, "", shm, nio),
                new Row("First reply, tcp", FIRST_REPLY_MILLIS, "", tcp, nio),
                new Row("First reply, shm, with a cache", FIRST_REPLY_MILLIS, "", cached, cachedNio),
                new Row("Full speed, shm", FULL_SPEED_MILLIS, "", shm, socket),
                new Row("Full speed, shm", FULL_SPEED_MILLIS, "", shm, nio),
                new Row("Full speed, tcp", FULL_SPEED_MILLIS, "", tcp, nio),
                new Row("Full speed, shm, with a cache", FULL_SPEED_MILLIS, "", cached, cachedNio),
                new Row(many + ", shm", MANY_REPLIES_MILLIS, "", shm, nio),
                new Row(many + ", tcp", MANY_REPLIES_MILLIS, "", tcp, nio));
    }

    private static List<Row> command(Path folder) {
        InstalledCommand cached = InstalledCommand.in(folder.resolve("cached")).makeCache();
        InstalledCommand plain = InstalledCommand.in(folder.resolve("plain"));
        String without = "without its cache";
        Contender small = cached.send("one byte", "1");
        Contender plainSmall = plain.send(without, "1");
        return List.of(
                new Row("`farwire --version`", EXIT_MILLIS, "", cached.version("version"), plain.version(without)),
                new Row("`farwire receive`, listening", LISTENING_MILLIS, "", small, plainSmall),
                new Row("`farwire send`, one byte", EXIT_MILLIS, "", small, plainSmall),
                new Row(
                        "`farwire send`, 256 MiB",
                        EXIT_MILLIS,
                        "",
                        cached.send("256 MiB", "256M"),
                        plain.send(without, "256M")));
    }

    static double millis(long fromNanos, long toNanos) {
        return (toNanos - fromNanos) / 1e6;
    }
}
