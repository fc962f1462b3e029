package io.farwire.nio;

import static io.farwire.nio.Io.expect;
import static io.farwire.nio.Io.say;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Transport;
import io.farwire.nio.internal.backend.TcpBackend;
import io.farwire.nio.internal.runtime.AddressPair;
import io.farwire.nio.internal.runtime.JdkProvider;
import io.farwire.nio.internal.selector.Selectable;
import io.farwire.nio.internal.upgrade.ProviderContext;
import io.farwire.testkit.Await;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.Wire;
import io.farwire.testkit.WireTest;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** A client tells a host that has no RDMA from one whose server is slow. Host 1 serves. */
@WireTest
@OnlyOn(Driver.RXE)
final class SilentFabricTest {
    private static ProviderFixture fixture() {
        String peers = Lab.ipv4().getHostAddress() + "," + Lab.peerIpv4().getHostAddress();
        return new ProviderFixture(
                ProviderFixture.provider(peers, "transports", "rdma, tcp"), Lab.ipv4(), Transport.RDMA);
    }

    private static InetSocketAddress serverOf(Wire wire) {
        return new InetSocketAddress(Lab.peerIpv4(), Integer.parseInt(wire.hear("port")));
    }

    @Test
    void aHostWithoutRdmaIsNotWaitedFor(Wire wire) throws IOException {
        if (wire.host() == 1) {
            try (ProviderFixture plain = new ProviderFixture(JdkProvider.get(), Lab.ipv4(), Transport.TCP);
                    var _ = Lab.removeDevice(Lab.device())) {
                ServerSocketChannel server = plain.listen();
                wire.tell("port", server.socket().getLocalPort());
                SocketChannel accepted = plain.accept(server);
                expect(accepted, "only this");
                Io.expectEnd(accepted);
                wire.barrier("done");
            }
            return;
        }
        try (ProviderFixture fixture = fixture()) {
            InetSocketAddress server = serverOf(wire);
            SocketChannel client = fixture.open();
            client.connect(server);
            // A timeout, the provider's or the connection manager's, would give another reason.
            assertThat(((TcpBackend) ((Selectable) client).registrations().target()).reason)
                    .isEqualTo("The peer's host does not answer over RDMA.");
            say(client, "only this");
            client.close();
            wire.barrier("done");
        }
    }

    @Test
    void aServerThatIsSlowToAnswerIsWaitedFor(Wire wire) throws Exception {
        try (ProviderFixture fixture = fixture()) {
            ProviderContext context = ((FarwireSelectorProvider) fixture.provider).context();
            if (wire.host() == 1) {
                ServerSocketChannel server = fixture.listen();
                CompletableFuture<Void> resume = new CompletableFuture<>();
                context.progressThread().loop.submit(resume::join);
                try {
                    wire.tell("port", server.socket().getLocalPort());
                    wire.barrier("checked");
                } finally {
                    resume.complete(null);
                }
                expect(fixture.accept(server), "hello");
            } else {
                InetSocketAddress server = serverOf(wire);
                SocketChannel client = fixture.open();
                client.configureBlocking(false);
                client.connect(server);
                AddressPair ends = new AddressPair(new InetSocketAddress(fixture.host, 0), server);
                assertThat(context.listenerChecks
                                .isOnFabric(context.progressThread(), ends)
                                .get(1, TimeUnit.MINUTES))
                        .isTrue();
                TimeUnit.NANOSECONDS.sleep(3 * context.listenerChecks.slowNanos);
                wire.barrier("checked");
                Await.until("the connect", client::finishConnect);
                say(fixture.checked(client), "hello");
            }
            wire.barrier("done");
        }
    }
}
