package io.farwire.recorded;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.farwire.Acceptor;
import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Transport;
import io.farwire.fuzz.FakeLink;
import io.farwire.internal.connection.HandshakeResult;
import io.farwire.internal.handshake.ClientHandshake;
import io.farwire.internal.handshake.Handshake;
import io.farwire.internal.handshake.HandshakeOffer;
import io.farwire.internal.handshake.ResumableConnections;
import io.farwire.internal.handshake.ServerHandshake;
import io.farwire.internal.handshake.auth.KeyExchangeQueue;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.transport.Upgrade;
import io.farwire.internal.wire.Greeting;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Wire;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordedHandshakeTest {
    private static final String OLD_KEY = "the-key-of-last-year";
    private static final String KEY = "the-key-of-this-year";
    private static final Acceptor WELCOMING = applicant -> {
        applicant.answer("come in".getBytes(UTF_8));
        return Handler.blocking();
    };

    private final End client = new End(true);
    private final End server = new End(false);

    @ParameterizedTest
    @CsvSource({"handshake-keyed, true", "handshake-keyless, false"})
    void twoEndsPassOverOneTransportAndAgreeOnTheNext(String name, boolean keyed) {
        try (var stage = new RecordedLinks(name)) {
            meet(
                    stage,
                    keyed
                            ? RecordedEnds.settings(OLD_KEY, KEY).with(AllSettings.TRUSTED_FABRIC, true)
                            : RecordedEnds.settings(),
                    keyed ? RecordedEnds.settings(KEY).with(AllSettings.TRUSTED_FABRIC, true) : RecordedEnds.settings(),
                    WELCOMING);
            stage.pass(Duration.ofMillis(300));
            RecordedLinks.Cable upgraded = stage.new Cable(null, null);
            server.rdma.linked(upgraded.server);
            client.rdma.linked(upgraded.client);
            stage.settle();
        }
        assertThat(server.notes).containsExactly("first", "second");
        assertThat(client.notes).containsExactly("first", "second");
        assertThat(server.agreement.greeting().application()).asString(UTF_8).isEqualTo("may I");
        assertThat(client.agreement.greeting().application()).asString(UTF_8).isEqualTo("come in");
        for (End end : List.of(client, server)) {
            assertThat(end.agreement.peer())
                    .isEqualTo(new Hello(2, 2, keyed ? 15 : 7, 1024, 2, 3, 65_536, 5, 1 << 20, 0, 0));
            assertThat(end.agreement.greeting().incarnation()).isEqualTo(end.isClient ? 0x5555 : 0xCCCC);
            assertThat(end.agreement.greeting().maxGrants()).isEqualTo(6);
            assertThat(end.agreement.fallbacks())
                    .extracting(Fallback::transport, Fallback::reason)
                    .containsExactly(tuple(Transport.SHM, Fallback.Reason.DIFFERENT_HOST));
        }
    }

    @Test
    void aListenerRefusesForEachOfThreeReasons() {
        try (var stage = new RecordedLinks("handshake-refusals")) {
            for (Code code : List.of(Code.REJECTED, Code.AUTHENTICATION, Code.LIMIT)) {
                meet(stage, RecordedEnds.settings(), RecordedEnds.settings(), _ -> {
                    throw new FarwireException(code, "Não.");
                });
                assertThat(client.failure).hasMessageEndingWith("Não.").returns(code, FarwireException::code);
            }
        }
    }

    @Test
    void aListenerRefusesToResumeAConnectionThatItDoesNotHave() {
        try (var stage = new RecordedLinks("handshake-resume")) {
            FakeLink link = stage.scripted(null);
            start(
                    new ServerHandshake(
                            server.terms(stage, RecordedEnds.settings(), new Greeting(1, 6, new byte[0])),
                            WELCOMING,
                            _ -> {},
                            server),
                    link);
            stage.playClient(link, 2);
        }
        assertThat(server.agreement).isNull();
    }

    @Test
    void theNamesOfReasonsArePartOfTheWire() {
        assertThat(Fallback.Reason.values())
                .extracting(Enum::name)
                .contains("DISABLED", "UNSUPPORTED", "DIFFERENT_HOST", "NO_DEVICE", "PORT_DOWN")
                .contains("NO_COMMON_NETWORK", "LOCKED_MEMORY", "NO_ANSWER", "FAILED");
    }

    private void meet(RecordedLinks stage, Config clients, Config servers, Acceptor acceptor) {
        RecordedLinks.Cable cable = stage.new Cable(null, null);
        HandshakeOffer dialling = client.terms(stage, clients, new Greeting(0xCCCC, 6, "may I".getBytes(UTF_8)));
        HandshakeOffer listening = server.terms(stage, servers, new Greeting(0x5555, 6, new byte[0]));
        start(new ClientHandshake(dialling, client), cable.client);
        start(new ServerHandshake(listening, acceptor, _ -> {}, server), cable.server);
        stage.settle();
    }

    private static void start(Handshake handshake, FakeLink link) {
        handshake.start((context, receiver) -> {
            link.deliverTo(receiver);
            link.send(
                    Hello.TAG, Arrays.copyOfRange(context.hello().encodeFrame(), Wire.HEADER_BYTES, Hello.FRAME_BYTES));
            return link;
        });
    }

    /** An end whose shared memory fails at the listener, and whose RDMA sends two notes and waits for the test. */
    private static final class End implements Handshake.Outcome, Upgrade.Attempt {
        final boolean isClient;
        final List<String> notes = new ArrayList<>();
        Upgrade.Host rdma;
        HandshakeResult agreement;
        FarwireException failure;

        End(boolean isClient) {
            this.isClient = isClient;
        }

        HandshakeOffer terms(RecordedLinks stage, Config config, Greeting greeting) {
            return new HandshakeOffer(
                    config.handshake(),
                    stage.node(config, isClient).random(),
                    new KeyExchangeQueue(stage::later),
                    stage.link(config, Set.of(Transport.TCP, Transport.RDMA, Transport.SHM)),
                    greeting,
                    Map.of(Transport.SHM, (_, host) -> beginShm(host), Transport.RDMA, (_, host) -> beginRdma(host)),
                    null,
                    new ResumableConnections(),
                    "");
        }

        private End beginShm(Upgrade.Host host) {
            if (!isClient) {
                host.failed(Fallback.Reason.DIFFERENT_HOST, "Far away.");
            }
            return this;
        }

        private End beginRdma(Upgrade.Host host) {
            rdma = host;
            host.sendNote("first".getBytes(UTF_8));
            host.sendNote("second".getBytes(UTF_8));
            return this;
        }

        @Override
        public void onNote(ByteBuffer note) {
            notes.add(UTF_8.decode(note).toString());
        }

        @Override
        public boolean isPreparing() {
            return !isClient;
        }

        @Override
        public void close() {}

        @Override
        public void agreed(HandshakeResult agreed) {
            agreement = agreed;
        }

        @Override
        public void failed(FarwireException cause) {
            failure = cause;
        }
    }
}
