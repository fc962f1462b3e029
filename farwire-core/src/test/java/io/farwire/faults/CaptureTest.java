package io.farwire.faults;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Address;
import io.farwire.Connection;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.contract.LoggedWarnings;
import io.farwire.contract.TestTransport;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Lab;
import io.farwire.testkit.Wire;
import io.farwire.testkit.WireTest;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Host 1 serves. Host 2 connects, and captures all that crosses its wire: the handshake, RDMA, and TCP after the failover. */
@WireTest
class CaptureTest {
    private static final String END = "the end of the capture";

    @AutoClose
    private final LoggedWarnings warnings = new LoggedWarnings();

    @TempDir
    Path folder;

    @Test
    void theWireShowsNoPlaintextUnlessBothEndsTrustTheFabric(Wire wire) throws Exception {
        String key = "key-file=" + Files.writeString(folder.resolve("key"), "the-key-of-this-year");
        if (wire.host() == 1) {
            try (Node node = TestTransport.RDMA.open(key, "trusted-fabric=true")) {
                wire.tell(
                        "address",
                        node.listen(Lab.ipv4().getHostAddress() + ":0", KnownPlaintext.serve(node))
                                .address());
                wire.barrier("done");
            }
        } else {
            Address address = Address.parse(wire.hear("address"));
            assertThat(capture(address, key, false)).isEmpty();
            assertThat(capture(address, key, true)).containsExactlyInAnyOrderElementsOf(KnownPlaintext.DATA);
            wire.barrier("done");
        }
        assertThat(warnings.take()).isNotEmpty().allMatch(line -> line.contains("has lost a path"));
    }

    private List<String> capture(Address address, String key, boolean trusted) throws Exception {
        Path file = folder.resolve(trusted + ".pcap");
        try (Child tcpdump = Child.start(
                        "tcpdump",
                        "-i",
                        Lab.device().networkInterface(),
                        "-nU",
                        "-B",
                        "16384",
                        "-Z",
                        "root",
                        "-w",
                        file.toString());
                Node node = TestTransport.RDMA.open(key, "trusted-fabric=" + trusted)) {
            tcpdump.awaitLine("listening on");
            try (Connection connection = node.connect(address.toString(), (_, _) -> {}, KnownPlaintext.greeting())) {
                assertThat(connection.transport()).isEqualTo(Transport.RDMA);
                assertThat(connection.security().isEncrypted()).isEqualTo(!trusted);
                KnownPlaintext.exercise(node, connection);
            }
            try (DatagramSocket socket = new DatagramSocket()) {
                socket.send(new DatagramPacket(END.getBytes(US_ASCII), END.length(), Lab.peerIpv4(), address.port()));
            }
            Await.until(END, () -> new String(Files.readAllBytes(file), US_ASCII).contains(END));
            tcpdump.signal(Child.Signal.INT);
            assertThat(tcpdump.awaitSuccess().stderr()).contains("\n0 packets dropped by kernel");
        }
        assertThat(Files.size(file)).isGreaterThan(600 * 1024);
        return KnownPlaintext.foundIn(Files.readAllBytes(file));
    }
}
