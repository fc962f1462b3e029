package io.farwire.internal.transport.shm;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.farwire.FarwireException;
import io.farwire.WaitPolicy;
import io.farwire.internal.transport.LinkFixture;
import io.farwire.internal.transport.RecordingEnd;
import io.farwire.testkit.Child;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class TwoProcessTest {
    @AutoClose
    private final LinkFixture fixture = new LinkFixture(true, WaitPolicy.SLEEP);

    private final FakeUpgradeHost client = new FakeUpgradeHost(fixture, true);

    @Test
    void whatAKilledPeerFlushedArrivesBeforeItsLoss() throws Exception {
        try (Child server = startServer(List.of())) {
            client.attempt.onNote(decode(server.awaitLine("note ").substring("note ".length())));
            server.stdin().write((encode(client.nextNote()) + "\n").getBytes(US_ASCII));
            server.stdin().flush();
            server.awaitLine("sent");
            server.signal(Child.Signal.KILL);
            server.awaitExit();
        }
        fixture.runUntil(client.probe::isBroken);
        assertThat(client.probe.frames).hasSize(1000).containsOnly(new RecordingEnd.Frame(1, "2a"));
        assertThat(client.probe.failures.getFirst().code()).isEqualTo(FarwireException.Code.PEER_LOST);
    }

    @Test
    void anotherNetworkNamespaceIsAnotherHost() {
        try (Child trial = Child.start("sh", "-c", "unshare -rn true")) {
            assumeTrue(trial.awaitExit() == 0, "This user may not make a network namespace.");
        }
        try (Child server = startServer(List.of("unshare", "-rn"))) {
            assertThat(server.awaitSuccess().stdout()).contains("DIFFERENT_HOST");
        }
    }

    private Child startServer(List<String> wrapper) {
        List<String> command = new ArrayList<>(wrapper);
        command.addAll(Child.javaCommand(List.of(), Server.class, encode(client.nextNote())));
        return Child.start(command);
    }

    private static String encode(ByteBuffer note) {
        byte[] bytes = new byte[note.remaining()];
        note.get(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    private static ByteBuffer decode(String text) {
        return ByteBuffer.wrap(HexFormat.of().parseHex(text.strip())).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Takes the offer as its argument and the last note on standard input, sends, and waits to be killed. */
    static final class Server {
        private Server() {}

        public static void main(String[] arguments) {
            FakeUpgradeHost server = new FakeUpgradeHost(new LinkFixture(true, WaitPolicy.SLEEP), false);
            server.attempt.onNote(decode(arguments[0]));
            if (server.reason != null) {
                IO.println(server.reason);
                return;
            }
            IO.println("note " + encode(server.nextNote()));
            server.attempt.onNote(decode(IO.readln()));
            for (int i = 0; i < 1000; i++) {
                server.probe.send(1, new byte[] {42});
            }
            IO.println("sent");
            IO.readln();
        }
    }
}
