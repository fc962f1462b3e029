package io.farwire.cli.status;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Connection;
import io.farwire.Listener;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.cli.Farwire;
import io.farwire.internal.runtime.config.parse.UserText;
import io.farwire.internal.status.Document;
import io.farwire.internal.status.ProcessIdentity;
import io.farwire.internal.status.StatusFolder;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StatusTest {
    @Test
    void aSlowReceiverIsNamedAtBothEnds() throws Exception {
        try (Child program = Troubled.start("slow receiver")) {
            String listener = program.awaitLine("listening on ").substring("listening on ".length());
            // The sender fills the receiver's queue, then the window, and then its own queue.
            Asking.until(
                    program.pid(),
                    "both ends to wait",
                    process -> Asking.waits(process).equals(List.of("own_application", "peer_application"))
                            && Stream.of("receive_queue_bytes", "send_queue_bytes")
                                    .allMatch(queue ->
                                            process.children("nodes").getFirst().number(queue) > 900_000));

            assertThat(Asking.status(program.pid()))
                    .containsPattern("Listening +" + listener)
                    .containsPattern("(?m)^" + listener + " +shm +the peer's application .* [KM]iB +0 B +no +\\S+$")
                    .containsPattern("(?m)^\\S+ +shm +this application.* 0 B +\\S+ [KM]iB +no +" + listener + "$")
                    .containsPattern("Memory budget +\\S+ MiB of ");
            assertThat(Asking.status(program.pid(), "--json"))
                    .matches("\\{\"pid\":" + program.pid() + ",.*}\n")
                    .contains("\"remote\":\"" + listener + "\"", "\"transport\":\"shm\"", "\"encrypted\":false")
                    .contains(
                            "\"connections\":[{",
                            "\"paths\":[{\"transport\":\"shm\",\"bytes\":",
                            "\"waiting_for\":[\"peer_application\"]");

            var client = StatusClient.ofThisUser();
            assertThat(client.processes())
                    .contains(program.pid())
                    .doesNotContain(
                            ProcessHandle.current().parent().orElseThrow().pid());
            var sampler = new Sampler(client);
            List<Document> first = List.of(
                    new Document().put("pid", Long.MAX_VALUE).put("error", "It is stopped."),
                    sampler.summarize(List.of(program.pid())).getFirst());
            assertThat(String.join("\n", StatusText.ofAll(sampler.sampleAgain(first))))
                    .containsPattern(program.pid() + " +" + Troubled.class.getName() + " +2 shm .* " + listener)
                    .contains("1 for the peer's application")
                    .endsWith("It is stopped.");
        }
    }

    @Test
    void aSlowHandlerIsNamedAtBothEndsThoughNoQueueIsFull() throws Exception {
        try (Child program = Troubled.start("slow handler")) {
            Asking.until(
                    program.pid(),
                    "both ends to wait",
                    process -> Asking.waits(process).equals(List.of("own_application", "peer_application")));
        }
    }

    @Test
    void aBlockedHandlerIsNamedWithItsStackAndAKilledProcessLeavesNothingOnceAnotherStarts() throws Exception {
        Path socket;
        try (Child program = Troubled.start("blocked handler")) {
            Asking.until(
                    program.pid(),
                    "the loop to be stuck",
                    process -> Asking.waits(process).contains("blocked_handler")
                            && process.children("loops").toString().contains("waitForTheDatabase"));

            assertThat(Asking.status(program.pid()))
                    .contains("A handler has blocked the loop on farwire-loop-", "Troubled.waitForTheDatabase(")
                    .containsPattern(" shm +a blocked handler ");
            socket = socketOf(program.pid());
        }

        Node.open().close();
        assertThat(socket).doesNotExist();
    }

    private static Path socketOf(long pid) throws IOException {
        ProcessIdentity process = ProcessIdentity.of(Long.toString(pid));
        List<Path> sockets = new StatusFolder(StatusFolder.TMP, process.user()).socketsOf(process);
        assertThat(sockets).hasSize(1);
        return sockets.getFirst();
    }

    @Test
    void aPeersTextStaysTextInStatusAndInTopWhichEndsWithTheProcess() throws Exception {
        try (Child program = Troubled.start("hostile peer")) {
            Document process = Asking.until(
                    program.pid(),
                    "the refusal",
                    found -> !found.children("recent").isEmpty());
            assertThat(process.children("recent").getFirst().text("detail")).contains(Troubled.HOSTILE);
            String shown = "No such user: ?]0;owned??2J?forged line?";

            assertThat(Asking.status(program.pid())).contains("refusal", shown).matches("[ -~\n]*");
            assertThat(Asking.status(program.pid(), "--json"))
                    .contains("\\u001b]0;owned")
                    .matches("[ -~]*\n");
            assertThat(Screen.redraw(StatusText.of(process, true)).replaceAll("\033\\[(\\d+;1H|K|J|\\?7[hl])", ""))
                    .contains(shown)
                    .matches("[ -~]*");

            Path socket = socketOf(program.pid());
            try (Child top = Farwire.start("top", program.pid())) {
                Await.until("two views", () -> top.stdout().split("Memory budget", -1).length > 2);
                program.stdin().close();
                assertThat(top.awaitSuccess().stdout())
                        .contains(shown, "has ended")
                        .matches("[ -~\n]*");
            }
            program.awaitSuccess();
            assertThat(socket).doesNotExist();
        }
    }

    @Test
    void eachNodeOfAProcessIsShownAndAnotherUserIsTurnedAway() throws Exception {
        long pid = ProcessHandle.current().pid();
        try (Node server = Node.open(Settings.builder().key(new byte[32]).build());
                Node client = Node.open(Settings.builder().key(new byte[32]).build());
                Listener listener = server.listen("tcp://127.0.0.1:0")) {
            Connection aborted = client.connect(listener.address());
            Connection accepted = listener.accept();
            aborted.abort();
            CompletableFuture.allOf(aborted.closed(), accepted.closed()).join();
            try (Connection open = client.connect(listener.address())) {
                String peer = UserText.address(open.remoteAddress());

                assertThat(Asking.status(pid))
                        .contains("Node 1", "For 2 of those on TCP: Passed over rdma (DISABLED)")
                        .containsPattern("close \\(tcp\\) +" + peer + " +ABORTED: The application aborted it")
                        .containsPattern("fallback \\(shm\\) +" + peer + " +DISABLED")
                        .containsPattern("(?m)^" + peer + " +tcp .* yes ");
            }

            int stranger = ProcessIdentity.of("self").user() + 1;
            assertThatThrownBy(() -> new StatusClient(stranger).ask(pid)).hasMessageContaining("is another user's");
        }
    }

    @Test
    void aProcessThatIsMissingOrHasNoNodeIsExplained() throws Exception {
        try (Child cat = Child.start("cat")) {
            for (String command : List.of("status", "top")) {
                assertThat(Farwire.runHere(command, cat.pid()).withStatus(1).stderr())
                        .contains("has no Farwire node open");
                assertThat(Farwire.runHere(command, Integer.MAX_VALUE)
                                .withStatus(1)
                                .stderr())
                        .contains("There is no process");
                assertThat(Farwire.runHere(command, "kafka").withStatus(2).stderr())
                        .contains("PID", "kafka");
            }
        }
    }
}
