import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import scala.Tuple2;

/**
 * An ordinary Spark job: {@code BYTES PARTITIONS}. For each line of its input it sorts that many bytes of random rows,
 * and then joins two tables of half as many. For both it prints the line, a digest of the result, the bytes that Spark
 * says it shuffled, and the time.
 */
final class Shuffle extends SparkListener {
    private static final int ROW_BYTES = 4000;

    private final JavaSparkContext spark;
    private final int partitions;
    private final AtomicLong written = new AtomicLong();
    private final AtomicLong fetched = new AtomicLong();

    private Shuffle(JavaSparkContext spark, int partitions) {
        this.spark = spark;
        this.partitions = partitions;
    }

    public static void main(String[] arguments) throws TimeoutException {
        int rows = (int) Math.ceilDiv(Long.parseLong(arguments[0]), 2 * ROW_BYTES) * 2;
        try (var spark = new JavaSparkContext(new SparkConf().setAppName("shuffle"))) {
            var job = new Shuffle(spark, Integer.parseInt(arguments[1]));
            spark.sc().addSparkListener(job);
            for (String label; (label = IO.readln()) != null; ) {
                job.report(label + " sort", rows, () -> job.sort(rows));
                job.report(label + " join", rows / 2, () -> job.join(rows / 2));
                // Spark deletes a shuffle's files once the driver has collected its last reference.
                System.gc();
            }
        }
    }

    private List<Long> sort(int rows) {
        return table(rows, 1)
                .sortByKey()
                .map(row -> row._1() + checksum(row._2()))
                .collect();
    }

    private List<Long> join(int rows) {
        List<Long> unordered = table(rows, 2)
                .join(table(rows, 3))
                .map(row -> row._1()
                        + (checksum(row._2()._1()) << 32)
                        + checksum(row._2()._2()))
                .collect();
        return unordered.stream().sorted().toList();
    }

    /** Distinct keys in no order, with values that do not compress. */
    private JavaPairRDD<Long, byte[]> table(int rows, long seed) {
        int step = partitions;
        return spark.parallelize(IntStream.range(0, step).boxed().toList(), step)
                .flatMapToPair(first -> Stream.iterate(first, number -> number < rows, number -> number + step)
                        .map(number -> row(number * 0x9E3779B97F4A7C15L, seed))
                        .iterator());
    }

    private static Tuple2<Long, byte[]> row(long key, long seed) {
        byte[] value = new byte[ROW_BYTES];
        new SplittableRandom(Long.reverse(key) + seed).nextBytes(value);
        return new Tuple2<>(key, value);
    }

    private static long checksum(byte[] value) {
        var crc = new CRC32C();
        crc.update(value);
        return crc.getValue();
    }

    private void report(String name, int rows, Supplier<List<Long>> work) throws TimeoutException {
        long start = System.nanoTime();
        Duration cpuBefore = cpu();
        List<Long> result = work.get();
        long nanos = System.nanoTime() - start;
        long cpuNanos = cpu().minus(cpuBefore).toNanos();
        if (result.size() != rows) {
            throw new IllegalStateException("The " + name + " gave " + result.size() + " rows, not " + rows);
        }
        long digest = result.stream().reduce(0L, (sum, row) -> sum * 31 + row);
        spark.sc().listenerBus().waitUntilEmpty(Duration.ofMinutes(5).toMillis());
        IO.println("%s: digest=%d written=%d fetched=%d nanos=%d cpu=%d"
                .formatted(name, digest, written.getAndSet(0), fetched.getAndSet(0), nanos, cpuNanos));
    }

    /** Of the driver and the executors together. */
    private static Duration cpu() {
        return Stream.concat(
                        Stream.of(ProcessHandle.current()),
                        ProcessHandle.current().descendants())
                .flatMap(process -> process.info().totalCpuDuration().stream())
                .reduce(Duration.ZERO, Duration::plus);
    }

    @Override
    public void onTaskEnd(SparkListenerTaskEnd task) {
        written.addAndGet(task.taskMetrics().shuffleWriteMetrics().bytesWritten());
        fetched.addAndGet(task.taskMetrics().shuffleReadMetrics().remoteBytesRead());
    }
}
