package io.farwire.integration;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Transport;
import io.farwire.netty.FarwireChannelOption;
import io.farwire.testkit.Await;
import io.farwire.testkit.Project;
import io.netty.resolver.dns.DnsAddressResolverGroup;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.dns.AddressResolverOptions;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServer;
import io.vertx.core.internal.VertxInternal;
import io.vertx.core.net.NetServer;
import io.vertx.core.net.NetServerOptions;
import io.vertx.core.net.impl.ConnectionBase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Vert.x on {@link FarwireTransport}. */
class VertxTest {
    private static final String LOOPBACK = MockDnsServer.LOOPBACK.getHostAddress();
    private static final String NAME = "store.farwire.test";

    @AutoClose
    private final MockDnsServer dns = new MockDnsServer();

    private final List<Vertx> instances = new ArrayList<>();

    VertxTest() throws IOException {}

    private Vertx start() {
        // The default is the system's name servers, or public ones.
        AddressResolverOptions onlyTheMock = new AddressResolverOptions()
                .setServers(List.of(LOOPBACK + ":" + dns.address().getPort()))
                .setSearchDomains(List.of())
                .setHostsValue(Buffer.buffer())
                .setQueryTimeout(Await.DEADLINE.toMillis());
        VertxOptions options = new VertxOptions().setEventLoopPoolSize(1).setAddressResolverOptions(onlyTheMock);
        Vertx vertx = Vertx.builder()
                .with(options)
                .withTransport(new FarwireTransport())
                .build();
        instances.add(vertx);
        // If Netty's resolver fails to load, Vert.x falls back to the JDK's, which would ask the system's name servers.
        assertThat(((VertxInternal) vertx).nameResolver().nettyAddressResolverGroup())
                .isInstanceOf(DnsAddressResolverGroup.class);
        return vertx;
    }

    @AfterEach
    void stop() throws TimeoutException {
        for (Vertx vertx : instances) {
            await(vertx.close());
        }
    }

    private static <T> T await(Future<T> future) throws TimeoutException {
        return future.await(Await.DEADLINE.toSeconds(), SECONDS);
    }

    private static Transport transportOf(HttpConnection connection) {
        return ((ConnectionBase) connection).channel().config().getOption(FarwireChannelOption.TRANSPORT);
    }

    @Test
    void aClientReachesAServerByItsHostNameOverSharedMemory(@TempDir Path folder) throws Exception {
        byte[] content = new byte[1 << 20];
        new Random(1).nextBytes(content);
        Path file = Files.write(folder.resolve("content"), content);
        List<HttpConnection> ends = new CopyOnWriteArrayList<>();
        HttpServer server = await(start().createHttpServer()
                .connectionHandler(ends::add)
                .requestHandler(request -> request.response().sendFile(file.toString()))
                .listen(0, LOOPBACK));
        Vertx vertx = start();
        HttpClient client =
                vertx.httpClientBuilder().withConnectHandler(ends::add).build();

        // On the loop, so that the body is asked for before any of it can arrive.
        Future<Buffer> body = Future.future(result ->
                vertx.runOnContext(_ -> client.request(HttpMethod.GET, server.actualPort(), NAME, "/")
                        .compose(request -> request.send().compose(response -> response.body()))
                        .onComplete(result)));

        assertThat(await(body).getBytes()).isEqualTo(content);
        assertThat(dns.questions()).containsOnly("udp " + NAME);
        assertThat(ends).map(VertxTest::transportOf).containsExactly(Transport.SHM, Transport.SHM);
        await(client.close());
    }

    @Test
    void twoInstancesShareAPortThatTheyAskToShare() throws Exception {
        NetServer first = listenShared(0);

        assertThat(listenShared(first.actualPort()).actualPort()).isEqualTo(first.actualPort());
    }

    private NetServer listenShared(int port) throws TimeoutException {
        return await(start().createNetServer(new NetServerOptions().setReusePort(true))
                .connectHandler(_ -> {})
                .listen(port, LOOPBACK));
    }

    @Test
    void theManualShowsTheTransportThatIsTested() throws IOException {
        String source = Files.readString(
                Project.root().resolve("integration/src/test/java/io/farwire/integration/FarwireTransport.java"));

        assertThat(Project.root().resolve("docs/netty.md"))
                .content()
                .contains(source.substring(source.indexOf("public final class")));
    }
}
