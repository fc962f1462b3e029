package io.farwire.faults;

import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.MIB;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Loop;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.LongTest;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A server in a process of its own, with default settings and the JDK's logger, that is told it has 512 MiB. */
class DefaultSettingsTest {
    private static final long CAP_BYTES = 512L * MIB;

    @AutoClose
    private final Node node = Node.open();

    private Child server;

    @AfterEach
    void stop() {
        server.close();
    }

    private String start(String style, Transport transport) {
        server = Child.start(Child.javaCommand(
                List.of("-XX:MaxRAM=" + CAP_BYTES), CappedServer.class, style, transport + "://127.0.0.1:0"));
        return server.awaitLine("listening on ").substring("listening on ".length());
    }

    private void assertStayedWithinTheCap() throws IOException {
        String peak = Files.readAllLines(Path.of("/proc/" + server.pid() + "/status")).stream()
                .filter(line -> line.startsWith("VmHWM:"))
                .findFirst()
                .orElseThrow();
        long bytes = KIB * Long.parseLong(peak.replaceAll("\\D", ""));
        System.out.println("The server's resident memory peaked at " + bytes / MIB + " MiB.");
        assertThat(bytes).isLessThan(CAP_BYTES);
    }

    private static MemorySegment count(int replies) {
        return MemorySegment.ofArray(ByteBuffer.allocate(4)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(replies)
                .array());
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "TCP"})
    void twentyPeersSendTheLargestMessageAtOnce(Transport transport) throws Exception {
        sendAtOnce(20, transport);
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "TCP"})
    @LongTest
    void fiveHundredPeersSendTheLargestMessageAtOnce(Transport transport) throws Exception {
        sendAtOnce(500, transport);
    }

    private void sendAtOnce(int peers, Transport transport) throws Exception {
        String address = start("blocking", transport);
        List<Connection> connections = new ArrayList<>();
        while (connections.size() < peers) {
            connections.add(node.connect(address));
            assertThat(connections.getLast().transport()).isEqualTo(transport);
        }
        MemorySegment message = Arena.ofAuto().allocate(64 * MIB);

        List<CompletableFuture<Void>> senders = connections.stream()
                .map(connection -> inBackground(() -> {
                    try (connection) {
                        connection.send(message);
                    }
                }))
                .toList();

        senders.forEach(CompletableFuture::join);
        Await.until(
                "every message",
                () -> server.stdout()
                                .lines()
                                .filter(("received " + 64 * MIB)::equals)
                                .count()
                        == peers);
        assertThat(server.stderr()).isEmpty();
        assertStayedWithinTheCap();
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "TCP"})
    void workersAnswerAThousandRequestsOfASlowReader(Transport transport) throws Exception {
        String address = start("workers", transport);
        try (Loop loop = node.newLoop();
                Connection client = loop.connect(address)) {
            assertThat(client.transport()).isEqualTo(transport);
            List<CompletableFuture<Long>> lengths = Stream.generate(() -> client.requestAsync(new byte[1], DEADLINE))
                    .limit(1024)
                    .map(reply -> reply.thenApply(message -> {
                        try (message) {
                            return message.length();
                        }
                    }))
                    .toList();
            loop.poll();
            Thread.sleep(2000);

            while (!lengths.stream().allMatch(CompletableFuture::isDone)) {
                loop.poll(Duration.ofSeconds(1));
            }
            assertThat(lengths).allSatisfy(length -> assertThat(length.join()).isEqualTo(CappedServer.REPLY_BYTES));
        }
        assertThat(server.stderr()).isEmpty();
        assertStayedWithinTheCap();
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "TCP"})
    void aGibibyteOfRepliesIsNeverClosed(Transport transport) throws Exception {
        Handler answer = Handler.forRequests((peer, request) -> peer.reply(request.requestId(), payload(0, MIB)));
        try (Connection client = node.connect(start("callbacks", transport), answer)) {
            assertThat(client.transport()).isEqualTo(transport);
            client.request(count(1024), DEADLINE).close();
            client.request(count(0), DEADLINE).close();
        }
        assertThat(server.stderr()).containsOnlyOnce("never closed");
        assertStayedWithinTheCap();
    }

    @Test
    void aHandlerThatBlocksForThirteenSecondsEndsNoConnectionAndIsLoggedWithItsStack() throws Exception {
        String address = start("callbacks", Transport.SHM);
        try (Connection blocker = node.connect(address);
                Connection bystander = node.connect(address)) {
            blocker.send(new byte[] {13});
            server.awaitLine("CappedServer$Callbacks.onMessage");

            bystander.request(count(0), DEADLINE).close();
            blocker.request(count(0), DEADLINE).close();
        }
        assertThat(server.stderr()).containsOnlyOnce("farwire-loop-0 has been stalled");
    }
}
