package io.farwire.faults;

import static io.farwire.contract.Outcomes.await;
import static io.farwire.testkit.Await.DEADLINE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Acceptor;
import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import io.farwire.Transport;
import io.farwire.internal.connection.PathControl;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Sends a text of its own in each way that data can travel, so that a capture can be searched for it. */
final class KnownPlaintext {
    private static final long REGION_ID = 1;
    private static final int REGION_BYTES = 24 * 1024;
    private static final String GREETING = "secret-greeting.";

    /** Their sizes call for frames, a slot and a rendezvous. */
    private static final Map<String, Integer> REQUESTS =
            Map.of("secret-small....", 128, "secret-medium...", 16 * 1024, "secret-large....", 272 * 1024);

    private static final String MESSAGE = "secret-message..";
    private static final String REPLY = "secret-reply....";
    private static final String WRITTEN = "secret-written..";
    private static final String READ = "secret-read.....";
    private static final String AFTER_FAILOVER = "secret-failover.";

    /** All but the greeting, which is encrypted even on a trusted fabric. */
    static final List<String> DATA = Stream.concat(
                    REQUESTS.keySet().stream(), Stream.of(MESSAGE, REPLY, WRITTEN, READ, AFTER_FAILOVER))
            .toList();

    private KnownPlaintext() {}

    private static MemorySegment repeated(String text, int bytes) {
        return MemorySegment.ofArray(text.repeat(bytes / text.length()).getBytes(ISO_8859_1));
    }

    static byte[] greeting() {
        return GREETING.getBytes(ISO_8859_1);
    }

    static Acceptor serve(Node node) {
        Region region = node.allocateRegion(2 * REGION_BYTES);
        region.segment().copyFrom(repeated(READ, REGION_BYTES));
        region.announceToAll(REGION_ID, 0, 2 * REGION_BYTES, Access.READ, Access.WRITE);
        return _ -> new Handler() {
            @Override
            public void onMessage(Connection connection, Message message) {}

            @Override
            public void onRequest(Connection connection, Message request) {
                connection.reply(request.requestId(), repeated(REPLY, 128));
            }
        };
    }

    /** On RDMA it ends the path, with a request in flight. */
    static void exercise(Node node, Connection connection) throws Exception {
        connection.send(repeated(MESSAGE, 128));
        // The first medium one only asks for an arena.
        for (int round = 0; round < 2; round++) {
            for (Map.Entry<String, Integer> request : REQUESTS.entrySet()) {
                connection
                        .request(repeated(request.getKey(), request.getValue()), DEADLINE)
                        .close();
            }
        }
        RemoteRegion region = await(connection.lookup(REGION_ID));
        try (Buffer buffer = node.buffer(REGION_BYTES)) {
            await(region.read(0, buffer));
            assertThat(buffer.segment().mismatch(repeated(READ, REGION_BYTES))).isEqualTo(-1);
            buffer.segment().copyFrom(repeated(WRITTEN, REGION_BYTES));
            await(region.write(REGION_BYTES, buffer));
        }
        boolean hasCard = connection.transport() == Transport.RDMA;
        CompletableFuture<Message> inFlight = connection.requestAsync(repeated(AFTER_FAILOVER, 64 * 1024), DEADLINE);
        assertThat(await(((PathControl) connection).endCardPath())).isEqualTo(hasCard);
        await(inFlight).close();
        connection.request(repeated(AFTER_FAILOVER, 128), DEADLINE).close();
        assertThat(connection.stats().get(Metric.PATHS_FAILED)).isEqualTo(hasCard ? 1 : 0);
    }

    static List<String> foundIn(byte[] capture) {
        String text = new String(capture, ISO_8859_1);
        return Stream.concat(DATA.stream(), Stream.of(GREETING))
                .filter(text::contains)
                .toList();
    }
}
