package io.farwire.faults;

import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.inBackground;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.contract.LoggedWarnings;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.wire.Hello;
import io.farwire.testkit.Await;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Thousands of clients at once, on loopback, with every setting at its default. */
@EnabledOnOs(OS.LINUX)
class StormTest {
    private static final Handler DEAF = (_, _) -> {};

    @AutoClose
    private final LoggedWarnings warnings = new LoggedWarnings();

    private final Node server = Node.open();
    private final Node client = Node.open();
    private final Queue<Socket> flood = new ConcurrentLinkedQueue<>();

    @AfterEach
    void closeEverything() throws IOException {
        for (Socket socket : flood) {
            socket.close();
        }
        client.close();
        server.close();
        assertThat(warnings.take()).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"SHM", "TCP"})
    void threeThousandClientsAllGetIn(Transport transport) throws Exception {
        Listener listener = server.listen((transport == Transport.TCP ? "tcp://" : "") + "127.0.0.1:0", _ -> DEAF);

        assertAllGetIn("127.0.0.1:" + listener.address().port(), 3000, transport);
    }

    @Test
    void soDoTheyWhileMoreUnauthenticatedPeersComeThanTheListenerHasPlacesFor() throws Exception {
        Listener listener = server.listen("tcp://127.0.0.1:0", _ -> DEAF);
        int places = Config.defaults().get(AllSettings.MAX_HANDSHAKES);
        flood(listener, places + 1);
        assertThat(flood.element().getInputStream().readAllBytes()).hasSize(Hello.FRAME_BYTES);

        CompletableFuture<Void> more = inBackground(() -> flood(listener, 2000));
        assertAllGetIn(listener.address().toString(), 1500, Transport.TCP);

        await(more);
    }

    /** Every other unauthenticated peer says hello before it falls silent. */
    private void flood(Listener listener, int count) throws IOException {
        byte[] hello = Hello.of(Config.defaults(), Set.of(Transport.TCP)).encodeFrame();
        for (int i = 0; i < count; i++) {
            Socket socket = new Socket(
                    InetAddress.getLoopbackAddress(), listener.address().port());
            flood.add(socket);
            socket.setSoTimeout((int) Await.DEADLINE.toMillis());
            socket.getOutputStream().write(hello, 0, i % 2 * hello.length);
        }
    }

    private void assertAllGetIn(String address, int count, Transport transport) {
        List<CompletableFuture<Connection>> connects = Stream.generate(() -> client.connectAsync(address, DEAF))
                .limit(count)
                .toList();

        assertThat(connects).allMatch(connect -> await(connect).transport() == transport);
        Await.until("the listener to have them all", () -> server.stats().get(Metric.CONNECTIONS) == count);
    }
}
