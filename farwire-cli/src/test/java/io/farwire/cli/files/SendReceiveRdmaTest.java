package io.farwire.cli.files;

import static io.farwire.cli.Farwire.address;
import static io.farwire.cli.Farwire.field;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.cli.Farwire;
import io.farwire.testkit.Child;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.LongTest;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@RdmaTest
class SendReceiveRdmaTest {
    /** A cold JVM in a guest on a busy machine can miss the usual deadlines. */
    private static final List<String> PATIENT =
            List.of("env", "FARWIRE_CONNECT_TIMEOUT=120s", "FARWIRE_IDLE_TIMEOUT=120s");

    @TempDir
    Path temp;

    @LongTest
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theJdksLibFolderArrives(boolean trustedFabric) {
        List<String> env = new ArrayList<>(PATIENT);
        if (trustedFabric) {
            env.add("FARWIRE_TRUSTED_FABRIC=true");
        }
        Path lib = Path.of(System.getProperty("java.home"), "lib");
        try (Child receive = Farwire.launch(env, "receive", anyIpv4Port(), "--into", temp, "--once");
                Child send = Farwire.launch(
                        env, "send", lib, "--to", address(receive), "--key", Farwire.key(receive), "--json")) {
            send.awaitExit(Duration.ofMinutes(10));
            assertThat(field(send, "transport")).isEqualTo("rdma");
            assertThat(send.stdout())
                    .containsPattern("\"paths\":\\[\\{\"transport\":\"rdma\",\"device\":\"\\w+\",\"bytes\":[1-9]");
            assertThat(field(send, "encrypted")).isEqualTo(String.valueOf(!trustedFabric));
            receive.awaitSuccess();
            Child.run(
                    "diff",
                    "-r",
                    "--no-dereference",
                    lib.toString(),
                    temp.resolve("lib").toString());
        }
    }

    @Test
    void aTreeArrivesOverIpv6() throws Exception {
        Path tree = Trees.withLinksAndHoles(Trees.awkward(temp.resolve("tree"), 20));
        try (Node node = sleepingNode();
                var inbox = new TestReceiver(
                        node, "rdmacm://[" + Lab.ipv6().getHostAddress() + "]:0", temp.resolve("in"))) {
            send(node, tree, inbox);
            assertThat(inbox.awaitOutcome()).isEqualTo(new TestReceiver.Outcome(Transport.RDMA, true));
            Trees.assertFaithful(tree, temp.resolve("in/tree"));
        }
    }

    @Test
    @OnlyOn(Driver.RXE)
    void aFileThatTheDiskCannotHoldIsRefusedWithTheFiguresAndNothingIsLeft() throws Exception {
        Lab.requireGuest();
        Path file = Files.write(temp.resolve("large"), new byte[8 << 20]);
        Path disk = Files.createDirectory(temp.resolve("disk"));
        Child.run("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk.toString());
        try (Node node = sleepingNode();
                var inbox = new TestReceiver(node, anyIpv4Port(), disk)) {
            assertThatThrownBy(() -> send(node, file, inbox))
                    .hasMessageContainingAll("not enough space", "it needs 8 MiB, and 2 MiB is free");
            assertThat(inbox.awaitOutcome()).isEqualTo(new TestReceiver.Outcome(Transport.RDMA, false));
            assertThat(disk).isEmptyDirectory();
        } finally {
            Child.run("umount", disk.toString());
        }
    }

    private static void send(Node node, Path path, TestReceiver inbox) throws IOException, InterruptedException {
        try (var outgoing = new SenderConnection(node, inbox.address())) {
            SendCommand.send(new Sources(List.of(new Sources.Tree(path, false)), false, List.of()), outgoing);
        }
    }

    private static Node sleepingNode() {
        return Node.open(Settings.builder().waitPolicy(WaitPolicy.SLEEP).build());
    }

    private static String anyIpv4Port() {
        return "rdmacm://" + Lab.ipv4().getHostAddress() + ":0";
    }
}
