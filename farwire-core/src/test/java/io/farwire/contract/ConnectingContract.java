package io.farwire.contract;

import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.MIB;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.testkit.Await.DEADLINE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.farwire.Connection;
import io.farwire.Fallback;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Limits;
import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.Metric;
import io.farwire.Transport;
import io.farwire.internal.wire.Hello;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Listeners, greetings, refusals, and the ways in which a connect fails. */
abstract class ConnectingContract extends Contract {
    @OnEachTransport
    void greetingsAddressesAndLimitsReachBothEnds() throws Exception {
        serverNode = node("max-message=2 MiB", "max-requests=7", "rdma.credits=5", "rdma.buffer-size=2 KiB");
        byte[] hello = payload(1, 256).toArray(JAVA_BYTE);
        byte[] welcome = payload(2, 256).toArray(JAVA_BYTE);
        CompletableFuture<InetSocketAddress> applicant = new CompletableFuture<>();
        Listener listener = listen(peer -> {
            assertThat(peer.greeting()).isEqualTo(hello);
            applicant.complete(peer.address());
            peer.answer(welcome);
            return Handler.blocking();
        });

        Connection client = checked(clientNode.connect(listener.address().toString(), Handler.blocking(), hello));
        Connection server = checked(listener.accept(DEADLINE));

        assertThat(client.greeting()).isEqualTo(welcome);
        assertThat(server.greeting()).isEqualTo(hello);
        assertThat(client.remoteAddress()).isEqualTo(server.localAddress());
        assertThat(client.remoteAddress().getPort())
                .isEqualTo(listener.address().port());
        assertThat(server.remoteAddress()).isEqualTo(await(applicant));
        assertThat(client.peerLimits())
                .returns(2L * MIB, Limits::maxMessageBytes)
                .returns(7, Limits::maxRequests);
        assertThat((Hello) client.peerLimits()).returns(5, Hello::credits).returns(2 * KIB, Hello::bufferBytes);
        for (int size : List.of(KIB, 3 * KIB)) {
            client.send(payload(0, size));
            server.send(payload(1, size));
            expect(server, 0, size);
            expect(client, 1, size);
        }
    }

    @OnEachTransport(except = {TestTransport.TCP, TestTransport.RDMA, TestTransport.RDMACM})
    void aPlainAddressOnOneHostGetsSharedMemoryOrSaysWhyNot() throws Exception {
        Listener listener = closing(serverNode.listen(testTransport.host() + ":0"));

        Pair pair = new Pair(connect(listener, Handler.blocking()), checked(listener.accept(DEADLINE)));

        assertLives(pair);
        assertThat(pair.client().fallbacks())
                .hasSize(testTransport == TestTransport.SHM ? 0 : 2)
                .allMatch(why -> why.reason() == Fallback.Reason.UNSUPPORTED && !why.isTemporary())
                .allMatch(why -> why.detail().contains("native=false"));
    }

    @OnEachTransport
    void aGreetingThatIsTooLongIsRefusedByItsCaller() throws Exception {
        String address = listen(_ -> new Peer()).address().toString();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> clientNode.connect(address, new Peer(), new byte[257]))
                .withMessageContaining("256");
    }

    @OnEachTransport
    void aNodesIncarnationIsConstantAndItsOwn() throws Exception {
        Pair first = pair();

        assertThat(pair().client().peerIncarnation())
                .isEqualTo(first.client().peerIncarnation())
                .isNotEqualTo(first.server().peerIncarnation());
    }

    @OnEachTransport
    void aRefusedClientGetsTheReasonAndTheListenersLimits() throws Exception {
        Listener listener = listen(peer -> {
            throw peer.refuse("Closed for stocktaking.");
        });
        Peer client = new Peer();

        FarwireException refusal = assertFails(() -> connect(listener, client), Code.REJECTED);

        assertThat(refusal).hasMessageContaining("Closed for stocktaking.");
        assertThat(refusal.isSafeToRetry()).isTrue();
        assertThat(refusal.peerLimits().orElseThrow().maxMessageBytes()).isEqualTo(64L * MIB);
        assertThat(client.callbacks).isEmpty();
    }

    @OnEachTransport
    void anAcceptorThatThrowsRefusesOnePeerAndGivesNothingAway() throws Exception {
        AtomicInteger applicants = new AtomicInteger();
        Listener listener = listen(_ -> {
            if (applicants.getAndIncrement() == 0) {
                throw new IllegalStateException("confidential");
            }
            return Handler.blocking();
        });

        assertThat(assertFails(() -> connect(listener, new Peer()), Code.REJECTED))
                .hasMessageNotContaining("confidential");

        assertThat(warnings.take()).singleElement().asString().contains("confidential");
        assertLives(new Pair(connect(listener, Handler.blocking()), checked(listener.accept(DEADLINE))));
    }

    @OnEachTransport
    void aFullListenerRefusesUntilAConnectionCloses() throws Exception {
        serverNode = node("max-connections=1");
        Listener listener = listen(_ -> Handler.blocking());
        Connection first = connect(listener, new Peer());
        Connection accepted = listener.accept(DEADLINE);

        assertThat(assertFails(() -> connect(listener, new Peer()), Code.LIMIT))
                .hasMessageContaining("max-connections");

        first.close();
        await(accepted.closed());
        assertLives(new Pair(connect(listener, Handler.blocking()), checked(listener.accept(DEADLINE))));
    }

    @OnEachTransport
    void aPortWhereNothingListensRefuses() throws Exception {
        try (Socket reserved = new Socket()) {
            reserved.bind(new InetSocketAddress(testTransport.host(), 0));
            String address = testTransport.address(testTransport.host(), reserved.getLocalPort());

            FarwireException failure = assertFails(() -> clientNode.connect(address), Code.REFUSED);

            assertThat(failure).hasMessageContaining(":" + reserved.getLocalPort());
            assertThat(failure.isSafeToRetry()).isTrue();
        }
    }

    @OnEachTransport
    void aListenerThatNeverAnswersTimesOut() throws Exception {
        clientNode = node("connect-timeout=200 ms");
        Loop neverPolled = closing(serverNode.newLoop());
        Listener listener = neverPolled.listen(testTransport.anyPort());

        assertThat(assertFails(() -> connect(listener, new Peer()), Code.TIMED_OUT))
                .hasMessageContaining("connect-timeout");
    }

    @OnEachTransport(except = TestTransport.RDMACM)
    void anotherProtocolIsIncompatible() throws Exception {
        try (ServerSocket other = new ServerSocket(0, 1, InetAddress.getByName(testTransport.host()))) {
            CompletableFuture<Connection> connecting = clientNode.connectAsync(
                    testTransport.address(testTransport.host(), other.getLocalPort()), new Peer());
            try (Socket socket = other.accept()) {
                socket.getOutputStream()
                        .write("HTTP/1.1 400 Bad Request\r\n".repeat(4).getBytes(UTF_8));

                assertFails(connecting, Code.INCOMPATIBLE);
            }
        }
    }

    @OnEachTransport(except = TestTransport.RDMACM)
    void anAddressThatInsistsOnATransportFailsWithTheReason() throws Exception {
        Peer server = new Peer();
        int port = listen(_ -> server).address().port();
        String other =
                (testTransport.transport == Transport.TCP ? "shm://" : "tcp://") + testTransport.host() + ":" + port;

        assertThat(assertFails(() -> clientNode.connect(other), Code.TRANSPORT_UNAVAILABLE))
                .hasMessageContaining("rules it out");
        assertThat(server.callbacks).isEmpty();
    }

    @OnEachTransport
    void anAddressThatIsTakenOrNotThisMachinesCannotBeListenedOn() throws Exception {
        String taken = listen(_ -> new Peer()).address().toString();

        assertFails(() -> clientNode.listen(taken), Code.ADDRESS_IN_USE);
        assertFails(() -> clientNode.listen(testTransport.address("203.0.113.7", 0)), Code.BAD_ADDRESS);
        assertThatIllegalArgumentException().isThrownBy(() -> clientNode.listen("no port"));
    }

    @OnEachTransport
    void closingAListenerWakesItsAcceptAndSparesItsConnections() throws Exception {
        Listener listener = listen(_ -> Handler.blocking());
        Pair pair = new Pair(connect(listener, Handler.blocking()), checked(listener.accept(DEADLINE)));
        assertFails(() -> listener.accept(BRIEFLY), Code.TIMED_OUT);
        CompletableFuture<Void> accepting = inBackground(listener::accept);

        listener.close();

        assertFails(accepting, Code.CLOSED);
        assertThat(await(listener.closed()).code()).isEqualTo(Code.CLOSED);
        assertLives(pair);
    }

    @OnEachTransport
    void aCancelledConnectLeavesNoConnection() throws Exception {
        clientNode = node();
        CompletableFuture<Void> asked = new CompletableFuture<>();
        CompletableFuture<Void> cancelled = new CompletableFuture<>();
        Listener listener = listen(_ -> {
            asked.complete(null);
            await(cancelled);
            return Peer.echo();
        });
        Peer abandoned = new Peer();
        CompletableFuture<Connection> connecting =
                clientNode.connectAsync(listener.address().toString(), abandoned);
        await(asked);

        assertThat(connecting.cancel(false)).isTrue();
        cancelled.complete(null);

        connect(listener, new Peer());
        assertThat(clientNode.stats().get(Metric.CONNECTIONS)).isOne();
        assertThat(abandoned.count("closed")).isEqualTo(abandoned.count("open"));
    }
}
