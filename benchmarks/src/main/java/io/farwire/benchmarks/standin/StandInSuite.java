package io.farwire.benchmarks.standin;

import static io.farwire.benchmarks.Figure.CALLS_PER_MESSAGE;
import static io.farwire.benchmarks.Figure.COMPLETIONS_PER_MESSAGE;
import static io.farwire.benchmarks.Figure.COPIES_PER_MESSAGE;
import static io.farwire.benchmarks.Figure.CPU_NANOS_PER_MESSAGE;
import static io.farwire.benchmarks.Figure.HEAP_BYTES_PER_MESSAGE;
import static io.farwire.benchmarks.Figure.MESSAGES_PER_SECOND;
import static io.farwire.benchmarks.Figure.POSTS_PER_MESSAGE;

import io.farwire.benchmarks.Bench;
import io.farwire.benchmarks.Contender;
import io.farwire.benchmarks.Figure;
import io.farwire.benchmarks.Job;
import io.farwire.benchmarks.JvmPair;
import io.farwire.benchmarks.RdmaPaths;
import io.farwire.benchmarks.Row;
import io.farwire.testkit.Child;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Farwire beside a plain C loop, both over the stand-in. Times are the CPU time of the one thread that runs both ends. */
public final class StandInSuite {
    /** Where {@code ./bench} has built the C programs. */
    private static final String FOLDER = System.getProperty("bench.native", "");

    private StandInSuite() {}

    public static List<Row> rows(Bench bench) {
        Contender lists = plainLoop(bench, "C, lists of 16", 16);
        Contender singly = plainLoop(bench, "C, one at a time", 1);
        JvmPair messenger = jvms(bench);
        Contender verbs = ours(jvms(bench), "work=verbs list=16 size=64");
        Contender single = ours(messenger, "work=single size=64");
        Contender stream = ours(jvms(bench), "work=stream size=64");
        Contender echo = ours(messenger, "work=echo size=64");
        Contender read = ours(jvms(bench), "work=read size=64");

        List<Row> rows = new ArrayList<>();
        rows.add(new Row("`farwire-verbs`, lists of 16", CPU_NANOS_PER_MESSAGE, "at most 1.5", verbs, lists));
        rows.addAll(counts(verbs, lists));
        rows.add(new Row("Messenger, one 64 B message at a time", CPU_NANOS_PER_MESSAGE, "at most 5", single, singly));
        rows.addAll(counts(single, singly));
        rows.add(new Row("Messenger, streaming 64 B", MESSAGES_PER_SECOND, "over 1", stream, singly));
        rows.addAll(counts(stream, singly));
        rows.add(new Row("Messenger, 64 B round trip", CPU_NANOS_PER_MESSAGE, "", echo));
        rows.add(new Row("Messenger, one 64 B READ at a time", CPU_NANOS_PER_MESSAGE, "", read));
        rows.add(new Row("Heap for each round trip", HEAP_BYTES_PER_MESSAGE, "0", echo));
        rows.add(new Row("Heap for each streamed message", HEAP_BYTES_PER_MESSAGE, "0", stream));
        return rows;
    }

    private static List<Row> counts(Contender ours, Contender peer) {
        return List.of(
                new Row("- native calls for each", CALLS_PER_MESSAGE, "", ours, peer),
                new Row("- posts for each", POSTS_PER_MESSAGE, "", ours, peer),
                new Row("- completions for each", COMPLETIONS_PER_MESSAGE, "", ours, peer),
                new Row("- copies for each", COPIES_PER_MESSAGE, "", ours));
    }

    /** What each path costs this side of the card. All include the one copy that the stand-in makes as the card. */
    public static List<Row> paths(Bench bench) {
        JvmPair jvms = jvms(bench);
        return RdmaPaths.rows(CPU_NANOS_PER_MESSAGE, 2, true, job -> ours(jvms, "work=buffers " + job));
    }

    /** Like ConnectX, the stand-in stays in user space, so it is called as that is. */
    private static JvmPair jvms(Bench bench) {
        return bench.jvms("-Dfarwire.verbs.library=" + FOLDER + "/libstandin.so", "-Dfarwire.verbs.provider=mlx5");
    }

    private static Contender ours(JvmPair jvms, String job) {
        return jvms.contender(job, StandInProgram.class, "farwire.wait=spin " + job);
    }

    private static Contender plainLoop(Bench bench, String name, int list) {
        return new Contender(name, () -> {
            String output = Child.run(FOLDER + "/plain_loop", String.valueOf(list), String.valueOf(bench.millis()));
            Map<Figure, Double> figures = new EnumMap<>(Figure.class);
            Job.parse(List.of(output.strip().split(" ", -1)))
                    .words()
                    .forEach((figure, value) -> figures.put(Figure.valueOf(figure), Double.valueOf(value)));
            return figures;
        });
    }
}
