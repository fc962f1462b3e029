package io.farwire.benchmarks.nio;

import io.farwire.integration.Launcher;
import io.farwire.integration.Spark;
import io.farwire.integration.Traffic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** A Spark cluster, whose turn is a sort and a join. The work is in bytes shuffled. */
final class SparkDeployment implements Deployment {
    private static final long STAGE_BYTES = 1L << 29;

    private final Spark spark;

    SparkDeployment(Launcher launcher, Path scratch) throws IOException {
        spark = Spark.start(launcher, scratch, STAGE_BYTES);
    }

    @Override
    public Turn takeTurn() throws IOException {
        Spark.Round round = spark.shuffle();
        return turn(round.sort()).plus(turn(round.join()));
    }

    private static Turn turn(Spark.Stage stage) {
        return new Turn(STAGE_BYTES, stage.nanos(), stage.cpuNanos());
    }

    @Override
    public List<Traffic> senders() throws IOException {
        return spark.executors();
    }

    @Override
    public void close() {
        spark.close();
    }
}
