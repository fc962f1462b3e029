package io.farwire.contract;

import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Payloads.MIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.Fallback;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Metric;
import io.farwire.internal.wire.Hello;
import io.farwire.testkit.Await;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.LongTest;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The least credit, and the most connections. */
abstract class ScaleContract extends Contract {
    @OnEachTransport
    void bothEndsFloodEachOtherAtTheSmallestCredit() throws Exception {
        configure("rdma.credits=1", "receive-window=32 KiB", "send-queue=64 KiB");
        long notReady = receiverNotReadyErrors();
        int[] sizes = Payloads.mixedSizes(5, scaled(1000, 120));
        BulkTraffic client = new BulkTraffic(sizes);
        BulkTraffic server = new BulkTraffic(sizes);

        Pair pair = pair(client, server);

        await(client.received);
        await(server.received);
        assertThat(((Hello) pair.client().peerLimits()).credits()).isOne();
        assertThat(receiverNotReadyErrors()).isEqualTo(notReady);
    }

    @OnEachTransport
    void aHundredClientsTalkToOneListenerAtOnce() throws Exception {
        configure("loops=2");
        int[] sizes =
                IntStream.range(0, scaled(100, 5)).map(number -> number * 37).toArray();
        Queue<BulkTraffic> floods = new ConcurrentLinkedQueue<>();
        Supplier<BulkTraffic> flood = () -> {
            BulkTraffic made = new BulkTraffic(sizes);
            floods.add(made);
            return made;
        };

        connectAtOnce(listen(_ -> flood.get()).address().toString(), 100, flood::get);

        floods.forEach(each -> await(each.received));
        assertThat(floods).hasSize(200);
        assertThat(serverNode.stats().get(Metric.CONNECTIONS)).isEqualTo(100);
    }

    @OnEachTransport(except = {TestTransport.TCP, TestTransport.TCP_WITHOUT_NATIVE_CALLS, TestTransport.RDMACM})
    void aBurstOfTwoHundredConnectsCausesNoFallback() throws Exception {
        configure("transports=tcp," + testTransport.transport, "upgrade-timeout=2 s");
        Listener listener = closing(serverNode.listen(testTransport.host() + ":0", _ -> new Peer()));

        connectAtOnce(listener.address().toString(), 200, Peer::new);

        assertThat(clientNode.stats().fallbacks().keySet()).isSubsetOf(Fallback.Reason.DISABLED);
    }

    @OnEachTransport
    @LongTest
    void fiveHundredConnectsAndClosesLeaveNothingBehind() throws Exception {
        configure();
        Map<String, Long> beforeAll = resources();
        String address = listen(_ -> Peer.echo()).address().toString();
        connectAndClose(address);
        Map<String, Long> warm = withoutRegistrations(resources());
        long allocated = serverNode.stats().get(Metric.ALLOCATED_BYTES);
        // A guest has time for the full count only once, and the connection manager has the most to leak.
        int batches = testTransport == TestTransport.RDMA ? scaled(50, 5) : 50;

        for (int batch = 0; batch < batches; batch++) {
            connectAndClose(address);
        }

        assertReturnsTo(warm);
        assertThat(serverNode.stats().get(Metric.ALLOCATED_BYTES)).isLessThan(allocated + 8 * MIB);
        clientNode.close();
        serverNode.close();
        assertReturnsTo(beforeAll);
    }

    private void connectAndClose(String address) {
        List<Connection> batch = connectAtOnce(address, 10, Peer::new);
        for (int i = 0; i < batch.size(); i++) {
            Connection connection = batch.get(i);
            connection.executor().execute(i % 2 == 0 ? connection::close : connection::abort);
        }
        batch.forEach(connection -> await(connection.closed()));
        Await.until("the listener's ends close", () -> serverNode.stats().get(Metric.CONNECTIONS) == 0);
    }

    private List<Connection> connectAtOnce(String address, int count, Supplier<Handler> handlers) {
        List<CompletableFuture<Connection>> connecting = IntStream.range(0, count)
                .mapToObj(_ -> clientNode.connectAsync(address, handlers.get()))
                .toList();
        return connecting.stream().map(each -> checked(await(each))).toList();
    }

    /** Pooled memory stays registered for the next connection, so only closing the nodes frees that. */
    private static Map<String, Long> withoutRegistrations(Map<String, Long> resources) {
        resources.remove("mr");
        return resources;
    }

    private Map<String, Long> resources() {
        Map<String, Long> counts = new TreeMap<>(testTransport.isRdma() ? Lab.resources() : Map.of());
        counts.put("descriptors", Lab.openDescriptors());
        return counts;
    }

    private void assertReturnsTo(Map<String, Long> before) {
        try {
            Await.until("resources to be freed", () -> {
                Map<String, Long> now = resources();
                return before.keySet().stream().allMatch(name -> now.get(name) <= before.get(name));
            });
        } catch (AssertionError leak) {
            throw new AssertionError("There were " + before + ", and now there are " + resources(), leak);
        }
    }

    private long receiverNotReadyErrors() {
        return testTransport.isOn(Driver.RXE) ? Lab.counter("rcvd_rnr_err") : 0;
    }
}
