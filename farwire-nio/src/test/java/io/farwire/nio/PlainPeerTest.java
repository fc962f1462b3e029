package io.farwire.nio;

import static io.farwire.nio.UpgradeTest.converseOverTcp;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Message;
import io.farwire.Transport;
import io.farwire.internal.link.Meeting;
import io.farwire.internal.node.HostedLoop;
import io.farwire.nio.Rig.Pair;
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
    private final Rig shm = Rig.shm();

    @AutoClose
    private final Rig jdk = Rig.jdk();

    @Test
    void aPlainClientWhosePortWasAnnouncedReadsOnlyTheProgramsBytes() throws Exception {
        announceAndConnectPlainly(shm);
    }

    @Test
    @RdmaTest
    @OnlyOn({Driver.RXE, Driver.HARDWARE})
    void soDoesOneWhosePortWasAnnouncedOnTheCard() throws Exception {
        try (Rig rdma = Rig.rdma()) {
            announceAndConnectPlainly(rdma);
        }
    }

    private void announceAndConnectPlainly(Rig rig) throws Exception {
        ServerSocketChannel server = rig.listen();
        SocketChannel plain = jdk.open().bind(new InetSocketAddress(rig.host, 0));
        announce(rig, plain.getLocalAddress(), server.getLocalAddress());
        plain.connect(server.getLocalAddress());
        converseOverTcp(new Pair(rig.own(server.accept()), plain));
    }

    /** As a client does that then dies, or lets go of its port. */
    private static void announce(Rig rig, SocketAddress client, SocketAddress server) throws Exception {
        Ends ends = new Ends((InetSocketAddress) client, (InetSocketAddress) server);
        Keeper keeper = ((FarwireSelectorProvider) rig.provider).exchange().keeper();
        boolean onCard = rig.transport == Transport.RDMA;
        Meeting meeting = onCard ? keeper.node.cardMeeting() : keeper.localMeeting;
        SharedLoop loop = keeper.newLoop(new Watchers());
        rig.own(() -> loop.events.submit(loop::retire));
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
                (context, receiver) -> meeting.dial(context, ends.remote(), receiver),
                new HostedLoop.Wishes(rig.transport, null),
                new Announcement(ends, new byte[Token.CHALLENGE_BYTES]).encode(),
                handler,
                opened::completeExceptionally));
        opened.get(Await.DEADLINE.toSeconds(), TimeUnit.SECONDS);
    }

    @Test
    void aTokenThatAnswersAnotherChallengeIsNotDataEither() throws IOException {
        Pair pair = jdk.pair();
        new Token(new byte[] {1}).writeTo(pair.server(), new byte[Token.SECRET_BYTES]);
        Io.say(pair.server(), "data");
        Conduit plain = new PlainConduit(pair.client(), "late", new Token(new byte[] {2}));
        Await.until("only the data", () -> plain.available() == 4);
    }

    @Test
    void aDoorThatAnswersForAnotherSocketIsNotWaitedFor() throws IOException {
        ServerSocketChannel plain = jdk.listen();
        ServerSocketChannel other = jdk.listen();
        other.configureBlocking(false);
        SideDoors doors = SideDoors.bind(
                ((FarwireSelectorProvider) shm.provider).exchange(),
                other,
                new InetSocketAddress(plain.socket().getLocalPort()),
                new Watchers());
        doors.open();
        shm.own(doors::close);
        assertConnectsPromptly(plain);
    }

    @Test
    void aSilentDoorOfAnotherProcessIsNotWaitedFor() throws IOException {
        ServerSocketChannel plain = jdk.listen();
        String port = String.valueOf(plain.socket().getLocalPort());
        shm.own(Child.start(Child.javaCommand(shm.flags(), SilentDoor.class, port)))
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
        // Well past the time after which the door counts as slow.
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

    /** Takes the door of a port on loopback, and never answers. */
    static final class SilentDoor {
        private SilentDoor() {}

        public static void main(String[] arguments) throws Exception {
            new FarwireSelectorProvider()
                    .exchange()
                    .keeper()
                    .localMeeting
                    .bind(new InetSocketAddress(Rig.LOOPBACK, Integer.parseInt(arguments[0])));
            IO.println("bound");
            IO.readln();
        }
    }
}
