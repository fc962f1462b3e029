package io.farwire.faults;

import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Acceptor;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Metric;
import io.farwire.Node;
import io.farwire.Transport;
import io.farwire.contract.Contract;
import io.farwire.contract.OnEachTransport;
import io.farwire.contract.TestTransport;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Hello;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;

/** Who gets in, and that nobody else gets anything. */
abstract class SharedKeyContract extends Contract {
    private static final String OLD = "the-key-of-last-year";
    private static final String NEW = "the-key-of-this-year";
    private static final UnaryOperator<TamperingProxy.Frame> UNCHANGED = UnaryOperator.identity();

    /** The reason in a {@code REFUSAL}. */
    private static final byte BAD_KEY = 1;

    @TempDir
    Path folder;

    private final AtomicInteger asked = new AtomicInteger();

    private record Relay(TamperingProxy.End client, TamperingProxy.End server, CompletableFuture<Connection> connect) {}

    @OnEachTransport
    void aWrongKeyOrNoneAtEitherEndIsRefusedWithTheFixBeforeTheAcceptorIsAsked() throws Exception {
        Listener guarded = guarded(OLD);
        Node other = keyed(NEW);

        assertRefused(other, guarded, "The key is not one of its own");
        assertRefused(clientNode, guarded, "--key-file");
        assertRefused(other, listen(this::accept), "It has no key");

        assertThat(asked).hasValue(0);
    }

    @OnEachTransport
    void aKeyCanBeRotatedWithNoMomentAtWhichNeighboursDisagree() throws Exception {
        List<Node> stages = List.of(keyed(OLD), keyed(OLD, NEW), keyed(NEW));
        for (int server = 0; server < stages.size(); server++) {
            Listener listener = Service.listen(stages.get(server), testTransport.anyPort());
            for (int client = 0; client < stages.size(); client++) {
                if (Math.abs(client - server) > 1) {
                    assertRefused(stages.get(client), listener, "the same key");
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
        TamperingProxy middleman = closing(new TamperingProxy(testTransport));
        Relay recorded = relay(middleman, client, listener, UNCHANGED, UNCHANGED);
        checked(await(recorded.connect()));
        assertThat(Stream.of(recorded.client(), recorded.server()).flatMap(end -> end.heard.stream()))
                .noneMatch(frame -> new String(frame.body(), UTF_8).contains(OLD));

        TamperingProxy.End toServer = middleman.dial(listener);
        toServer.send(recorded.client().awaitFrame(Frames.CHALLENGE));
        toServer.send(recorded.client().awaitFrame(Frames.GREETING));
        assertThat(toServer.awaitFrame(Frames.REFUSAL).body()).startsWith(BAD_KEY);
        toServer.send(recorded.client().heard.get(2));
        toServer.awaitHangUp();
        assertThat(toServer.tags()).containsExactly(Frames.CHALLENGE, Frames.REFUSAL);
        assertThat(asked).hasValue(1);

        CompletableFuture<Connection> connect = client.connectAsync(middleman.address(), Traffic.sending(1));
        TamperingProxy.End toClient = middleman.accept();
        toClient.send(recorded.server().awaitFrame(Frames.CHALLENGE));
        toClient.send(recorded.server().awaitFrame(Frames.WELCOME));
        toClient.awaitHangUp();
        assertFails(connect, Code.AUTHENTICATION);
        assertThat(toClient.tags()).containsExactly(Frames.CHALLENGE, Frames.GREETING);
    }

    @OnEachTransport
    void aListenerWithoutTheKeyCanNeitherReflectTheClientsProofNorLeaveItsOwnOut() throws Exception {
        Node client = keyed(OLD);
        TamperingProxy middleman = closing(new TamperingProxy(testTransport));
        for (int cut : new int[] {0, 32}) {
            CompletableFuture<Connection> connect = client.connectAsync(middleman.address(), Traffic.sending(1));
            TamperingProxy.End toClient = middleman.accept();
            toClient.send(toClient.awaitFrame(Frames.CHALLENGE));
            byte[] greeting = toClient.awaitFrame(Frames.GREETING).body();

            toClient.send(new TamperingProxy.Frame(Frames.WELCOME, Arrays.copyOf(greeting, greeting.length - cut)));

            toClient.awaitHangUp();
            assertFails(connect, Code.AUTHENTICATION);
            assertThat(toClient.tags()).containsExactly(Frames.CHALLENGE, Frames.GREETING);
        }
    }

    @OnEachTransport
    void aGreetingThatWasChangedOnItsWayIsRefused() throws Exception {
        TamperingProxy middleman = closing(new TamperingProxy(testTransport));
        UnaryOperator<TamperingProxy.Frame> anotherIncarnation = frame -> {
            frame.body()[0] ^= (byte) (frame.tag() == Frames.GREETING ? 1 : 0);
            return frame;
        };

        Relay relay = relay(middleman, keyed(OLD), guarded(OLD), anotherIncarnation, UNCHANGED);

        assertFails(relay.connect(), Code.AUTHENTICATION);
        assertThat(asked).hasValue(0);
    }

    @OnEachTransport(except = {TestTransport.TCP, TestTransport.TCP_WITHOUT_NATIVE_CALLS, TestTransport.RDMACM})
    void anUpgradeNoteThatWasChangedOnItsWayEndsTheHandshake() throws Exception {
        Listener listener = guarded(OLD);
        Node client = keyed(OLD);
        TamperingProxy middleman = closing(new TamperingProxy(testTransport));
        UnaryOperator<TamperingProxy.Frame> tamper =
                frame -> frame.tag() == Frames.NOTE ? frame.withLastByteFlipped() : frame;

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
        TamperingProxy middleman = closing(new TamperingProxy(testTransport));
        byte[] lookup = ByteBuffer.allocate(24)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(1)
                .putLong(1)
                .putLong(Service.REGION_ID)
                .array();
        List<TamperingProxy.Frame> tooSoon = List.of(
                new TamperingProxy.Frame(Frames.WHOLE, new byte[8]),
                new TamperingProxy.Frame(Frames.LOOKUP, lookup),
                new TamperingProxy.Frame(Frames.ARENA_WANTED, new byte[0]),
                new TamperingProxy.Frame(Frames.TRY, new byte[] {(byte) Hello.bit(testTransport.transport)}),
                new TamperingProxy.Frame(Frames.COMMIT, new byte[0]));

        for (TamperingProxy.Frame frame : tooSoon) {
            TamperingProxy.End end = middleman.dial(listener);
            end.send(new TamperingProxy.Frame(Frames.CHALLENGE, new byte[16]));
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
            UnaryOperator<TamperingProxy.Frame> toServer,
            UnaryOperator<TamperingProxy.Frame> toClient)
            throws FarwireException {
        CompletableFuture<Connection> connect = client.connectAsync(middleman.address(), Handler.blocking());
        Relay relay = new Relay(middleman.accept(), middleman.dial(listener), connect);
        middleman.runUntil(() -> {
            relay.client().passOn(relay.server(), toServer);
            relay.server().passOn(relay.client(), toClient);
            return connect.isCompletedExceptionally()
                    || (connect.isDone() && relay.client().heard.size() > 2);
        });
        return relay;
    }

    private static void assertRefused(Node client, Listener listener, String advice) {
        FarwireException refusal =
                assertFails(() -> client.connect(listener.address().toString()), Code.AUTHENTICATION);
        assertThat(refusal).hasMessageContaining(advice);
    }

    private Node keyed(String... keys) throws IOException {
        return node("key-file=" + Files.write(Files.createTempFile(folder, "shared", ".key"), List.of(keys)));
    }

    private Listener guarded(String key) throws IOException {
        return keyed(key).listen(testTransport.anyPort(), this::accept);
    }

    private Handler accept(Acceptor.Applicant applicant) {
        asked.incrementAndGet();
        return Traffic.answering(0);
    }
}
