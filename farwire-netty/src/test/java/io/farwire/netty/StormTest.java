package io.farwire.netty;

import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Settings;
import io.farwire.Transport;
import io.farwire.testkit.Await;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Many peers at once, all on loopback. Only on Linux is the whole of 127.0.0.0/8 at hand. */
@EnabledOnOs(OS.LINUX)
class StormTest {
    private static final int PLACES = 8;

    @RegisterExtension
    final NettyFixture fixture = new NettyFixture(Transport.TCP);

    private final Census accepted = new Census();

    @Test
    void twoThousandClientsFromTwoHundredHostsAllGetIn() throws Exception {
        assertAllGetIn(bind(fixture.server(Transport.TCP)), 2000);
    }

    @Test
    void silentUnauthenticatedPeersMakeWayAndKeepNobodyOut() throws Exception {
        Settings cramped = Settings.builder()
                .set("max-handshakes", String.valueOf(PLACES))
                .set("connect-timeout", "1 h")
                .build();
        InetSocketAddress server = bind(new ServerBootstrap()
                .group(fixture.group(cramped))
                .channel(FarwireServerSocketChannel.class)
                .localAddress(NettyFixture.anyPort(Transport.TCP)));
        List<Socket> flood = new ArrayList<>();
        try {
            while (flood.size() <= PLACES) {
                flood.add(new Socket(server.getAddress(), server.getPort()));
            }
            flood.getFirst().setSoTimeout((int) DEADLINE.toMillis() / 2);

            assertThat(flood.getFirst().getInputStream().readAllBytes())
                    .as("a hello, then the end")
                    .isNotEmpty();
            assertAllGetIn(server, 5 * PLACES);
        } finally {
            for (Socket socket : flood) {
                socket.close();
            }
        }
    }

    private InetSocketAddress bind(ServerBootstrap server) throws InterruptedException {
        return (InetSocketAddress)
                server.childHandler(accepted).bind().sync().channel().localAddress();
    }

    private void assertAllGetIn(InetSocketAddress server, int count) throws InterruptedException {
        Bootstrap client = fixture.client(Transport.TCP).handler(new Census());
        List<ChannelFuture> connects = IntStream.range(0, count)
                .mapToObj(i -> client.connect(server, new InetSocketAddress("127.0.0." + (1 + i % 200), 0)))
                .toList();
        for (ChannelFuture connect : connects) {
            connect.sync();
        }
        Await.until("the server to have them all", () -> accepted.active.get() == count);
    }

    @ChannelHandler.Sharable
    private static final class Census extends ChannelInboundHandlerAdapter {
        final AtomicInteger active = new AtomicInteger();

        @Override
        public void channelActive(ChannelHandlerContext context) {
            active.incrementAndGet();
        }
    }
}
