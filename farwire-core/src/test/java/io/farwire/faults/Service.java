package io.farwire.faults;

import static io.farwire.contract.Payloads.KIB;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Access;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Node;
import io.farwire.contract.TestTransport;
import java.util.function.Consumer;

/** The far end of most of these tests: it answers each message with one of its own, and grants a region to all. */
final class Service {
    static final long REGION_ID = 1;
    static final int REGION_BYTES = 256 * KIB;

    private Service() {}

    static void announceRegion(Node node) {
        node.allocateRegion(REGION_BYTES).announceToAll(REGION_ID, 0, REGION_BYTES, Access.READ, Access.WRITE);
    }

    static Listener listen(Node node, String address) throws FarwireException {
        return listen(node, address, _ -> {});
    }

    static Listener listen(Node node, String address, Consumer<FarwireException> onEnd) throws FarwireException {
        return node.listen(address, peer -> {
            Traffic traffic = Traffic.answering(Long.parseLong(new String(peer.greeting(), UTF_8)));
            traffic.atEnd(onEnd);
            return traffic;
        });
    }

    /** Connects, and has the service send {@code unprompted} messages besides its answers. */
    static Connection connect(Node node, TestTransport testTransport, String address, Handler handler, long unprompted)
            throws Exception {
        Connection connection =
                node.connect(address, handler, Long.toString(unprompted).getBytes(UTF_8));
        assertThat(connection.transport()).isEqualTo(testTransport.transport);
        return connection;
    }

    /** Makes a connection, and checks that it carries messages both ways. */
    static Traffic visit(Node node, TestTransport testTransport, String address) throws Exception {
        Traffic traffic = Traffic.sending(0);
        connect(node, testTransport, address, traffic, 0);
        traffic.assertFlows();
        return traffic;
    }
}
