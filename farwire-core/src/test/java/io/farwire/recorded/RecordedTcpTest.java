package io.farwire.recorded;

import static io.farwire.recorded.RecordedEnds.CLIENT;
import static io.farwire.recorded.RecordedEnds.SERVER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.ByteStream;
import io.farwire.Listener;
import io.farwire.Node;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.testkit.Await;
import io.farwire.testkit.Recording;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A byte stream between real sockets, with the test between them. */
class RecordedTcpTest {
    private static final InetAddress LOOPBACK = InetAddress.ofLiteral("127.0.0.1");

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aByteStreamFromHelloToItsEnd(boolean useNative) throws Exception {
        try (var recording = new Recording("tcp");
                Node node = Node.open(RecordedEnds.settings().with(AllSettings.NATIVE, useNative));
                Listener listener = ByteStream.listen(node, "tcp://127.0.0.1:0", RecordedTcpTest::answer);
                var middle = new ServerSocket(0, 1, LOOPBACK)) {
            var asking = new FutureTask<>(() -> ask(node, middle.getLocalPort()));
            Thread.startVirtualThread(asking);
            try (Socket client = middle.accept();
                    Socket server = new Socket(LOOPBACK, listener.address().port())) {
                // Hellos, challenges, greetings; the client's commit, bytes and end; the server's bytes and end.
                for (char turn : "cscscscccss".toCharArray()) {
                    byte[] frame =
                            recording.pass(turn == 'c' ? CLIENT : SERVER, nextFrame(turn == 'c' ? client : server));
                    (turn == 'c' ? server : client).getOutputStream().write(frame);
                }
                // Both ends now close at once, so the order of their frames varies. Another recording has those.
                var answers = new FutureTask<>(() -> relay(server, client));
                Thread.startVirtualThread(answers);
                relay(client, server);
                answers.get();
                assertThat(asking.get()).isEqualTo("You said hello");
            }
        }
    }

    private static long relay(Socket from, Socket to) throws IOException {
        long bytes = from.getInputStream().transferTo(to.getOutputStream());
        to.shutdownOutput();
        return bytes;
    }

    private static String ask(Node node, int port) throws IOException, InterruptedException {
        try (ByteStream stream = ByteStream.connect(node, "tcp://127.0.0.1:" + port)) {
            stream.output().write("hello".getBytes(UTF_8));
            stream.shutdownOutput();
            return new String(stream.input().readAllBytes(), UTF_8);
        }
    }

    private static void answer(ByteStream stream) throws IOException {
        stream.output().write(("You said " + new String(stream.input().readAllBytes(), UTF_8)).getBytes(UTF_8));
        stream.shutdownOutput();
    }

    /** Framed as the manual says, with none of the production code's help. */
    private static byte[] nextFrame(Socket from) throws IOException {
        from.setSoTimeout((int) Await.DEADLINE.toMillis());
        var in = new DataInputStream(from.getInputStream());
        byte[] header = in.readNBytes(8);
        int padded = Math.ceilDiv(RecordedLinks.littleEndian(header).getInt(4), 8) * 8;
        byte[] frame = Arrays.copyOf(header, 8 + padded);
        in.readFully(frame, 8, padded);
        return frame;
    }
}
