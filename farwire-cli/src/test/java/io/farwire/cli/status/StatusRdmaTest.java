package io.farwire.cli.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.config.parse.UserText;
import io.farwire.testkit.Await;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Fault;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import org.junit.jupiter.api.Test;

@RdmaTest
@OnlyOn(value = Driver.RXE, guest = true)
class StatusRdmaTest {
    private static final long PID = ProcessHandle.current().pid();

    private static Node open(String lockLimit) {
        return Node.open(Settings.builder()
                .waitPolicy(WaitPolicy.SLEEP)
                .transports(Transport.RDMA, Transport.TCP)
                // Or else a failover would move on to the guest's second device, and be on TCP only for a moment.
                .set("rdma.device", Lab.device().name())
                .set("connect-timeout", "2m")
                .set("rdma.max-locked", lockLimit)
                .build());
    }

    private static Connection connect(Node client, Node server) throws Exception {
        return client.connect(server.listen(Lab.ipv4().getHostAddress() + ":0", _ -> (_, _) -> {})
                .address());
    }

    @Test
    void anExhaustedLockLimitIsNamed() throws Exception {
        try (Node server = open("auto");
                Node client = open("16 KiB");
                Connection connection = connect(client, server)) {
            assertThat(connection.transport()).isEqualTo(Transport.TCP);

            assertThat(Asking.status(PID))
                    .containsPattern("Locked memory +.* of 16 KiB\n +The lock limit has been reached")
                    .containsPattern("fallback \\(rdma\\) +\\S+ +LOCKED_MEMORY: ")
                    .contains("Passed over rdma (LOCKED_MEMORY)");
        }
    }

    @Test
    void aFailoverIsNamedAndTheCardHasItsCounters() throws Exception {
        String device = Lab.device().name();
        try (Node server = open("auto");
                Node client = open("auto");
                Connection connection = connect(client, server)) {
            String row = "(?m)^" + UserText.address(connection.remoteAddress()) + " +";
            assertThat(Asking.status(PID, "--json"))
                    .contains("\"paths\":[{\"transport\":\"rdma\",\"device\":\"" + device + "\"")
                    .containsPattern("\"cards\":\\[\\{\"device\":\"" + device
                            + "\",\"retransmissions\":\\{[^}]*\"completer_retry_err\":\\d");

            try (Fault _ = Lab.removeDevice(Lab.device())) {
                Await.until(
                        "the move to TCP",
                        () -> connection.transport() == Transport.TCP
                                || connection.closed().isDone());
                assertThat(connection.closed().getNow(null))
                        .as("the cause of its end")
                        .isNull();
                connection.send(new byte[1]);

                assertThat(Asking.status(PID))
                        .containsPattern("path failed \\(rdma on " + device + "\\) +\\S+ +LINK_FAILED: ")
                        .containsPattern(row + "(?=.*tcp).*rdma " + device + " \\(down\\)");
            }
        }
    }
}
