package io.farwire.cli.files;

import static io.farwire.cli.Farwire.assertFails;
import static io.farwire.cli.Farwire.field;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.cli.Farwire;
import io.farwire.testkit.Child;
import io.farwire.testkit.InProcess;
import io.farwire.testkit.Lab;
import io.farwire.testkit.LongTest;
import io.farwire.testkit.Wire;
import io.farwire.testkit.WireTest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Host 1 receives and host 2 sends. Neither has any setting. */
@WireTest
class SendReceiveWireTest {
    private static final int FILE_BYTES = 1_500_000;

    @TempDir
    Path temp;

    @Test
    void hostAndPortGiveRdma(Wire wire) throws Exception {
        if (wire.host() == 1) {
            receive(wire, Transport.RDMA, false);
        } else {
            try (Child send = send(List.of(), wire.hear("address"))) {
                assertThat(field(send, "transport")).isEqualTo("rdma");
            }
        }
    }

    @Test
    @LongTest
    void withLittleLockedMemoryTheFileGoesByTcpAndInsistingFails(Wire wire) throws Exception {
        if (wire.host() == 1) {
            receive(wire, Transport.TCP, false);
        } else {
            String to = wire.hear("address");
            List<String> limit = Farwire.lockingAtMost(16 * 1024);
            assertFails(send(limit, "rdma://" + to), 1, "ulimit -l");
            try (Child send = send(limit, to)) {
                assertFellBack(send.awaitSuccess().stdout(), send.stderr(), "LOCKED_MEMORY", "ulimit -l");
            }
        }
    }

    @Test
    void withRdmaPacketsDroppedTheFileGoesByTcpAndInsistingFails(Wire wire) throws Exception {
        if (wire.host() == 1) {
            receive(wire, Transport.TCP, true);
        } else {
            String to = wire.hear("address");
            InProcess insisting = Farwire.runHere("send", file(), "--to", "rdma://" + to, "--json");
            assertThat(insisting.withStatus(1).stderr()).contains("firewall").doesNotContain("Exception", "\tat ");
            InProcess send = Farwire.runHere("send", file(), "--to", to, "--json");
            assertFellBack(send.withStatus(0).stdout(), send.stderr(), "NO_ANSWER", "firewall");
        }
    }

    private void receive(Wire wire, Transport transport, boolean dropRdma) throws Exception {
        Path into = temp.resolve("inbox");
        try (Node node = Node.open();
                var inbox = new TestReceiver(node, Lab.ipv4().getHostAddress() + ":0", into)) {
            if (dropRdma) {
                dropAllButTcpTo(inbox.address().port());
            }
            wire.tell("address", inbox.address());
            assertThat(inbox.awaitOutcome()).isEqualTo(new TestReceiver.Outcome(transport, true));
            assertThat(into.resolve("file")).hasSameBinaryContentAs(file());
        } finally {
            if (dropRdma) {
                rules("add pref 0 lookup local", "del pref 1", "del pref 2", "del pref 3", "del pref 4");
            }
        }
    }

    private static void assertFellBack(String json, String stderr, String reason, String cause) {
        assertThat(json)
                .startsWith("{\"transport\":\"tcp\"")
                .contains("{\"transport\":\"rdma\",\"reason\":\"" + reason + "\"");
        assertThat(stderr).contains("Passed over rdma", cause);
    }

    private Child send(List<String> wrapper, String to) throws IOException {
        return Farwire.launch(wrapper, "send", file(), "--to", to, "--json");
    }

    /** The same in both guests. */
    private Path file() throws IOException {
        return Trees.random(temp.resolve("file"), FILE_BYTES);
    }

    /** RoCE is UDP, and iWARP is TCP to another port. Both vanish on arrival, with no error sent back. */
    private static void dropAllButTcpTo(int port) {
        String arriving = "iif " + Lab.device().networkInterface();
        rules(
                "add pref 1 ipproto tcp dport " + port + " lookup local",
                "add pref 2 " + arriving + " ipproto tcp blackhole",
                "add pref 3 " + arriving + " ipproto udp blackhole",
                "add pref 4 lookup local",
                "del pref 0");
    }

    private static void rules(String... changes) {
        Lab.requireGuest();
        for (String change : changes) {
            Child.run("sh", "-ec", "PATH=$PATH:/usr/sbin; ip -4 rule " + change + "; ip -6 rule " + change);
        }
    }
}
