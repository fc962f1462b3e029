package io.farwire.faults;

import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.failureOf;
import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.payload;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Node;
import io.farwire.RemoteRegion;
import io.farwire.SendResult;
import io.farwire.contract.TestTransport;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/** Connections to a {@link Service} with every kind of operation under way, for a fault to strike. */
final class BusyConnections {
    /** Enough to have taken every path. */
    private static final int UNDER_WAY = 60;

    private static final Duration FOR_EVER = Duration.ofHours(1);

    private final Traffic bothWays = Traffic.sending(Traffic.ENDLESS);
    private final Traffic onlyReceiving = Traffic.sending(0);
    private final Connection blocking;
    private final Connection busy;
    private final Map<String, CompletableFuture<?>> pending = new TreeMap<>();

    BusyConnections(Node node, TestTransport testTransport, String address) throws Exception {
        blocking = Service.connect(node, testTransport, address, Handler.blocking(), 0);
        RemoteRegion region = await(blocking.lookup(Service.REGION_ID));
        busy = Service.connect(node, testTransport, address, bothWays, 0);
        Service.connect(node, testTransport, address, onlyReceiving, Traffic.ENDLESS);

        pending.put("a request", Traffic.pendingRequest(blocking));
        pending.put("a blocked receive", inBackground(blocking::receive));
        pending.put("transfers", inBackground(() -> transferUntilItFails(node, region)));
        pending.put("a request behind a full queue", inBackground(() -> busy.request(payload(0, 0), FOR_EVER)));
    }

    private static void transferUntilItFails(Node node, RemoteRegion region) throws Throwable {
        try (Buffer buffer = node.buffer(16 * KIB)) {
            for (long start = System.nanoTime(); System.nanoTime() - start < FOR_EVER.toNanos(); ) {
                region.write(0, buffer).get();
                region.read(0, buffer).get();
                Thread.sleep(1);
            }
        } catch (ExecutionException failed) {
            throw failed.getCause();
        }
    }

    void awaitTraffic() {
        bothWays.awaitReceived(UNDER_WAY);
        onlyReceiving.awaitReceived(UNDER_WAY);
        assertThat(pending)
                .allSatisfy((what, operation) -> assertThat(operation).as(what).isNotDone());
    }

    /** Checks that every connection and operation ends with one of these causes, and returns the connections' own. */
    List<FarwireException> assertEnds(Code... causes) {
        List<FarwireException> ends = List.of(bothWays.awaitEnd(), onlyReceiving.awaitEnd(), await(blocking.closed()));
        ends.forEach(end -> assertThat(end.code()).as("%s", end).isIn((Object[]) causes));
        pending.forEach((what, operation) -> {
            FarwireException failure = failureOf(operation);
            assertThat(failure.code()).as("%s: %s", what, failure).isIn((Object[]) causes);
        });
        assertThat(blocking.trySend(payload(0, 1))).isEqualTo(SendResult.CLOSED);
        // Its endless sends keep the queue full.
        assertThatThrownBy(busy::close)
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContaining("did not confirm");
        return ends;
    }
}
