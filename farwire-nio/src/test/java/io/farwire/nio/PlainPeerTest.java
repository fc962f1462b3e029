package io.farwire.nio;

import static io.farwire.nio.UpgradeTest.converseOverTcp;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Transport;
import io.farwire.nio.ProviderFixture.Pair;
import io.farwire.nio.internal.backend.ChannelBackend;
import io.farwire.nio.internal.backend.TcpBackend;
import io.farwire.nio.internal.backend.Token;
import io.farwire.nio.internal.runtime.AddressPair;
import io.farwire.nio.internal.selector.LoopMember;
import io.farwire.nio.internal.selector.ProgressThread;
import io.farwire.nio.internal.selector.Registrations;
import io.farwire.nio.internal.upgrade.UpgradeListeners;
import io.farwire.nio.internal.upgrade.UpgradeRequest;
import io.farwire.spi.HostedLoop;
import io.farwire.spi.HostedNode;
import io.farwire.testkit.Await;
import io.farwire.testkit.Child;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A peer without the provider gets none of its bytes, and a connect to one does not wait for upgrade-timeout. */
final class PlainPeerTest {
    /** A quarter of the rigs' upgrade-timeout. */
    private static final Duration PROMPTLY = Duration.ofSeconds(30);

    @AutoClose
    private final ProviderFixture shm = ProviderFixture.shm();

    @AutoClose
    private final ProviderFixture jdk = ProviderFixture.jdk();

    @Test
    void aPlainClientWhosePortWasAnnouncedReadsOnlyTheProgramsBytes() throws Exception {
        announceAndConnectPlainly(shm);
    }

    @Test
    @RdmaTest
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    void soDoesOneWhosePortWasAnnouncedOnTheCard() throws Exception {
        try (ProviderFixture rdma = ProviderFixture.rdma()) {
            announceAndConnectPlainly(rdma);
        }
    }

    private void announceAndConnectPlainly(ProviderFixture fixture) throws Exception {
        ServerSocketChannel server = fixture.listen();
        SocketChannel plain = jdk.open().bind(new InetSocketAddress(fixture.host, 0));
        announce(fixture, plain.getLocalAddress(), server.getLocalAddress());
        plain.connect(server.getLocalAddress());
        converseOverTcp(new Pair(fixture.own(server.accept()), plain));
    }

    /** As a client does that then dies, or lets go of its port. */
    private static void announce(ProviderFixture fixture, SocketAddress client, SocketAddress server) throws Exception {
        AddressPair ends = new AddressPair((InetSocketAddress) client, (InetSocketAddress) server);
        ProgressThread progressThread =
                ((FarwireSelectorProvider) fixture.provider).context().progressThread();
        boolean onCard = fixture.transport == Transport.RDMA;
        HostedNode.BootstrapTransport bootstrap =
                onCard ? HostedNode.BootstrapTransport.CONNECTION_MANAGER : HostedNode.BootstrapTransport.UNIX_SOCKET;
        LoopMember loop = progressThread.joinLoop(new Registrations());
        fixture.own(() -> loop.events.submit(loop::close));
        CompletableFuture<Connection> opened = new CompletableFuture<>();
        Handler handler = new Handler() {
            @Override
            public void onOpen(Connection connection) {
                opened.complete(connection);
            }

            @Override
            public void onMessage(Connection connection, Message message) {}
        };
        loop.events.submit(() -> loop.hosted.dial(
                new HostedLoop.Target(bootstrap, null, ends.remote(), _ -> {}),
                new HostedLoop.Options(fixture.transport, null),
                new UpgradeRequest(ends, new byte[Token.CHALLENGE_BYTES]).encode(),
                handler,
                opened::completeExceptionally));
        fixture.own(opened.get(Await.DEADLINE.toSeconds(), TimeUnit.SECONDS)::abort);
    }

    @Test
    void aTokenThatAnswersAnotherChallengeIsNotDataEither() throws IOException {
        Pair pair = jdk.pair();
        new Token(new byte[] {1}).writeTo(pair.server(), new byte[Token.SECRET_BYTES]);
        Io.say(pair.server(), "data");
        ChannelBackend plain = new TcpBackend(pair.client(), "late", new Token(new byte[] {2}));
        Await.until("only the data", () -> plain.available() == 4);
    }

    @Test
    void aEndpointThatAnswersForAnotherSocketIsNotWaitedFor() throws IOException {
        ServerSocketChannel plain = jdk.listen();
        ServerSocketChannel other = jdk.listen();
        other.configureBlocking(false);
        UpgradeListeners endpoints = UpgradeListeners.bind(
                ((FarwireSelectorProvider) shm.provider).context(),
                other,
                new InetSocketAddress(plain.socket().getLocalPort()),
                new Registrations());
        endpoints.open();
        shm.own(endpoints::close);
        assertConnectsPromptly(plain);
    }

    @Test
    void aSilentEndpointOfAnotherProcessIsNotWaitedFor() throws IOException {
        ServerSocketChannel plain = jdk.listen();
        String port = String.valueOf(plain.socket().getLocalPort());
        shm.own(Child.start(Child.javaCommand(shm.flags(), SilentListener.class, port)))
                .awaitLine("bound");
        assertConnectsPromptly(plain);
    }

    @Test
    void aServerThatRunsTheProviderIsWaitedForThoughItPauses() throws Exception {
        Child child = shm.own(Child.start(Child.javaCommand(shm.flags(), EchoServer.class, "selector", "127.0.0.1")));
        int port = Integer.parseInt(child.awaitLine("port ").substring("port ".length()));
        child.signal(Child.Signal.STOP);
        SocketChannel client = shm.open();
        client.configureBlocking(false);
        client.connect(new InetSocketAddress(shm.host, port));
        // Well past the time after which the upgrade listener counts as slow.
        Thread.sleep(Duration.ofSeconds(3));
        child.signal(Child.Signal.CONT);
        Await.until("the connect", client::finishConnect);
        shm.checked(client);
    }

    private void assertConnectsPromptly(ServerSocketChannel plain) throws IOException {
        SocketChannel client = shm.open();
        client.configureBlocking(false);
        client.connect(plain.getLocalAddress());
        Await.until("the connect", PROMPTLY, client::finishConnect);
        client.configureBlocking(true);
        converseOverTcp(new Pair(client, jdk.accept(plain)));
    }

    @Test
    void plainClientsWaitInTheBacklogAndTakeNoDescriptorsThere() throws IOException {
        ServerSocketChannel server = shm.listen();
        long before = Lab.openDescriptors();
        int clients = 100;
        for (int i = 0; i < clients; i++) {
            jdk.connect(server.getLocalAddress());
        }
        shm.own(server.accept());
        // The one that was accepted, and the next.
        assertThat(Lab.openDescriptors()).isLessThanOrEqualTo(before + clients + 2);
    }

    /** Takes the upgrade listener of a port on loopback, and never answers. */
    static final class SilentListener {
        private SilentListener() {}

        public static void main(String[] arguments) throws Exception {
            new FarwireSelectorProvider()
                    .context()
                    .progressThread()
                    .node
                    .bind(
                            HostedNode.BootstrapTransport.UNIX_SOCKET,
                            new InetSocketAddress(ProviderFixture.LOOPBACK, Integer.parseInt(arguments[0])));
            IO.println("bound");
            IO.readln();
        }
    }
}
