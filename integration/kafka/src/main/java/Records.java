import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * An ordinary Kafka client: {@code ADDRESS ROLE[,ROLE...] TOPIC COUNT SIZE}. Each record's partition, offset and bytes
 * follow from its number, so the consumer notices any that is lost, repeated, misplaced or changed.
 *
 * <p>The roles are {@code produce} and {@code consume}. With {@code hold}, the producer keeps back the last half until
 * it reads a line.
 */
record Records(String address, String topic, int count, int size) {
    private static final int PARTITIONS = 4;
    private static final int TIMEOUT_MILLIS = 300_000;

    public static void main(String[] arguments) throws InterruptedException {
        Thread.setDefaultUncaughtExceptionHandler((_, thrown) -> fail(thrown));
        List<String> roles = List.of(arguments[1].split(","));
        var records =
                new Records(arguments[0], arguments[2], Integer.parseInt(arguments[3]), Integer.parseInt(arguments[4]));
        if (roles.contains("consume")) {
            new Thread(records::consume).start();
        }
        if (roles.contains("produce")) {
            records.produce(roles.contains("hold"));
        }
    }

    private void produce(boolean hold) {
        var acknowledged = new AtomicInteger();
        var config = config(Map.of("max.block.ms", TIMEOUT_MILLIS, "delivery.timeout.ms", 2 * TIMEOUT_MILLIS));
        try (var producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer())) {
            for (int number = 0; number < count; number++) {
                if (hold && number == count / 2) {
                    IO.readln();
                }
                producer.send(new ProducerRecord<>(topic, number % PARTITIONS, null, value(number)), (_, failure) -> {
                    if (failure != null) {
                        fail(failure);
                    }
                    acknowledged.incrementAndGet();
                });
            }
        }
        IO.println("produced " + acknowledged);
    }

    private void consume() {
        long[] next = new long[PARTITIONS];
        var config =
                config(Map.of("group.id", topic, "enable.auto.commit", false, "session.timeout.ms", TIMEOUT_MILLIS));
        try (var consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.subscribe(List.of(topic), new ConsumerRebalanceListener() {
                @Override
                public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                    partitions.forEach(partition -> consumer.seek(partition, next[partition.partition()]));
                }

                @Override
                public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}
            });
            for (int verified = 0; verified < count; ) {
                for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofSeconds(1))) {
                    verify(record, next[record.partition()]++);
                    if (++verified == count / 10) {
                        IO.println("under way");
                    }
                }
            }
        }
        IO.println("verified " + Arrays.stream(next).sum());
    }

    private void verify(ConsumerRecord<byte[], byte[]> record, long offset) {
        if (record.offset() != offset
                || !Arrays.equals(record.value(), value(offset * PARTITIONS + record.partition()))) {
            throw new IllegalStateException("Not what was sent to offset " + offset + ": " + record);
        }
    }

    private byte[] value(long number) {
        byte[] value = new byte[size];
        new SplittableRandom(number).nextBytes(value);
        return value;
    }

    /** The timeouts are long, so that a stall hangs the test rather than being retried out of sight. */
    private Map<String, Object> config(Map<String, Object> own) {
        var config = new HashMap<>(own);
        config.put("bootstrap.servers", address);
        config.put("request.timeout.ms", TIMEOUT_MILLIS);
        config.put("socket.connection.setup.timeout.ms", TIMEOUT_MILLIS);
        config.put("socket.connection.setup.timeout.max.ms", TIMEOUT_MILLIS);
        config.put("enable.metrics.push", false);
        return config;
    }

    private static void fail(Throwable thrown) {
        thrown.printStackTrace();
        Runtime.getRuntime().halt(1);
    }
}
