package io.farwire.faults;

import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.testkit.Await.DEADLINE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Acceptor;
import io.farwire.Connection;
import io.farwire.ConnectionSecurity;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.contract.Contract;
import io.farwire.contract.OnEachTransport;
import io.farwire.contract.Payloads;
import io.farwire.contract.TestTransport;
import io.farwire.faults.TamperingProxy.Frame;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Hello;
import io.farwire.testkit.Await;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;

/** Who gets in, and that nobody else gets anything. */
abstract class SharedKeyContract extends Contract {
    private static final String OLD = "the-key-of-last-year";
    private static final String NEW = "the-key-of-this-year";
    private static final Function<Frame, List<Frame>> UNCHANGED = List::of;

    /** The reason in a {@code REFUSAL}. */
    private static final byte BAD_KEY = 1;

    /** The client's challenge, key exchange, greeting and commit. */
    private static final int HANDSHAKE_FRAMES = 4;

    @TempDir
    Path folder;

    private final AtomicInteger asked = new AtomicInteger();

    private record Relay(TamperingProxy.End client, TamperingProxy.End server, CompletableFuture<Connection> connect) {
        void run(
                TamperingProxy middleman,
                Function<Frame, List<Frame>> toServer,
                Function<Frame, List<Frame>> toClient,
                BooleanSupplier done) {
            middleman.runUntil(() -> {
                client.passOn(server, toServer);
                server.passOn(client, toClient);
                return done.getAsBoolean();
            });
        }
    }

    @OnEachTransport
    void aWrongKeyOrNoneAtEitherEndIsRefusedWithTheFixBeforeTheAcceptorIsAsked() throws Exception {
        Listener guarded = guarded(OLD);
        Node other = keyed(NEW);

        assertRefused(other, guarded, "The key is not one of its own");
        assertRefused(clientNode, guarded, "--key-file");
        assertRefused(other, listen(this::accept), "It has no key");
        assertThat(asked).hasValue(0);
        assertThat(List.of(warnings.next(), warnings.next(), warnings.next()))
                .allMatch(line -> line.startsWith("Refused the peer at " + testTransport.host()));
    }

    @OnEachTransport(except = {TestTransport.RDMA, TestTransport.RDMACM})
    void everyRefusalIsCountedButOnlyAFewAreLogged() throws Exception {
        Node server = keyed(OLD);
        Listener listener = server.listen(testTransport.anyPort());
        for (int i = 0; i < 30; i++) {
            assertRefused(clientNode, listener, "It requires a key");
        }

        Await.until("the count", () -> server.stats().get(Metric.PEERS_REFUSED) == 30);
        assertThat(warnings.take()).hasSize(10);
    }

    @OnEachTransport
    void dataIsEncryptedUnlessItStaysInSharedMemoryOrBothEndsTrustTheFabric() throws Exception {
        List<Node> nodes = List.of(keyed(OLD), node(keyFile(OLD), "trusted-fabric=true"));
        for (Node server : nodes) {
            Listener listener = server.listen(testTransport.anyPort());
            for (Node client : nodes) {
                boolean trusted = client.equals(nodes.getLast()) && server.equals(client);
                Pair pair = new Pair(checked(client.connect(listener.address())), checked(listener.accept(DEADLINE)));
                assertLives(pair);
                assertThat(List.of(pair.client().security(), pair.server().security()))
                        .allMatch(ConnectionSecurity::isAuthenticated)
                        .extracting(ConnectionSecurity::isEncrypted)
                        .containsOnly(!trusted && testTransport != TestTransport.SHM);
            }
        }
        assertThat(pair().client().security())
                .returns(false, ConnectionSecurity::isAuthenticated)
                .returns(false, ConnectionSecurity::isEncrypted);
    }

    @OnEachTransport(except = TestTransport.SHM)
    void anEncryptedConnectionCarriesEverythingAndOpensNoMemoryToTheCard() throws Exception {
        Node server = keyed(OLD);
        Node client = keyed(OLD);
        CheckedMix mix = new CheckedMix(client);
        Connection connection = checked(client.connect(
                server.listen(testTransport.anyPort(), CheckedMix.serve(server)).address(), mix.handler()));
        mix.start(connection);
        Await.until("the mix to run", mix.hasMovedOn()::getAsBoolean);
        Await.until("the mix to end", mix.stop()::getAsBoolean);

        assertThat(metric(connection, Metric.SLOT_MESSAGES) + metric(connection, Metric.RENDEZVOUS_MESSAGES))
                .isZero();
        // Each WRITE is read back.
        assertThat(metric(connection, Metric.REGION_BYTES_IN_FRAMES))
                .isEqualTo(2 * metric(connection, Metric.REGION_BYTES_READ));
    }

    @OnEachTransport(except = {TestTransport.SHM, TestTransport.RDMA, TestTransport.RDMACM})
    void aDecryptedMessageIsNativeAndAlignedAsAnyOther() throws Exception {
        Listener listener = keyed(OLD)
                .listen(
                        testTransport.anyPort(),
                        _ -> Handler.forRequests((connection, request) -> connection.reply(
                                request.requestId(),
                                Payloads.text(request.segment().isNative() + " "
                                        + request.segment().get(ValueLayout.JAVA_LONG, 0)))));

        try (Message reply = checked(keyed(OLD).connect(listener.address())).request(new byte[9], DEADLINE)) {
            assertThat(Payloads.text(reply)).isEqualTo("true 0");
        }
    }

    @OnEachTransport(except = {TestTransport.SHM, TestTransport.RDMA, TestTransport.RDMACM})
    void aRelaySeesNoPlaintextUnlessBothEndsTrustTheFabric() throws Exception {
        Node server = node(keyFile(OLD), "trusted-fabric=true");
        Listener listener = server.listen(testTransport.anyPort(), KnownPlaintext.serve(server));
        TamperingProxy middleman = closing(new TamperingProxy(testTransport, true));
        for (boolean trusted : List.of(false, true)) {
            Node client = node(keyFile(OLD), "trusted-fabric=" + trusted);
            Relay relay = relay(middleman, client, listener, UNCHANGED, UNCHANGED);
            FutureTask<Void> work = new FutureTask<>(() -> {
                KnownPlaintext.exercise(client, checked(await(relay.connect())));
                return null;
            });
            Thread.startVirtualThread(work);
            relay.run(middleman, UNCHANGED, UNCHANGED, work::isDone);
            await(work);

            var capture = new ByteArrayOutputStream();
            Stream.of(relay.client(), relay.server())
                    .flatMap(end -> end.heard.stream())
                    .forEach(frame -> capture.writeBytes(frame.body()));
            assertThat(KnownPlaintext.foundIn(capture.toByteArray()))
                    .containsExactlyInAnyOrderElementsOf(trusted ? KnownPlaintext.DATA : List.of());
        }
    }

    /** Each attack is on the second of three messages. */
    @OnEachTransport(except = {TestTransport.SHM, TestTransport.RDMA})
    void aChangedDroppedRepeatedReorderedOrReflectedRecordEndsTheConnectionAndIsNeverDelivered() throws Exception {
        Listener listener = keyed(OLD).listen(testTransport.anyPort());
        Node client = keyed(OLD);
        TamperingProxy middleman = closing(new TamperingProxy(testTransport, true));
        for (String attack : List.of("change", "drop", "repeat", "reorder", "reflect", "forge")) {
            Relay relay = relay(middleman, client, listener, UNCHANGED, UNCHANGED);
            Connection sender = checked(await(relay.connect()));
            relay.run(
                    middleman, UNCHANGED, UNCHANGED, () -> relay.client().heard.size() >= HANDSHAKE_FRAMES);
            Connection receiver = checked(listener.accept(DEADLINE));
            List<Frame> held = new ArrayList<>();
            for (int number = 0; number < 3; number++) {
                int wanted = number + 1;
                sender.send(payload(number, 500));
                // Heartbeats go on as they are, until something is held back.
                relay.run(
                        middleman,
                        frame -> {
                            if (held.isEmpty() && frame.body().length < 500) {
                                return List.of(frame);
                            }
                            held.add(frame);
                            return List.of();
                        },
                        UNCHANGED,
                        () -> held.stream()
                                        .filter(frame -> frame.body().length > 500)
                                        .count()
                                == wanted);
            }

            int second = held.indexOf(held.stream()
                    .filter(frame -> frame.body().length > 500)
                    .toList()
                    .get(1));
            switch (attack) {
                case "change" -> held.set(second, held.get(second).withLastByteFlipped());
                case "drop" -> held.remove(second);
                case "repeat" -> held.add(second, held.getFirst());
                case "reorder" -> held.add(held.remove(second));
                case "reflect" -> held.add(second, relay.server().heard.getLast());
                default -> held.add(second, new Frame(Frames.WHOLE_MESSAGE, new byte[8]));
            }
            held.forEach(relay.server()::send);
            middleman.runUntil(receiver.closed()::isDone);

            expect(receiver, 0, 500);
            assertThat(assertFails(() -> receiver.receive(DEADLINE), Code.PROTOCOL))
                    .as(attack)
                    .hasMessageContaining("record");
            sender.abort();
        }
    }

    @OnEachTransport
    void aClientWithAKeyCannotBeTalkedOutOfIt() throws Exception {
        TamperingProxy middleman = closing(new TamperingProxy(testTransport));
        CompletableFuture<Connection> connect = keyed(OLD).connectAsync(middleman.address(), Traffic.sending(1));
        TamperingProxy.End toClient = middleman.accept();
        toClient.send(toClient.awaitFrame(Frames.CHALLENGE));
        toClient.awaitHangUp();

        assertThat(assertFails(connect, Code.AUTHENTICATION)).hasMessageContaining("It has no key");
        assertThat(toClient.tags()).containsExactly(Frames.CHALLENGE);
    }

    @OnEachTransport
    void aKeyCanBeRotatedWithNoMomentAtWhichNeighboursDisagree() throws Exception {
        List<Node> stages = List.of(keyed(OLD), keyed(OLD, NEW), keyed(NEW));
        for (int server = 0; server < stages.size(); server++) {
            Listener listener = Service.listen(stages.get(server), testTransport.anyPort());
            for (int client = 0; client < stages.size(); client++) {
                if (Math.abs(client - server) > 1) {
                    assertRefused(stages.get(client), listener, "the same key");
                    assertThat(warnings.next()).startsWith("Refused");
                } else {
                    checked(stages.get(client)
                            .connect(listener.address().toString(), Traffic.sending(0), new byte[] {'0'}));
                }
            }
        }
    }

    @OnEachTransport
    void aRecordedHandshakeFoolsNeitherEndAgainAndHoldsNoKey() throws Exception {
        Listener listener = guarded(OLD);
        Node client = keyed(OLD);
        TamperingProxy middleman = closing(new TamperingProxy(testTransport, true));
        Relay recorded = relay(middleman, client, listener, UNCHANGED, UNCHANGED);
        checked(await(recorded.connect()));
        assertThat(Stream.of(recorded.client(), recorded.server()).flatMap(end -> end.heard.stream()))
                .noneMatch(frame -> new String(frame.body(), UTF_8).contains(OLD));

        TamperingProxy.End toServer = middleman.dial(listener);
        toServer.send(recorded.client().awaitFrame(Frames.CHALLENGE));
        toServer.awaitFrame(Frames.CHALLENGE);
        toServer.send(recorded.client().awaitFrame(Frames.KEY_EXCHANGE));
        assertThat(toServer.awaitFrame(Frames.REFUSAL).body()).startsWith(BAD_KEY);
        toServer.send(recorded.client().heard.get(2));
        toServer.awaitHangUp();
        assertThat(toServer.tags()).containsExactly(Frames.CHALLENGE, Frames.REFUSAL);
        assertThat(asked).hasValue(1);
        assertThat(warnings.next()).startsWith("Refused");

        CompletableFuture<Connection> connect = client.connectAsync(middleman.address(), Traffic.sending(1));
        TamperingProxy.End toClient = middleman.accept();
        toClient.send(recorded.server().awaitFrame(Frames.CHALLENGE));
        toClient.awaitFrame(Frames.KEY_EXCHANGE);
        toClient.send(recorded.server().awaitFrame(Frames.KEY_EXCHANGE));
        toClient.awaitHangUp();
        assertFails(connect, Code.AUTHENTICATION);
        assertThat(toClient.tags()).containsExactly(Frames.CHALLENGE, Frames.KEY_EXCHANGE);
    }

    @OnEachTransport
    void aListenerWithoutTheKeyCanNeitherReflectTheClientsProofNorLeaveItsOwnOut() throws Exception {
        Node client = keyed(OLD);
        TamperingProxy middleman = closing(new TamperingProxy(testTransport, true));
        for (boolean reflects : List.of(true, false)) {
            CompletableFuture<Connection> connect = client.connectAsync(middleman.address(), Traffic.sending(1));
            TamperingProxy.End toClient = middleman.accept();
            toClient.send(toClient.awaitFrame(Frames.CHALLENGE));
            byte[] first = toClient.awaitFrame(Frames.KEY_EXCHANGE).body();
            byte[] reflected =
                    ByteBuffer.allocate(1 + first.length).put(1, first).array();
            toClient.send(new Frame(Frames.KEY_EXCHANGE, reflects ? reflected : new byte[0]));

            toClient.awaitHangUp();
            assertFails(connect, Code.AUTHENTICATION);
            assertThat(toClient.tags()).containsExactly(Frames.CHALLENGE, Frames.KEY_EXCHANGE);
        }
    }

    @OnEachTransport
    void aHandshakeThatWasChangedOnItsWayIsRefused() throws Exception {
        TamperingProxy middleman = closing(new TamperingProxy(testTransport, true));
        Function<Frame, List<Frame>> anotherNonce =
                frame -> List.of(frame.tag() == Frames.CHALLENGE ? frame.withLastByteFlipped() : frame);

        Relay relay = relay(middleman, keyed(OLD), guarded(OLD), anotherNonce, UNCHANGED);

        assertThat(assertFails(relay.connect(), Code.AUTHENTICATION)).hasMessageContaining("changed on its way");
        assertThat(warnings.next()).startsWith("Refused");
        assertThat(asked).hasValue(0);
    }

    @OnEachTransport(except = {TestTransport.TCP, TestTransport.TCP_WITHOUT_NATIVE_CALLS, TestTransport.RDMACM})
    void anUpgradeNoteThatWasChangedOnItsWayEndsTheHandshakeEvenOnATrustedFabric() throws Exception {
        Listener listener = node(keyFile(OLD), "trusted-fabric=true").listen(testTransport.anyPort(), this::accept);
        Node client = node(keyFile(OLD), "trusted-fabric=true");
        TamperingProxy middleman = closing(new TamperingProxy(testTransport, true));
        Function<Frame, List<Frame>> tamper =
                frame -> List.of(frame.tag() == Frames.NOTE ? frame.withLastByteFlipped() : frame);

        Relay toServer = relay(middleman, client, listener, tamper, UNCHANGED);
        Relay toClient = relay(middleman, client, listener, UNCHANGED, tamper);

        assertFails(toServer.connect(), Code.PEER_LOST);
        // On RDMA the server's list of addresses comes before the client's first note.
        assertThat(toServer.server().tags())
                .doesNotContain(Frames.ABANDON)
                .filteredOn(tag -> tag == Frames.NOTE)
                .hasSize(testTransport.transport == Transport.RDMA ? 1 : 0);
        assertThat(assertFails(toClient.connect(), Code.PROTOCOL)).hasMessageContaining("wrong proof");
    }

    @OnEachTransport
    void nothingIsGrantedOrDeliveredBeforeTheProof() throws Exception {
        Node server = keyed(OLD);
        Service.announceRegion(server);
        Listener listener = server.listen(testTransport.anyPort(), this::accept);
        TamperingProxy middleman = closing(new TamperingProxy(testTransport, true));
        byte[] lookup = ByteBuffer.allocate(24)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(1)
                .putLong(1)
                .putLong(Service.REGION_ID)
                .array();
        List<Frame> tooSoon = List.of(
                new Frame(Frames.WHOLE, new byte[8]),
                new Frame(Frames.LOOKUP, lookup),
                new Frame(Frames.ARENA_WANTED, new byte[0]),
                new Frame(Frames.TRY, new byte[] {(byte) Hello.bit(testTransport.transport)}),
                new Frame(Frames.COMMIT, new byte[0]));

        for (Frame frame : tooSoon) {
            TamperingProxy.End end = middleman.dial(listener);
            end.send(new Frame(Frames.CHALLENGE, new byte[16]));
            end.awaitFrame(Frames.CHALLENGE);
            end.send(frame);
            end.awaitHangUp();
            assertThat(end.tags()).containsExactly(Frames.CHALLENGE);
        }

        assertThat(asked).hasValue(0);
        assertThat(server.stats().get(Metric.MESSAGES_RECEIVED)).isZero();
    }

    /** Passes a handshake on, until the client's connect has ended. */
    private static Relay relay(
            TamperingProxy middleman,
            Node client,
            Listener listener,
            Function<Frame, List<Frame>> toServer,
            Function<Frame, List<Frame>> toClient)
            throws FarwireException {
        CompletableFuture<Connection> connect =
                client.connectAsync(middleman.address(), Handler.blocking(), KnownPlaintext.greeting());
        Relay relay = new Relay(middleman.accept(), middleman.dial(listener), connect);
        relay.run(middleman, toServer, toClient, connect::isDone);
        return relay;
    }

    private static void assertRefused(Node client, Listener listener, String advice) {
        FarwireException refusal =
                assertFails(() -> client.connect(listener.address().toString()), Code.AUTHENTICATION);
        assertThat(refusal).hasMessageContaining(advice);
    }

    private Node keyed(String... keys) throws IOException {
        return node(keyFile(keys));
    }

    private String keyFile(String... keys) throws IOException {
        return "key-file=" + Files.write(Files.createTempFile(folder, "shared", ".key"), List.of(keys));
    }

    private Listener guarded(String key) throws IOException {
        return keyed(key).listen(testTransport.anyPort(), this::accept);
    }

    private Handler accept(Acceptor.Applicant applicant) {
        asked.incrementAndGet();
        return Traffic.answering(0);
    }
}
