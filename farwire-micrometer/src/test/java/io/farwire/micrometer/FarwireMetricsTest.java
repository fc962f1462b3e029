package io.farwire.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.farwire.Connection;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.testkit.Await;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class FarwireMetricsTest {
    private final MeterRegistry registry = new SimpleMeterRegistry();

    @Test
    void metersFollowTheNodesTraffic() throws Exception {
        sendAndCheck("tcp://127.0.0.1:0", Transport.TCP, () -> {
            assertThat(registry.get("farwire.connections")
                            .tag("role", "test")
                            .gauge()
                            .value())
                    .isEqualTo(2);
            assertThat(registry.get("farwire.fallbacks")
                            .tag("reason", "disabled")
                            .functionCounter()
                            .count())
                    .isEqualTo(4);
            assertThat(registry.get("farwire.round.trip").gauge().getId().getBaseUnit())
                    .isEqualTo("seconds");
            assertThat(registry.find("farwire.port").meters()).isEmpty();
        });
    }

    @Test
    void waitsClosesAndRequestLatencyAreMetersAndTrafficAddsNone() throws Exception {
        try (Node node = Node.open();
                Listener listener = node.listen("shm://127.0.0.1:0")) {
            new FarwireMetrics(node).bindTo(registry);
            int meters = registry.getMeters().size();
            Connection client = node.connect(listener.address());
            Connection server = listener.accept();

            CompletableFuture<Message> reply = client.requestAsync(MemorySegment.ofArray(new byte[1]), Await.DEADLINE);
            awaitValue("farwire.waiting.connections", "reason", "peer_application", 1);
            awaitValue("farwire.transport.connections", "transport", "shm", 2);
            try (Message request = server.receive()) {
                server.reply(request.requestId(), new byte[1]);
            }
            reply.join().close();
            client.close();

            awaitValue("farwire.closes", "code", "closed", 2);
            awaitValue("farwire.request.latency.histogram", "le", "+Inf", 1);
            awaitValue("farwire.request.latency.histogram", "le", "0.000001", 0);
            FunctionTimer latency = registry.get("farwire.request.latency").functionTimer();
            assertThat(latency.count()).isOne();
            assertThat(latency.totalTime(TimeUnit.NANOSECONDS))
                    .isCloseTo((double) node.stats().requestLatency().totalNanos(), within(1.0));
            assertThat(registry.getMeters()).hasSize(meters);
        }
    }

    private void awaitValue(String name, String key, String tag, double value) {
        Meter meter = registry.get(name).tag(key, tag).meter();
        Await.until(
                meter.getId() + " to be " + value,
                () -> meter.measure().iterator().next().getValue() == value);
    }

    @Test
    @RdmaTest
    @OnlyOn(Driver.RXE)
    void aPortsCountersAppearOnceItIsUsed() throws Exception {
        sendAndCheck(
                "rdmacm://" + Lab.ipv4().getHostAddress() + ":0",
                Transport.RDMA,
                () -> assertThat(registry.get("farwire.port").meters())
                        .anyMatch(meter -> meter.getId().getTag("counter").endsWith("/rcvd_rnr_err")));
    }

    private void sendAndCheck(String address, Transport transport, Runnable check) throws Exception {
        try (Node node = Node.open()) {
            new FarwireMetrics(node, Tag.of("role", "test")).bindTo(registry);
            System.gc(); // The meters must outlive the caller's reference to their binder.
            try (Listener listener = node.listen(address, _ -> (_, _) -> {});
                    Connection client = node.connect(listener.address().toString())) {
                assertThat(client.transport()).isEqualTo(transport);
                client.send(new byte[100]);
                Await.until(
                        "the meter shows the message",
                        () -> registry.get("farwire.bytes.received")
                                        .functionCounter()
                                        .count()
                                == 100);
                check.run();
            }
        }
    }
}
