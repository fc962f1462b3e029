package io.farwire.recorded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.farwire.Access;
import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Grant;
import io.farwire.Handler;
import io.farwire.Lane;
import io.farwire.Message;
import io.farwire.PathStats;
import io.farwire.Priority;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import io.farwire.Transport;
import io.farwire.fuzz.FakeLink;
import io.farwire.fuzz.IdleFinder;
import io.farwire.internal.connection.ConnectionFactory;
import io.farwire.internal.connection.HandshakeResult;
import io.farwire.internal.connection.ManagedConnection;
import io.farwire.internal.connection.rma.Regions;
import io.farwire.internal.delivery.PathFinder;
import io.farwire.internal.handshake.auth.Protection;
import io.farwire.internal.runtime.stats.History;
import io.farwire.internal.transport.LinkContext;
import io.farwire.internal.transport.NodeContext;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Greeting;
import io.farwire.internal.wire.Wire;
import io.farwire.testkit.Recording;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class RecordedSessionTest {
    private static final Duration TIMEOUT = Duration.ofHours(1);

    private RecordedLinks stage;
    private End client;
    private End server;

    @AfterEach
    void everythingRecordedWasWritten() {
        if (stage != null) {
            stage.close();
        }
    }

    @Test
    void messagesRequestsAndAnOrderlyEnd() {
        connect("session-messages", false);
        String inPieces = "p".repeat(1500);
        client.connection.trySend(bytes("hello"));
        client.connection.trySend(bytes(inPieces));
        stage.settle();
        assertThat(server.heard).containsExactly("hello", inPieces);

        CompletableFuture<Message> answered = request("ping");
        server.connection.reply(server.requestId, bytes("pong"));
        assertThat(done(answered).toByteArray()).isEqualTo(bytes("pong"));

        CompletableFuture<Message> refused = request("jump");
        server.connection.replyError(server.requestId, "No.");
        assertThat(failure(refused)).hasMessage("No.").returns(Code.REMOTE_ERROR, FarwireException::code);

        request("wait").cancel(false);
        stage.pass(Duration.ofMinutes(11));
        assertThat(server.heard).endsWith("ping", "jump", "wait", "(cancelled)");

        done(client.connection.drain());
        server.session.goAway();
        assertThat(done(server.connection.closed()).code()).isEqualTo(Code.CLOSED);
        client.link.hangUp();
        assertThat(done(client.connection.closed()).code()).isEqualTo(Code.CLOSED);
        assertThat(client.heard).containsExactly("(going away)");
    }

    @Test
    void aNamedLaneAndADroppedRequest() {
        connect("session-lanes", false);
        Lane urgent = client.connection.lane("urgent", Priority.HIGH);

        server.connection.pause();
        CompletableFuture<Message> cancelled = urgent.requestAsync(bytes("never"), TIMEOUT);
        stage.settle();
        cancelled.cancel(false);
        stage.settle();
        server.connection.resume();
        CompletableFuture<Message> answered = urgent.requestAsync(bytes("ping"), TIMEOUT);
        stage.settle();
        server.connection.reply(server.requestId, bytes("pong"));
        assertThat(done(answered).lane()).isEqualTo("urgent");
        assertThat(server.heard).containsExactly("ping");

        client.connection.close();
        assertThat(done(server.connection.closed()).code()).isEqualTo(Code.CLOSED);
    }

    @Test
    void regionOperationsInFramesAndAnAbort() {
        connect("session-regions", false);
        server.region.segment().set(Wire.LONG, 16, 0x11);
        Grant announced = server.connection.announce(42, server.region, 8, 2048, Access.values());
        RemoteRegion remote = done(client.connection.lookup(42));
        assertThat(remote.length()).isEqualTo(2048);
        assertThat(done(remote.compareAndSwap(8, 0x11, 0x22))).isEqualTo(0x11);
        assertThat(done(remote.fetchAndAdd(8, 3))).isEqualTo(0x22);

        Buffer from = client.region.slice(0, 1200);
        Buffer into = client.region.slice(2048, 1200);
        from.segment().fill((byte) 'w');
        done(remote.write(32, from));
        done(remote.read(32, into));
        assertThat(into.segment().mismatch(from.segment())).isEqualTo(-1);

        for (Access right : List.of(Access.READ, Access.WRITE)) {
            Grant granted = server.connection.grant(server.region, 0, 64, right);
            assertThat(done(client.connection.redeem(granted.token())).rights()).containsExactly(right);
        }
        done(announced.revoke());
        assertThat(failure(client.connection.lookup(42)).code()).isEqualTo(Code.UNKNOWN_REGION);
        assertThat(failure(client.connection.redeem(99)).code()).isEqualTo(Code.UNKNOWN_REGION);

        client.connection.abort();
        assertThat(done(server.connection.closed()).code()).isEqualTo(Code.PEER_ABORTED);
    }

    @Test
    void slotsARendezvousAndAGrantOnACard() {
        connect("session-card", true);
        client.connection.trySend(client.region.slice(0, 1500));
        stage.settle();
        for (int length : List.of(2000, 3000, 5000)) {
            client.connection.trySend(client.region.slice(0, length));
        }
        done(client.connection.drain());
        assertThat(server.heard).extracting(String::length).containsExactly(1500, 2000, 3000, 5000);

        server.connection.announce(42, server.region, 8, 2048, Access.values());
        RemoteRegion remote = done(client.connection.lookup(42));
        done(remote.write(32, client.region.slice(0, 100)));
        done(remote.fetchAndAdd(8, 3));
        assertThat(server.card.transfers).containsExactly("READ at 7f00aaaa0000 with 87654321");
        assertThat(client.card.transfers)
                .containsExactly(
                        "WRITE at 7f00aaaa0000 with 87654321",
                        "WRITE at 7f00aaaa0800 with 87654321",
                        "WRITE at 7f00aaaa0020 with 87654321");
    }

    @Test
    void aCardIsFencedOverTheSocketAndAFrameComesInFragments() {
        stage = new RecordedLinks("session-paths");
        FakeLink socket = stage.scripted(null);
        FakeLink card = stage.scripted(new IdleRemoteAccess(stage));
        IdleFinder finder = new IdleFinder();
        server = new End(false, card, null, socket, finder);
        server.session.open();
        stage.playClient(socket, 7);

        assertThat(card.isClosed()).isTrue();
        assertThat(server.heard).containsExactly("hello");
        assertThat(server.connection.paths())
                .extracting(PathStats::transport, PathStats::isUp)
                .containsExactly(tuple(Transport.RDMA, false), tuple(Transport.TCP, true));
        assertThat(server.connection.paths().getLast().bytes()).isEqualTo(48 + 4096);
        assertThat(finder.demands).isOne();
    }

    @Test
    void aPathThatThePeerSuspectsIsReadAtOnce() {
        stage = new RecordedLinks("session-suspect");
        FakeLink socket = stage.scripted(null);
        FakeLink card = stage.scripted(new IdleRemoteAccess(stage));
        server = new End(false, card, null, socket, new IdleFinder());
        server.session.open();
        socket.arriveUnnoticed(Frames.PATH_PING, new byte[0]);

        stage.playClient(card, 1);

        assertThat(server.connection.paths()).allMatch(PathStats::isUp);
    }

    @Test
    void aWindowThatShrinksIsAnswered() {
        stage = new RecordedLinks("session-window");
        FakeLink socket = stage.scripted(null);
        server = new End(false, socket, null, null, null);
        server.session.open();

        stage.playClient(socket, 2);

        assertThat(server.connection.closed()).isNotDone();
    }

    @Test
    void everyTypeAndKindOfFrameIsInSomeRecording() throws IllegalAccessException {
        List<Integer> tags = Stream.of(
                        "handshake-keyed",
                        "handshake-keyless",
                        "handshake-refusals",
                        "session-messages",
                        "session-lanes",
                        "session-regions",
                        "session-card",
                        "session-paths",
                        "session-window",
                        "handshake-resume")
                .flatMap(name -> new Recording(name).unplayed().stream())
                .map(frame -> RecordedLinks.littleEndian(frame).getInt())
                .toList();
        Set<Integer> types = tags.stream().map(Frames::type).collect(Collectors.toSet());
        assertThat(types).contains(Frames.WHOLE, Frames.BEGIN, Frames.PIECE, Frames.SLOT, Frames.OFFER);
        assertThat(tags).map(Frames::kind).contains(0, 1, 2, 3, 4, 5, 6, 7, 8);
        for (Field constant : Frames.class.getFields()) {
            int value = constant.getInt(null);
            if (value >= Frames.CREDIT && !constant.getName().equals("MOST_LANES")) {
                boolean isWholeTag = value != Frames.type(value);
                assertThat(isWholeTag ? tags : types).as(constant.getName()).contains(value);
            }
        }
    }

    private void connect(String recording, boolean cards) {
        stage = new RecordedLinks(recording);
        IdleRemoteAccess clients = cards ? new IdleRemoteAccess(stage) : null;
        IdleRemoteAccess servers = cards ? new IdleRemoteAccess(stage) : null;
        RecordedLinks.Cable cable = stage.new Cable(clients, servers);
        client = new End(true, cable.client, clients, null, null);
        server = new End(false, cable.server, servers, null, null);
        client.session.open();
        server.session.open();
        stage.settle();
    }

    private CompletableFuture<Message> request(String text) {
        CompletableFuture<Message> reply = client.connection.requestAsync(bytes(text), TIMEOUT);
        stage.settle();
        return reply;
    }

    private <T> T done(CompletableFuture<T> future) {
        stage.settle();
        return future.resultNow();
    }

    private FarwireException failure(CompletableFuture<?> future) {
        stage.settle();
        return (FarwireException) future.exceptionNow();
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    private final class End implements Handler {
        final FakeLink link;
        final IdleRemoteAccess card;
        final ManagedConnection session;
        final Connection connection;
        final Region region;
        final List<String> heard = new ArrayList<>();
        long requestId;

        End(boolean isClient, FakeLink link, IdleRemoteAccess card, FakeLink socket, PathFinder finder) {
            this.link = link;
            this.card = card;
            NodeContext node = stage.node(RecordedEnds.settings(), isClient);
            LinkContext context = stage.link(node.config(), Set.of(link.transport(), Transport.SHM));
            var regions = new Regions(
                    node.pool(),
                    node.workers(),
                    node.random(),
                    node.config().connection().revokeTimeout(),
                    () -> false);
            var agreement = new HandshakeResult(
                    isClient,
                    link,
                    socket == null ? 0 : 1,
                    socket,
                    finder,
                    true,
                    link.localAddress(),
                    link.remoteAddress(),
                    context.hello(),
                    new Greeting(1, 6, new byte[0]),
                    List.of(),
                    Protection.NONE);
            session = new ConnectionFactory(node, regions, new History(), () -> false)
                    .create(context, agreement, this, _ -> {});
            connection = session.connection();
            region = regions.allocate(8192);
        }

        @Override
        public void onMessage(Connection from, Message message) {
            heard.add(new String(message.toByteArray(), UTF_8));
        }

        @Override
        public void onRequest(Connection from, Message request) {
            requestId = request.requestId();
            onMessage(from, request);
        }

        @Override
        public void onCancel(Connection from, long cancelled) {
            heard.add(cancelled == requestId ? "(cancelled)" : "(cancelled another)");
        }

        @Override
        public void onGoingAway(Connection from) {
            heard.add("(going away)");
        }
    }
}
