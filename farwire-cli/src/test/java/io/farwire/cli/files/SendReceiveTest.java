package io.farwire.cli.files;

import static io.farwire.cli.Farwire.address;
import static io.farwire.cli.Farwire.assertFails;
import static io.farwire.cli.Farwire.field;
import static io.farwire.cli.Farwire.number;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Address;
import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.cli.Farwire;
import io.farwire.cli.common.Service;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Child.Signal;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class SendReceiveTest {
    private static final String ANY_PORT = "127.0.0.1:0";

    @TempDir
    Path temp;

    private Path into;
    private Path file;

    @BeforeEach
    void makeAFile() throws IOException {
        into = temp.resolve("inbox");
        file = Files.writeString(temp.resolve("note"), "hello");
    }

    @ParameterizedTest
    @CsvSource({"'', shm", "tcp://, tcp"})
    void aTreeArrives(String scheme, String transport) throws IOException {
        Path tree = Trees.withLinksAndHoles(Trees.awkward(temp.resolve("tree"), 1000));
        try (Child receive = Farwire.start("receive", ANY_PORT, "--into", into, "--once", "--json");
                Child send = Farwire.start("send", tree, file, "--to", scheme + address(receive), "--json")) {
            send.awaitSuccess();
            Trees.assertFaithful(tree, into.resolve("tree"));
            assertThat(into.resolve("note")).hasContent("hello");
            for (Child end : List.of(send, receive)) {
                assertThat(field(end, "transport")).isEqualTo(transport);
                assertThat(number(end, "files")).isEqualTo(1012);
                assertThat(number(end, "bytes")).isGreaterThan(3L * Records.MAX_MESSAGE_BYTES);
            }
            assertThat(receive.stderr()).doesNotContain("warning");
        }
    }

    @Test
    void aPathThatTheLocaleCannotDecodeIsRefusedWithTheLocaleThatCan() throws IOException {
        String inOddFolder = "cd '" + temp + "'/$'\\xc3\\xa9'; exec \"$@\" ";
        String ascii = "export LC_ALL=C; " + inOddFolder;
        String utf8 = "export LC_ALL=C.UTF-8; " + inOddFolder;
        Trees.shell(temp, "mkdir $'\\xc3\\xa9'; echo x >$'\\xc3\\xa9/\\xc3\\xbc'");
        assertFails(Farwire.inShell(ascii + "--into=plain", "receive", ANY_PORT), 2, "LC_ALL=C.UTF-8");

        try (Child receive = Farwire.inShell(utf8 + "--into=$'\\xc3\\x9f'", "receive", ANY_PORT, "--once");
                Child send = Farwire.inShell(utf8 + "$'\\xc3\\xbc'", "send", "--to", address(receive))) {
            send.awaitSuccess();
            receive.awaitSuccess();
            Trees.shell(temp, "cd $'\\xc3\\xa9'; cmp $'\\xc3\\xbc' $'\\xc3\\x9f/\\xc3\\xbc'");
        }
    }

    @Test
    void onceWaitsForARealSender() throws Exception {
        Path key = Files.writeString(temp.resolve("key"), "a key that is long enough\n");
        try (Child receive = Farwire.start("receive", ANY_PORT, "--into", into, "--once", "--key-file", key)) {
            String to = address(receive);
            try (var scan = new Socket(
                    InetAddress.getLoopbackAddress(), Address.parse(to).port())) {
                scan.getOutputStream().write("GET / HTTP/1.0\r\n\r\n".getBytes(US_ASCII));
            }
            assertFails(Farwire.start("send", file, "--to", to), 1, "key");
            assertFails(Farwire.start("bench", "rate", "--to", to, "--key-file", key), 1, "at 'farwire serve'");
            try (Child send = Farwire.start("send", file, "--to", to, "--key-file", key)) {
                assertThat(send.awaitSuccess().stdout()).contains("Using shm", "Sent 1 file, 5 B");
            }
            assertThat(receive.awaitSuccess().stdout()).contains("Stored 1 file");
            assertFails(Farwire.start("send", file, "--to", to), 1, "Nothing listens", "'farwire receive'");
        }
    }

    @Test
    void aFallbackIsExplainedAndASkippedPathFailsBothEnds() throws IOException {
        Trees.shell(temp, "mkdir d; echo x >d/good; mkfifo d/$'bad\\e[2J'");
        try (Child receive = Farwire.start("receive", ANY_PORT, "--into", into, "--once")) {
            Child send = Farwire.inShell(
                    "FARWIRE_NATIVE=false exec \"$@\"", "send", temp.resolve("d"), "--to", address(receive), "--json");
            assertFails(send, 1, "Passed over rdma", "bad?[2J", "Could not copy 1 path");
            assertThat(send.stdout()).isEmpty();
            assertFails(receive, 1, "Could not copy 1 path");
            assertThat(Trees.list(into)).containsExactly("d", "d/good");
        }
    }

    @Test
    void whenTheReceiverCannotWriteTheSenderSaysWhyAndNothingIsLeft() throws IOException {
        Trees.shell(temp, "head -c 40M /dev/zero >large");
        try (Child receive = Farwire.inShell(
                "ulimit -f 2000; LC_ALL=C exec \"$@\"", "receive", ANY_PORT, "--into", into, "--once")) {
            Child send = Farwire.start("send", temp.resolve("large"), "--to", "tcp://" + address(receive));
            assertFails(send, 1, "The receiver failed: Cannot store 'large': File too large.");
            assertFails(receive, 1, "File too large");
            assertThat(into).isEmptyDirectory();
        }
    }

    @Test
    void standardInputTheOptionsAndALinkWithASlashAfterItWorkTogether() throws IOException {
        Trees.shell(temp, "mkdir d; touch d/a.tmp d/b.log; ln -s ../note d/link; ln -s d current");
        try (Child receive = Farwire.start("receive", ANY_PORT, "--into", into)) {
            String inTemp = "cd '" + temp + "'; echo piped | \"$@\" ";
            String options = "- --name dump current/ --exclude '*.tmp' --exclude '*.log'";
            try (Child send = Farwire.inShell(inTemp + options, "send", "--to", address(receive))) {
                send.awaitSuccess();
            }
            assertThat(Trees.list(into)).containsExactly("current", "current/link", "dump");
            assertThat(into.resolve("dump")).hasContent("piped");
            assertThat(into.resolve("current/link")).isSymbolicLink();

            Child following = Farwire.inShell(inTemp + "current --follow-links", "send", "--to", address(receive));
            assertFails(following, 1, "At the receiver: 'current/link' already exists", "--overwrite", "1 path");
        }
    }

    @ParameterizedTest
    @CsvSource({"-, --name=a/b, one file", "x, --name=a, standard input", "x, --exclude=[a, not a pattern"})
    void aBadOptionIsExplained(String path, String option, String explanation) throws Exception {
        assertThat(Farwire.runHere("send", path, option, "--to", ANY_PORT)
                        .withStatus(2)
                        .stderr())
                .contains(explanation);
    }

    @ParameterizedTest
    @EnumSource(names = {"TERM", "INT"})
    void aReceiverServesOthersBesideStalledAndBadSendersAndStopsCleanly(Signal signal) throws Exception {
        // A test that runs in the background would hand on an ignored SIGINT.
        try (Child receive = Farwire.inShell(
                        "exec env --default-signal \"$@\"", "receive", ANY_PORT, "--into", into, "--json");
                Node node = Node.open()) {
            Address to = Address.parse(address(receive));
            Connection stalled = Service.FILES.connect(node, to, Handler.blocking());
            stalled.send(new RecordedMessages().begin("half", "x").bytes());
            Await.until("the file to start", () -> Trees.hasPartial(into));

            assertThat(offer(node, to, new RecordedMessages().file("../\033[2J", "x"))
                            .reason())
                    .contains("not the name of one file");
            var good = new RecordedMessages().file("good", "x");
            good.writer.finish(0);
            assertThat(offer(node, to, good)).isEqualTo(TransferResult.STORED);
            assertThatThrownBy(() ->
                            node.connect(to.toString(), Handler.blocking(), "farwire-files/1\n".getBytes(US_ASCII)))
                    .hasMessageContaining("version 2");

            receive.signal(signal);
            assertThat(result(stalled).reason()).contains("stop");
            assertThat(number(receive, "files")).isOne();
            assertThat(receive.stderr()).contains("../?[2J");
            assertThat(Trees.list(into)).containsExactly("good");
        }
    }

    @Test
    void onceFailsIfItIsStoppedBeforeAnySender() {
        try (Child receive = Farwire.start("receive", ANY_PORT, "--into", into, "--once")) {
            address(receive);
            receive.signal(Signal.TERM);
            assertFails(receive, 1, "before any sender");
        }
    }

    @Test
    void sendDoesNotSucceedWithoutTheReceiversWord() throws Exception {
        try (Node node = Node.open();
                Listener mute = node.listen(ANY_PORT, applicant -> {
                    Service.FILES.admit(applicant, "");
                    return (connection, _) -> connection.close();
                })) {
            assertFails(Farwire.start("send", file, "--to", mute.address()), 1, "Lost the receiver");
        }
    }

    @Test
    void aTerminalGetsAProgressBar() {
        try (Child receive = Farwire.start("receive", ANY_PORT, "--into", into, "--once")) {
            String send = "'" + String.join("' '", Farwire.command("send", file, "--to", address(receive))) + "'";
            assertThat(Child.run("script", "--quiet", "--return", "--command", send, "/dev/null"))
                    .contains("#] 100%", "\r\033[KSent 1 file");
        }
    }

    private static TransferResult offer(Node node, Address to, RecordedMessages tape) throws Exception {
        Connection connection = Service.FILES.connect(node, to, Handler.blocking());
        connection.send(tape.bytes());
        return result(connection);
    }

    private static TransferResult result(Connection connection) throws Exception {
        try (connection) {
            byte[] said;
            do {
                try (Message message = connection.receive(Await.DEADLINE)) {
                    said = message.toByteArray();
                }
            } while (said[0] == Answer.ANSWERS);
            return TransferResult.decode(said);
        }
    }

    @Test
    void aKeyOnTheCommandLineEncryptsAndBothKindsOfOutputSaySo(@TempDir Path folder) throws IOException {
        Path key = Files.writeString(folder.resolve("key"), "the-key-of-this-year");
        try (Child receive = Farwire.start(
                        "receive", "tcp://127.0.0.1:0", "--into", folder.resolve("in"), "--once", "--key-file", key);
                Child send = Farwire.start(
                        "send", key, "--to", Farwire.address(receive), "--key", "the-key-of-this-year", "--json")) {
            assertThat(Farwire.field(send, "encrypted")).isEqualTo("true");
            assertThat(receive.awaitSuccess().stdout()).contains(", encrypted.");
        }
    }
}
