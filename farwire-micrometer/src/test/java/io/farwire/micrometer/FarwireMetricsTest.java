package io.farwire.micrometer;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.Listener;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.testkit.Await;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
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
