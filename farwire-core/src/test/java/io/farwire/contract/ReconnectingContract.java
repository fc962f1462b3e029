package io.farwire.contract;

import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Outcomes.next;
import static io.farwire.contract.Payloads.MIB;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.contract.Payloads.text;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Address;
import io.farwire.Client;
import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Listener;
import io.farwire.Message;
import io.farwire.Node;
import io.farwire.Priority;
import io.farwire.testkit.Await;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The client that reconnects. */
abstract class ReconnectingContract extends Contract {
    private final BlockingQueue<Peer> servers = new LinkedBlockingQueue<>();

    private Listener listenAnew(Supplier<Peer> peers) throws FarwireException {
        return listen(_ -> {
            Peer peer = peers.get();
            servers.add(peer);
            return peer;
        });
    }

    private Client clientOf(Address... addresses) {
        return closing(clientNode.client(List.of(addresses)));
    }

    private Address deadAddress() throws FarwireException {
        try (Listener gone = listenAnew(Peer::new)) {
            return gone.address();
        }
    }

    @OnEachTransport
    void itConnectsWhenFirstNeededToTheFirstAddressThatAnswers() throws Exception {
        Listener listener = listenAnew(Peer::echo);
        Client client = clientOf(deadAddress(), listener.address());
        assertThat(servers).isEmpty();

        for (int size : EACH_PATH) {
            assertPayload(closing(client.request(payload(1, size), DEADLINE)).segment(), 1, size);
            assertPayload(
                    closing(await(client.lane("other", Priority.LOW)
                                    .requestAsync(filled(clientNode, 2, size), DEADLINE)))
                            .segment(),
                    2,
                    size);
        }

        checked(await(client.connection(DEADLINE)));
        assertThat(servers).hasSize(1);
    }

    @OnEachTransport
    void onlyAMarkedRequestIsRepeatedOnceItMayHaveRun() throws Exception {
        Client client = clientOf(listenAnew(Peer::new).address());
        CompletableFuture<Message> plain = client.requestAsync(text("plain"), DEADLINE);
        CompletableFuture<Message> marked = client.idempotent().requestAsync(text("marked"), DEADLINE);
        Peer first = next(servers);
        next(first.requests);
        next(first.requests);

        first.connection().abort();

        assertThat(assertFails(plain, Code.PEER_ABORTED))
                .hasMessageContaining("outcome is unknown")
                .matches(failure -> !failure.isSafeToRetry());
        Peer second = next(servers);
        checked(second.connection()).reply(next(second.requests), text("again"));
        assertThat(text(closing(await(marked)))).isEqualTo("again");
        assertThat(second.requests).isEmpty();
    }

    @OnEachTransport
    void aRollingRestartFailsNoRequest() throws Exception {
        Node leaving = node();
        Listener old = leaving.listen(testTransport.anyPort(), _ -> Peer.echo());
        Client client = clientOf(old.address(), listenAnew(Peer::echo).address());
        checked(await(client.connection(DEADLINE)));

        CompletableFuture<Void> shutDown =
                inBackground(() -> assertThat(leaving.shutdown(DEADLINE)).isTrue());
        Await.until("the move to the other server", () -> {
            List<CompletableFuture<Message>> burst = Stream.generate(
                            () -> client.requestAsync(payload(1, 100), DEADLINE))
                    .limit(20)
                    .toList();
            burst.forEach(reply -> await(reply).close());
            return shutDown.isDone() && !servers.isEmpty();
        });

        await(shutDown);
    }

    @OnEachTransport
    void withNoServerARequestEndsAtItsDeadlineWithTheCause() throws Exception {
        Client client = clientOf(deadAddress());

        Await.until("a refusal to be the cause", () -> {
            FarwireException failure = assertFails(client.requestAsync(text("nobody"), BRIEFLY), Code.TIMED_OUT);
            assertThat(failure.isSafeToRetry()).isTrue();
            return failure.getCause() instanceof FarwireException cause && cause.code() == Code.REFUSED;
        });

        CompletableFuture<Message> waiting = client.requestAsync(text("nobody"), DEADLINE);
        client.close();
        assertThat(assertFails(waiting, Code.CLOSED).isSafeToRetry()).isTrue();
        assertFails(client.connection(DEADLINE), Code.CLOSED);
    }

    @OnEachTransport
    void aMissingKeyFailsAtOnce() throws Exception {
        serverNode =
                closing(Node.open(testTransport.settings().key(new byte[16]).build()));
        Client client = clientOf(listenAnew(Peer::new).address());

        assertFails(() -> client.request(text("stranger"), DEADLINE), Code.AUTHENTICATION);

        assertThat(warnings.next()).startsWith("Refused");
    }

    @OnEachTransport
    void aCancellationReachesTheServerAndAnErrorIsNotRepeated() throws Exception {
        Client client = clientOf(listenAnew(Peer::new).address()).idempotent();
        CompletableFuture<Message> cancelled = client.requestAsync(text("cancelled"), DEADLINE);
        CompletableFuture<Message> refused = client.requestAsync(text("refused"), DEADLINE);
        Peer server = next(servers);
        long id = next(server.requests);

        cancelled.cancel(false);
        server.connection().replyError(next(server.requests), "No.");

        assertThat(next(server.cancels)).isEqualTo(id);
        assertThat(assertFails(refused, Code.REMOTE_ERROR)).hasMessage("No.");
    }

    @OnEachTransport
    void closingItsNodeEndsWhatWaits() throws Exception {
        clientNode = node();
        CompletableFuture<Message> waiting = clientOf(deadAddress()).requestAsync(text("nobody"), DEADLINE);

        clientNode.close();

        assertFails(waiting, Code.CLOSED);
    }

    @OnEachTransport
    void aLaneWhoseCallerWaitsForMemoryHoldsUpNoOther() throws Exception {
        clientNode = node("max-memory=16 MiB");
        Client client = clientOf(listenAnew(Peer::new).address());
        var _ = client.requestAsync(payload(0, 3 * MIB), DEADLINE);
        Peer server = next(servers);
        long bulk = next(server.requests);
        CompletableFuture<Void> held = whenBlocked(() -> client.requestAsync(payload(1, 3 * MIB), DEADLINE));

        CompletableFuture<Message> beat = client.lane("beats", Priority.HIGH).requestAsync(text("beat"), DEADLINE);
        server.connection().reply(next(server.requests), text("alive"));

        assertThat(text(closing(await(beat)))).isEqualTo("alive");
        assertThat(held).isNotDone();
        server.connection().replyError(bulk, "Done.");
        await(held);
    }

    @OnEachTransport
    void aCallerGoesOnWhenAnotherClientMakesRoom() throws Exception {
        clientNode = node("max-memory=16 MiB");
        Client polling = clientOf(deadAddress());
        var _ = polling.requestAsync(text("a long poll"), Duration.ofHours(1));
        CompletableFuture<Message> other = clientOf(deadAddress()).requestAsync(payload(0, 3 * MIB), DEADLINE);
        CompletableFuture<Void> held =
                whenBlocked(() -> polling.requestAsync(payload(1, 3 * MIB), Duration.ofHours(1)));

        other.cancel(false);

        await(held);
    }

    @OnEachTransport
    void closingItReportsWhatItsConnectionLost() throws Exception {
        Client client = clientOf(listenAnew(Peer::new).address());
        Connection connection = checked(await(client.connection(DEADLINE)));
        Connection server = next(servers).connection();
        server.pause();
        connection.send(text("lost"));
        server.abort();
        await(connection.closed());

        assertThatThrownBy(client::close).hasMessageContaining("did not confirm 1 message");
    }
}
