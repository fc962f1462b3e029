package io.farwire.faults;

import static io.farwire.contract.Payloads.MIB;
import static io.farwire.testkit.Await.DEADLINE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Address;
import io.farwire.Metric;
import io.farwire.Transport;
import io.farwire.contract.Contract;
import io.farwire.contract.OnEachTransport;
import io.farwire.internal.config.Config;
import io.farwire.internal.config.Keys;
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

/** What else turns up at a port. All of it goes to the test's own listener, on loopback. */
class StrangersTest extends Contract {
    private static final int CROWD = 1000;

    private String address;
    private Traffic regular;

    @OnEachTransport
    void anHttpRequestIsHungUpOn() throws Exception {
        serve();
        Socket browser = knock();

        browser.getOutputStream().write("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));

        assertHungUpOn(browser);
        assertRealClientsAreServed();
    }

    @OnEachTransport
    void aPortScanLeavesNothingBehind() throws Exception {
        serve();
        long descriptors = Lab.openDescriptors();

        for (int probe = 0; probe < 300; probe++) {
            try (Socket scanner = knock()) {
                scanner.setSoLinger(probe % 2 == 0, 0);
                scanner.getOutputStream().write(hello(), 0, probe % Hello.FRAME_BYTES);
            }
        }

        Await.until("the probes' sockets to close", () -> Lab.openDescriptors() <= descriptors);
        assertRealClientsAreServed();
    }

    @OnEachTransport
    void aThousandSilentSocketsKeepNobodyOutAndTheOldestMakeWay() throws Exception {
        serve();
        long allocated = serverNode.stats().get(Metric.ALLOCATED_BYTES);
        List<Socket> crowd = new ArrayList<>();
        while (crowd.size() < CROWD) {
            crowd.add(knock());
        }

        assertHungUpOn(crowd.get(CROWD - Config.defaults().get(Keys.MAX_HANDSHAKES) - 1));

        assertThat(serverNode.stats().get(Metric.ALLOCATED_BYTES)).isLessThanOrEqualTo(allocated + MIB);
        assertRealClientsAreServed();
    }

    private void serve() throws Exception {
        configure();
        address = Service.listen(serverNode, carrier.anyPort()).address().toString();
        regular = Service.visit(clientNode, carrier, address);
    }

    private Socket knock() throws IOException {
        return closing(new Socket(
                InetAddress.getLoopbackAddress(), Address.parse(address).port()));
    }

    private static byte[] hello() {
        return Hello.of(Config.defaults(), Set.of(Transport.TCP)).encodeFrame();
    }

    /** Sooner than the handshake's deadline, and with no more said than a hello. */
    private static void assertHungUpOn(Socket socket) throws IOException {
        socket.setSoTimeout((int) DEADLINE.toMillis() / 2);
        try {
            assertThat(socket.getInputStream().readAllBytes()).hasSizeLessThanOrEqualTo(Hello.FRAME_BYTES);
        } catch (SocketException reset) {
            assertThat(reset).hasMessageContaining("reset");
        }
    }

    private void assertRealClientsAreServed() throws Exception {
        Service.visit(clientNode, carrier, address);
        regular.assertFlows();
    }
}
