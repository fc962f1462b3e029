package io.farwire.cli.files;

import static io.farwire.cli.Farwire.address;
import static io.farwire.cli.Farwire.assertFails;
import static io.farwire.cli.Farwire.number;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Address;
import io.farwire.cli.Farwire;
import io.farwire.cli.Main;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Child.Signal;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A kill at either end, and then a second run. The receiver has no rights but those that the modes give its user. */
class InterruptedCopyTest {
    private static final int LARGE = 16 * Records.MAX_MESSAGE_BYTES;

    @TempDir
    Path temp;

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aSecondRunFinishesWhatAKillCutOff(boolean killsSender) throws IOException {
        Path tree = Trees.withLinksAndHoles(Trees.awkward(temp.resolve("tree"), 100));
        Path locked = Files.createDirectory(temp.resolve("locked"));
        Trees.random(locked.resolve("large"), LARGE);
        Trees.shell(locked, "chmod 444 large; chmod 555 .; touch -d 2003-03-03 ../tree");
        Path arriving = temp.resolve("in/locked");

        try (Child receive = receive();
                var relay = new Relay(Address.parse(address(receive)).port(), LARGE * 3 / 4);
                Child send = Farwire.start("send", tree, locked, "--to", relay.address())) {
            Await.until("a part of the large file", () -> partialBytes(arriving) > 0);
            // A folder gets its time once all that it holds has been named.
            Await.until(
                    "the tree",
                    () -> Files.getLastModifiedTime(temp.resolve("in/tree")).equals(Files.getLastModifiedTime(tree)));
            Child victim = killsSender ? send : receive;
            victim.signal(Signal.KILL);
            victim.awaitExit();
            relay.hangUp();
            assertFails(killsSender ? receive : send, 1, killsSender ? "failed" : "Lost the receiver");
        }
        assertThat(arriving.resolve("large")).doesNotExist();
        Trees.assertFaithful(tree, temp.resolve("in/tree"));

        long arrived = partialBytes(arriving);
        try (Child receive = receive();
                Child send = Farwire.start("send", tree, locked, "--to", address(receive), "--json")) {
            assertThat(number(send, "bytes")).isEqualTo(LARGE - arrived);
            receive.awaitSuccess();
        }
        Trees.assertFaithful(tree, temp.resolve("in/tree"));
        Trees.assertFaithful(locked, arriving);
    }

    @Test
    void aStreamThatIsCutOffLeavesNothing() throws IOException {
        try (Child receive = receive();
                Child send = Farwire.start("send", "-", "--to", address(receive))) {
            sendPartOfAStream(send);
            send.signal(Signal.KILL);
            assertFails(receive, 1, "failed");
            assertThat(temp.resolve("in")).isEmptyDirectory();
        }
    }

    /** Ctrl-C reaches a whole pipeline. A slow shutdown hook stands for a JVM that is slow to end. */
    @Test
    void aStreamThatEndsBecauseOfASignalIsNotStored() throws IOException {
        try (Child receive = receive();
                Child send = Child.java(SlowToEnd.class, "send", "-", "--to", address(receive))) {
            sendPartOfAStream(send);
            send.signal(Signal.TERM);
            send.stdin().close();
            assertFails(receive, 1, "failed");
            assertThat(temp.resolve("in")).isEmptyDirectory();
        }
    }

    static final class SlowToEnd {
        private SlowToEnd() {}

        static void main(String[] arguments) {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> LockSupport.parkNanos(Await.DEADLINE.toNanos())));
            Main.main(arguments);
        }
    }

    @Test
    void aSenderWhoseInputIsIdleNoticesThatTheReceiverHasGone() throws IOException {
        try (Child receive = receive();
                Child send = Farwire.start("send", "-", "--to", address(receive))) {
            sendPartOfAStream(send);
            receive.signal(Signal.KILL);
            assertFails(send, 1, "Lost the receiver");
        }
    }

    @Test
    void aClosedStandardInputIsNamedAndNothingIsSentInItsPlace() {
        try (Child receive = receive();
                Child send = Farwire.launch(
                        List.of("bash", "-c", "exec \"$@\" <&-", "bash"), "send", "-", "--to", address(receive))) {
            assertFails(send, 1, "Skipped 'stdin'");
            receive.awaitExit();
            assertThat(temp.resolve("in")).isEmptyDirectory();
        }
    }

    private void sendPartOfAStream(Child send) throws IOException {
        send.stdin().write(new byte[2 * Records.MAX_MESSAGE_BYTES]);
        send.stdin().flush();
        Await.until("a part of the stream", () -> partialBytes(temp.resolve("in")) > 0);
    }

    private Child receive() {
        String asMortal = "((EUID != 0)) || set -- setpriv --bounding-set=-dac_override,-fowner --inh-caps=-all \"$@\"";
        return Farwire.inShell(
                "umask 077; " + asMortal + "; exec \"$@\"",
                "receive",
                "127.0.0.1:0",
                "--into",
                temp.resolve("in"),
                "--once");
    }

    private static long partialBytes(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            return 0;
        }
        return Trees.list(folder).stream()
                .filter(name -> name.endsWith(".part"))
                .mapToLong(name -> folder.resolve(name).toFile().length())
                .sum();
    }

    /** Passes on only so many of a sender's bytes, so that its transfer cannot end before the kill. */
    private static final class Relay implements AutoCloseable {
        private final ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        private final List<Socket> sockets = new CopyOnWriteArrayList<>();

        Relay(int receiverPort, int bytes) throws IOException {
            Thread.startVirtualThread(() -> {
                try {
                    Socket sender = listener.accept();
                    Socket receiver = new Socket(InetAddress.getLoopbackAddress(), receiverPort);
                    sockets.addAll(List.of(sender, receiver));
                    Thread.startVirtualThread(() -> pass(receiver, sender, Integer.MAX_VALUE));
                    pass(sender, receiver, bytes);
                } catch (IOException hungUp) {
                    // The test's own waits report a relay that never worked.
                }
            });
        }

        String address() {
            return "tcp://127.0.0.1:" + listener.getLocalPort();
        }

        void hangUp() throws IOException {
            listener.close();
            for (Socket socket : sockets) {
                socket.close();
            }
        }

        @Override
        public void close() throws IOException {
            hangUp();
        }

        private static void pass(Socket from, Socket to, int bytes) {
            byte[] chunk = new byte[1 << 16];
            try {
                InputStream in = from.getInputStream();
                OutputStream out = to.getOutputStream();
                for (int left = bytes, read; left > 0 && (read = in.read(chunk)) >= 0; left -= read) {
                    out.write(chunk, 0, read);
                }
            } catch (IOException hungUp) {
                // That is how it ends.
            }
        }
    }
}
