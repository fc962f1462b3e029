package io.farwire.integration;

import static io.farwire.integration.Kafka.RECORD_BYTES;
import static io.farwire.integration.Launcher.finish;
import static io.farwire.testkit.Driver.RXE;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Fault;
import io.farwire.testkit.Lab;
import io.farwire.testkit.LongTest;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@LongTest
class KafkaTest {
    @TempDir
    Path scratch;

    @Test
    void aMillionRecordsCrossSharedMemoryBesideAPlainClientAndThroughABrokersDeath() throws IOException {
        int records = 1_000_000;
        long bytes = (long) records * RECORD_BYTES;
        Launcher farwire = Launcher.sharedMemory().quick();
        try (Kafka kafka = Kafka.start(farwire, scratch);
                Child plain = kafka.client(Launcher.plain().quick(), "produce,hold,consume", "plain", 50_000);
                Child consumer = kafka.client(farwire, "consume", "upgraded", records);
                Child producer = kafka.client(farwire, "produce,hold", "upgraded", records)) {
            plain.awaitLine("under way");
            consumer.awaitLine("under way");
            assertStatusShowsBothKindsOfClient(kafka.broker(), consumer);
            Traffic killed = kafka.stop(Child.Signal.KILL);
            plain.stdin().close();
            producer.stdin().close();
            kafka.restart();

            assertThat(finish(producer).stdout()).contains("produced 1000000\n");
            assertThat(finish(consumer).stdout()).contains("verified 1000000\n");
            assertThat(finish(plain).stdout()).contains("produced 50000\n", "verified 50000\n");
            Traffic restarted = kafka.stop(Child.Signal.TERM);

            assertThat(new Traffic(producer.stderr()).sentOver("shm"))
                    .as(producer.stderr())
                    .isGreaterThan(bytes);
            assertThat(new Traffic(consumer.stderr()).receivedOver("shm"))
                    .as(consumer.stderr())
                    .isGreaterThan(bytes);
            assertThat(killed.transports()).as(killed.log()).contains("shm", "tcp");
            assertThat(restarted.transports()).as(restarted.log()).contains("shm", "tcp");
            assertThat(restarted.receivedOver("shm")).as(restarted.log()).isGreaterThan(bytes / 2);
            assertThat(restarted.sentOver("shm")).as(restarted.log()).isGreaterThan(bytes / 2);
        }
    }

    @Test
    @RdmaTest
    @OnlyOn(value = RXE, guest = true)
    void recordsCrossRdma() throws IOException {
        int records = 20_000;
        long bytes = (long) records * RECORD_BYTES;
        Launcher farwire = Launcher.rdma().quick();
        try (Kafka kafka = Kafka.start(farwire, scratch)) {
            Child client = finish(kafka.client(farwire, "produce,consume", "upgraded", records));
            assertThat(client.stdout()).contains("produced 20000\n", "verified 20000\n");

            var traffic = new Traffic(client.stderr());
            assertThat(traffic.transports()).as(traffic.log()).containsOnly("rdma");
            assertThat(traffic.sentOver("rdma")).as(traffic.log()).isGreaterThan(bytes);
            assertThat(traffic.receivedOver("rdma")).as(traffic.log()).isGreaterThan(bytes);
        }
    }

    @Test
    @RdmaTest
    @OnlyOn(value = RXE, guest = true)
    void aProducerSeesNothingWhenTheCardIsRemovedAndPutBack() throws IOException {
        Launcher farwire = Launcher.rdma().quick();
        try (Kafka kafka = Kafka.start(farwire, scratch);
                Child producer = kafka.client(farwire, "produce,hold,consume", "upgraded", 4_000)) {
            producer.awaitLine("under way", Launcher.TIMEOUT);
            long connections = connectionsOf(producer);
            // Kafka warns once of a topic that it then creates.
            int beforeTheFault = producer.stderr().length();
            try (Fault _ = Lab.removeDevice(Lab.device())) {
                Await.until(
                        "the move to TCP",
                        Launcher.TIMEOUT,
                        () -> producer.stderr().contains("has a new path: tcp"));
            }
            Await.until(
                    "the return to RDMA",
                    Launcher.TIMEOUT,
                    () -> producer.stderr().contains("has a new path: rdma"));
            assertThat(connectionsOf(producer)).as(producer.stderr()).isEqualTo(connections);
            producer.stdin().close();

            assertThat(finish(producer).stdout()).contains("produced 4000\n", "verified 4000\n");
            assertThat(producer.stderr().substring(beforeTheFault)).doesNotContain("org.apache.kafka");
        }
    }

    /** The broker has each of the consumer's sockets on shared memory, under the same addresses, and the plain client's on TCP. */
    private static void assertStatusShowsBothKindsOfClient(Child broker, Child consumer) {
        List<JsonObject> ofConsumer = connectionsInStatus(consumer);
        List<JsonObject> ofBroker = connectionsInStatus(broker);

        assertThat(ofConsumer)
                .isNotEmpty()
                .allMatch(connection -> connection.getString("transport").equals("shm"));
        assertThat(ofBroker)
                .filteredOn(connection -> ofConsumer.stream()
                        .anyMatch(own -> own.getString("local").equals(connection.getString("remote"))))
                .isNotEmpty()
                .allSatisfy(connection -> {
                    assertThat(connection.getString("transport")).isEqualTo("shm");
                    assertThat(connection.getBoolean("encrypted")).isFalse();
                    assertThat(connection.getJsonArray("paths").getJsonObject(0).getLong("bytes"))
                            .isPositive();
                });
        assertThat(ofBroker)
                .filteredOn(connection -> connection.getString("transport").equals("tcp"))
                .isNotEmpty()
                .allSatisfy(connection ->
                        assertThat(connection.getString("plain_socket")).isNotEmpty());
    }

    /** Without those that Kafka has only begun to open, which have no port yet. */
    private static List<JsonObject> connectionsInStatus(Child program) {
        return Status.list(Status.of(program.pid()), "connections").stream()
                .filter(connection -> !connection.getString("local").endsWith(":0"))
                .toList();
    }

    /** How many it has opened. */
    private static long connectionsOf(Child client) {
        return client.stderr()
                .lines()
                .filter(line -> line.contains("transport="))
                .count();
    }
}
