package io.farwire.nio;

import static io.farwire.nio.Io.expect;
import static io.farwire.nio.Io.say;
import static io.farwire.nio.Io.take;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Transport;
import io.farwire.nio.ProviderFixture.Pair;
import io.farwire.nio.internal.backend.ChannelBackend;
import io.farwire.nio.internal.backend.TcpBackend;
import io.farwire.nio.internal.backend.Token;
import io.farwire.nio.internal.runtime.AddressPair;
import io.farwire.nio.internal.selector.Registrations;
import io.farwire.nio.internal.upgrade.NegativeCache;
import io.farwire.nio.internal.upgrade.UpgradeListeners;
import io.farwire.nio.internal.upgrade.UpgradeRequest;
import io.farwire.spi.HostedNode;
import io.farwire.testkit.Await;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which connections move to Farwire, and that all others are plain TCP to the last byte. */
final class UpgradeTest {
    private static final String[] IMPATIENT = {"upgrade-timeout", "200 ms"};

    @AutoClose
    private final ProviderFixture shm = ProviderFixture.shm();

    @AutoClose
    private final ProviderFixture jdk = ProviderFixture.jdk();

    @ParameterizedTest
    @CsvSource({"true, true", "true, false", "false, true", "false, false"})
    void aPlainPeerSeesOnlyTheProgramsBytes(boolean serverIsOurs, boolean serverSpeaksFirst) throws IOException {
        Pair pair =
                serverIsOurs ? connectBetween(jdk.provider, shm.provider) : connectBetween(shm.provider, jdk.provider);
        converseOverTcp(serverSpeaksFirst ? pair.reversed() : pair);
    }

    @Test
    void bothEndsMustListTheOtherAsAPeer() throws IOException {
        SelectorProvider aloof = ProviderFixture.tcp().provider;
        converseOverTcp(connectBetween(aloof, shm.provider));
        converseOverTcp(connectBetween(shm.provider, aloof));
    }

    @Test
    void onlyEndsWithTheSameKeyAreUpgraded(@TempDir Path folder) throws IOException {
        SelectorProvider one = keyed(folder, "one-key-of-the-cluster");
        converseOverTcp(connectBetween(one, keyed(folder, "the-key-of-another-cluster")));
        converseOverTcp(connectBetween(shm.provider, one));
        converseOverTcp(connectBetween(one, shm.provider));
        shm.checked(connectBetween(one, one).client());
    }

    /** The first socket is encrypted then, and an abort still tries to send on it. */
    @Test
    void aConnectionWithAKeyGoesOnAndResetsWithoutTheSocketAtWhichItsEndsMet(@TempDir Path folder) throws IOException {
        SelectorProvider keyed = keyed(folder, "one-key-of-the-cluster");
        Pair first = connectBetween(keyed, keyed);
        Pair second = connectBetween(keyed, keyed);
        for (Pair pair : List.of(first, second.reversed())) {
            say(shm.checked(pair.client()), "last words");
            pair.client().setOption(StandardSocketOptions.SO_LINGER, 0).close();
            expect(pair.server(), "last words");
            Io.expectReset(pair.server());
        }
    }

    private static SelectorProvider keyed(Path folder, String key) throws IOException {
        return ProviderFixture.provider(
                ProviderFixture.LOOPBACK_PEERS,
                "key-file",
                Files.writeString(folder.resolve(key), key).toString());
    }

    @Test
    void aConnectionOverIpv6IsUpgraded() throws IOException {
        try (ProviderFixture ipv6 = new ProviderFixture(shm.provider, InetAddress.ofLiteral("::1"), Transport.SHM)) {
            Pair pair = ipv6.pair();
            say(pair.client(), "six");
            expect(pair.server(), "six");
        }
    }

    @Test
    void aServerOnTheWildcardIsFoundAtEachOfItsAddresses() throws IOException {
        // Only the upgrade listener has the wildcard's name, so that nothing listens beyond loopback.
        FarwireSelectorProvider provider = (FarwireSelectorProvider) shm.provider;
        ServerSocketChannel tcp = jdk.listen();
        tcp.configureBlocking(false);
        UpgradeListeners endpoints =
                openEndpoints(provider, tcp, new InetSocketAddress(tcp.socket().getLocalPort()));
        shm.own(endpoints::close);
        shm.connect(tcp.getLocalAddress());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void whoeverTakesAServersSideEndpointFirstCapturesNothing(boolean serverSpeaksFirst) throws IOException {
        ServerSocketChannel victim = jdk.listen();
        ServerSocketChannel decoy = jdk.listen();
        decoy.configureBlocking(false);
        UpgradeListeners squatter = openEndpoints(
                ProviderFixture.provider(ProviderFixture.LOOPBACK_PEERS), decoy, victim.getLocalAddress());
        shm.own(squatter::close);

        SocketChannel client = shm.own(ProviderFixture.provider(ProviderFixture.LOOPBACK_PEERS, IMPATIENT)
                .openSocketChannel());
        client.configureBlocking(false);
        client.connect(victim.getLocalAddress());
        SocketChannel accepted = jdk.accept(victim);
        String banner = serverSpeaksFirst ? "220 a banner that is longer than a token" : "";
        say(accepted, banner);
        client.configureBlocking(true);
        assertThat(client.finishConnect()).isTrue();

        expect(client, banner);
        converseOverTcp(new Pair(client, accepted));
        assertThat(squatter.acceptQueue.take()).isNull();
    }

    private static UpgradeListeners openEndpoints(
            FarwireSelectorProvider owner, ServerSocketChannel tcp, SocketAddress name) {
        UpgradeListeners endpoints =
                UpgradeListeners.bind(owner.context(), tcp, (InetSocketAddress) name, new Registrations());
        endpoints.open();
        return endpoints;
    }

    @Test
    void aServerWhoseEndpointIsTakenStillServesAndTheSilentEndpointIsRemembered() throws IOException {
        FarwireSelectorProvider impatient = ProviderFixture.provider(ProviderFixture.LOOPBACK_PEERS, IMPATIENT);
        InetSocketAddress address;
        HostedNode.Binding silent;
        try (ServerSocketChannel placeholder = jdk.listen()) {
            address = (InetSocketAddress) placeholder.getLocalAddress();
            silent = impatient.context().progressThread().node.bind(HostedNode.BootstrapTransport.UNIX_SOCKET, address);
        }
        shm.own(silent::close);
        ServerSocketChannel server =
                shm.own(shm.provider.openServerSocketChannel()).bind(address);

        converseOverTcp(connectBetween(impatient, server));
        assertThat(impatient.context().negativeCache.reason(address)).contains("did not answer");
    }

    @Test
    void negativeEntriesExpireAndAreBounded() {
        var now = new AtomicLong();
        var negativeCache = new NegativeCache(now::get);
        for (int port = 0; port <= NegativeCache.MAX_ADDRESSES; port++) {
            negativeCache.note(new InetSocketAddress(ProviderFixture.LOOPBACK, port), "gone", Duration.ofNanos(10));
        }
        var second = new InetSocketAddress(ProviderFixture.LOOPBACK, 1);
        assertThat(negativeCache.reason(new InetSocketAddress(ProviderFixture.LOOPBACK, 0)))
                .isNull();
        assertThat(negativeCache.reason(second)).isEqualTo("gone");
        now.set(10);
        assertThat(negativeCache.reason(second)).isNull();
    }

    @Test
    void aTokenThatComesAfterTheClientGaveUpIsNotData() throws IOException {
        Pair pair = jdk.pair();
        Token token = new Token(new byte[Token.CHALLENGE_BYTES]);
        pair.client().configureBlocking(false);
        ChannelBackend plain = new TcpBackend(pair.client(), "late", token);
        ByteBuffer[] target = {ByteBuffer.allocate(64)};
        assertThat(plain.read(target, 0, 1)).isZero();

        token.writeTo(pair.server(), new byte[Token.SECRET_BYTES]);
        say(pair.server(), "data");
        Await.until("the data", () -> plain.read(target, 0, 1) > 0);
        assertThat(UTF_8.decode(target[0].flip()).toString()).isEqualTo("data");
    }

    @Test
    void aServerThatSharesItsPortStaysOnTcp() throws IOException {
        ServerSocketChannel server = shm.own(shm.provider.openServerSocketChannel())
                .setOption(StandardSocketOptions.SO_REUSEPORT, true)
                .bind(new InetSocketAddress(ProviderFixture.LOOPBACK, 0));
        converseOverTcp(connectBetween(shm.provider, server));
    }

    @Test
    void aBurstOfConnectsIsUpgradedAndLeavesNoDescriptor() throws IOException {
        Burst.assertUpgradedAndFreed(shm, 200);
    }

    @Test
    void aClientThatWasPromisedATokenGetsItThoughTheAcceptQueueFills() throws IOException {
        FarwireSelectorProvider cramped =
                ProviderFixture.provider(ProviderFixture.LOOPBACK_PEERS, "max-handshakes", "4");
        ServerSocketChannel server =
                shm.own(cramped.openServerSocketChannel()).bind(new InetSocketAddress(ProviderFixture.LOOPBACK, 0));
        List<SocketChannel> clients = new ArrayList<>();
        while (clients.size() < 7) {
            SocketChannel client = shm.open();
            client.configureBlocking(clients.size() < 3);
            client.connect(server.getLocalAddress());
            clients.add(client);
        }
        // Short of the rig's upgrade-timeout, which would end the wait too.
        for (SocketChannel client : clients) {
            Await.until("the connect", Duration.ofMinutes(1), client::finishConnect);
        }
    }

    @Test
    void theAnnouncementKeepsItsSecondVersionsBytes() throws IOException {
        AddressPair ends =
                new AddressPair(new InetSocketAddress("192.0.2.1", 0x1234), new InetSocketAddress("2001:db8::2", 9092));
        String recorded =
                "46574e494f02" + "00".repeat(16) + "04c00002013412" + "1020010db80000000000000000000000028423";
        byte[] bytes = HexFormat.of().parseHex(recorded);

        assertThat(new UpgradeRequest(ends, new byte[Token.CHALLENGE_BYTES]).encode())
                .isEqualTo(bytes);
        assertThat(UpgradeRequest.decode(bytes).ends()).isEqualTo(ends);
        for (int length = 0; length < bytes.length; length++) {
            assertThat(UpgradeRequest.decode(Arrays.copyOf(bytes, length))).isNull();
        }

        Pair pair = jdk.pair();
        new Token(new byte[Token.CHALLENGE_BYTES]).writeTo(pair.server(), "sixteen bytes ..".getBytes(UTF_8));
        assertThat(take(pair.client(), 16)).asHexString().isEqualToIgnoringCase("8946574e494f0d0a5be1c7a4936d20f8");
        assertThat(take(pair.client(), 16)).asHexString().isEqualToIgnoringCase("374708fff7719dd5979ec875d56cd228");
        expect(pair.client(), "sixteen bytes ..");
    }

    private Pair connectBetween(SelectorProvider client, SelectorProvider server) throws IOException {
        return connectBetween(
                client,
                shm.own(server.openServerSocketChannel()).bind(new InetSocketAddress(ProviderFixture.LOOPBACK, 0)));
    }

    private Pair connectBetween(SelectorProvider provider, ServerSocketChannel server) throws IOException {
        SocketChannel client = shm.own(provider.openSocketChannel());
        client.connect(server.getLocalAddress());
        return new Pair(client, shm.own(server.accept()));
    }

    /** The client speaks first, and each end must read exactly what the other wrote. */
    static void converseOverTcp(Pair pair) throws IOException {
        for (Pair iterate : List.of(pair, pair.reversed())) {
            assertThat(FarwireSelectorProvider.transportOf(iterate.client())).isEqualTo(Transport.TCP);
            say(iterate.client(), "all of it");
            iterate.client().shutdownOutput();
            assertThat(take(iterate.server(), 100)).asString(UTF_8).isEqualTo("all of it");
        }
    }
}
