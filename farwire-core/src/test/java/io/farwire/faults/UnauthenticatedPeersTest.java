package io.farwire.faults;

import static io.farwire.contract.Payloads.MIB;
import static io.farwire.testkit.Await.DEADLINE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Listener;
import io.farwire.Metric;
import io.farwire.Transport;
import io.farwire.contract.Contract;
import io.farwire.contract.OnEachTransport;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.wire.Hello;
import io.farwire.testkit.Await;
import io.farwire.testkit.Lab;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** What else turns up at a port. All of it goes to the test's own listener, on loopback. */
class UnauthenticatedPeersTest extends Contract {
    private static final int CROWD = 1000;
    private static final int PLACES = 8;

    private Listener listener;
    private String address;
    private Traffic regular;

    @OnEachTransport
    void anHttpRequestIsHungUpOn() throws Exception {
        serve();
        Socket browser = probe();

        browser.getOutputStream().write("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));

        assertHungUpOn(browser);
        assertRealClientsAreServed();
    }

    @OnEachTransport
    void aPortScanLeavesNothingBehind() throws Exception {
        serve();
        long descriptors = Lab.openDescriptors();

        for (int probe = 0; probe < 300; probe++) {
            try (Socket scanner = probe()) {
                scanner.setSoLinger(probe % 2 == 0, 0);
                scanner.getOutputStream().write(hello(), 0, probe % Hello.FRAME_BYTES);
            }
        }

        Await.until("the probes' sockets to close", () -> Lab.openDescriptors() <= descriptors);
        assertRealClientsAreServed();
    }

    @OnEachTransport
    void aThousandSilentSocketsKeepNobodyOutAndTheOldestMakeWay() throws Exception {
        serve("max-handshakes=" + CROWD / 2);
        long allocated = serverNode.stats().get(Metric.ALLOCATED_BYTES);
        List<Socket> crowd = new ArrayList<>();
        while (crowd.size() < CROWD) {
            crowd.add(probe());
        }

        assertHungUpOn(crowd.get(CROWD / 2 - 1));

        assertThat(serverNode.stats().get(Metric.ALLOCATED_BYTES)).isLessThanOrEqualTo(allocated + MIB);
        assertRealClientsAreServed();
    }

    @OnEachTransport
    void socketsThatSayHelloAndStallKeepNobodyOut() throws Exception {
        serve("max-handshakes=" + PLACES);

        for (int round = 0; round < 3; round++) {
            stallAfterHello(InetAddress.getLoopbackAddress(), PLACES);
            assertRealClientsAreServed();
        }
    }

    /** Only on Linux is the whole of 127.0.0.0/8 at hand. */
    @OnEachTransport
    @EnabledOnOs(OS.LINUX)
    void aSlowClientOutlastsAFloodFromAnotherHost() throws Exception {
        serve("max-handshakes=" + PLACES);
        TamperingProxy.End slow = closing(new TamperingProxy(testTransport)).dial(listener);

        List<Socket> flood = stallAfterHello(InetAddress.ofLiteral("127.0.0.2"), 4 * PLACES);

        assertHungUpOn(flood.get(3 * PLACES));
        slow.getWelcomed();
    }

    /** The listener answers each hello, so it has given each socket a place. */
    private List<Socket> stallAfterHello(InetAddress from, int count) throws IOException {
        List<Socket> crowd = new ArrayList<>();
        while (crowd.size() < count) {
            Socket socket = probe(from);
            socket.getOutputStream().write(hello());
            assertThat(socket.getInputStream().readNBytes(Hello.FRAME_BYTES)).hasSize(Hello.FRAME_BYTES);
            crowd.add(socket);
        }
        return crowd;
    }

    private void serve(String... settings) throws Exception {
        configure(settings);
        listener = Service.listen(serverNode, testTransport.anyPort());
        address = listener.address().toString();
        regular = Service.visit(clientNode, testTransport, address);
    }

    private Socket probe() throws IOException {
        return probe(InetAddress.getLoopbackAddress());
    }

    private Socket probe(InetAddress from) throws IOException {
        Socket socket = closing(
                new Socket(InetAddress.getLoopbackAddress(), listener.address().port(), from, 0));
        socket.setSoTimeout((int) DEADLINE.toMillis() / 2);
        return socket;
    }

    private static byte[] hello() {
        return Hello.of(Config.defaults(), Set.of(Transport.TCP)).encodeFrame();
    }

    /** Sooner than the handshake's deadline, and with no more said than a hello. */
    private static void assertHungUpOn(Socket socket) throws IOException {
        try {
            assertThat(socket.getInputStream().readAllBytes()).hasSizeLessThanOrEqualTo(Hello.FRAME_BYTES);
        } catch (SocketException reset) {
            assertThat(reset).hasMessageContaining("reset");
        }
    }

    private void assertRealClientsAreServed() throws Exception {
        Service.visit(clientNode, testTransport, address);
        regular.assertFlows();
    }
}
