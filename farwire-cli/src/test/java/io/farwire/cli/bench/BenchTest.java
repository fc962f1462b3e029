package io.farwire.cli.bench;

import static io.farwire.cli.Farwire.address;
import static io.farwire.cli.Farwire.assertFails;
import static io.farwire.cli.Farwire.field;
import static io.farwire.cli.Farwire.number;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Address;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.cli.Farwire;
import io.farwire.cli.common.Service;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Child.Signal;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** One server takes every client here, good and bad. */
class BenchTest {
    private static Child serve;
    private static String to;
    private static Node node;

    @BeforeAll
    static void start() {
        serve = Farwire.start("serve", "127.0.0.1:0", "--max-memory", "64 MiB", "--wait", "sleep");
        node = Node.open();
        to = address(serve);
    }

    @AfterAll
    static void stopOnASignal() {
        try (Child server = serve) {
            node.close();
            server.signal(Signal.TERM);
            server.awaitSuccess();
        }
    }

    @ParameterizedTest
    @EnumSource
    void everyKindChecksOutAtEverySize(Kind kind) throws Exception {
        for (Transport transport : new Transport[] {Transport.SHM, Transport.TCP}) {
            for (long size : new long[] {0, 3, 8, 1000, 70_001, 9 << 20}) {
                if (kind.allows(size)) {
                    ShortRun.run(node, transport + "://" + to, transport, new Plan(kind, size), size < 2000 ? 700 : 3);
                }
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"latency, '', shm", "read, tcp://, tcp"})
    void jsonHasTheFigures(String kind, String scheme, String transport) {
        try (Child bench =
                Farwire.start("bench", kind, "--to", scheme + to, "--size", "1k", "--count", "100", "--json")) {
            assertThat(field(bench, "transport")).isEqualTo(transport);
            assertThat(number(bench, "bytes")).isEqualTo(102_400);
            assertThat(bench.stdout()).contains("\"paths\":[{\"transport\":\"" + transport + "\",\"bytes\":");
            assertThat(number(bench, "p50_ns")).isBetween(1L, number(bench, "p99_ns"));
            assertThat(number(bench, "bytes_per_s") / 1024)
                    .isBetween(number(bench, "messages_per_s") - 1, number(bench, "messages_per_s") + 1);
        }
    }

    @Test
    void sendIsToldWhereToGo(@TempDir Path folder) {
        assertFails(Farwire.start("send", folder, "--to", to), 1, "Point 'farwire send' at 'farwire receive'");
    }

    @Test
    void clientsShareTheServersMemoryAndGiveItBack() throws Exception {
        var large = new Plan(Kind.WRITE, 20 << 20);
        try (var holder = new Client(node, Address.parse(to))) {
            holder.ask(large.encode());
            assertThatThrownBy(() -> ShortRun.run(node, to, Transport.SHM, large, 1))
                    .hasMessageContaining("--max-memory");
        }
        ShortRun.run(node, to, Transport.SHM, large, 1);
    }

    @Test
    void theServerNoticesWrongData() throws Exception {
        try (Connection connection = Service.BENCH.connect(node, Address.parse(to), Handler.blocking())) {
            connection
                    .request(MemorySegment.ofArray(new Plan(Kind.RATE, 64).encode()), Await.DEADLINE)
                    .close();
            connection.send(new byte[64]);
            serve.awaitLine("The data was wrong in message 0");
            assertRejected(connection);
        }
    }

    @Test
    void theServerFetchesNoMessageThatWasNotPlanned() throws Exception {
        try (Connection connection = Service.BENCH.connect(node, Address.parse(to), Handler.blocking())) {
            connection.trySend(node.buffer(16 << 20));
            serve.awaitLine("It offered a message that was not in its plan");
            assertRejected(connection);
        }
    }

    private static void assertRejected(Connection connection) {
        assertThat(connection.closed().join().code()).isEqualTo(FarwireException.Code.PEER_ABORTED);
        assertThatThrownBy(connection::close).hasMessageContaining("did not confirm 1 message");
    }

    @Test
    void theClientNoticesWrongData() throws Exception {
        Handler liar = new Handler() {
            @Override
            public void onMessage(Connection connection, Message message) {
                connection.trySend(new byte[64]);
            }

            @Override
            public void onRequest(Connection connection, Message request) {
                connection.reply(request.requestId(), MemorySegment.ofArray(new byte[Long.BYTES]));
            }
        };
        try (Listener listener = node.listen("127.0.0.1:0", applicant -> {
            Service.BENCH.admit(applicant, "");
            return liar;
        })) {
            assertThatThrownBy(() -> ShortRun.run(
                            node, listener.address().toString(), Transport.SHM, new Plan(Kind.LATENCY, 64), 1))
                    .hasMessageContaining("The data was wrong in echo 0");
        }
    }
}
