package io.farwire.contract;

import static io.farwire.SendResult.ACCEPTED;
import static io.farwire.SendResult.FULL;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.testkit.Await;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Full, writable again, pause and resume; and that none of it looks like a dead peer. */
abstract class BackPressureContract extends Contract {
    @OnEachTransport
    void aPausedPeerMakesSendsFullUntilItResumesAndNothingIsLost() throws Exception {
        configure("receive-window=64 KiB", "send-queue=64 KiB", "rdma.slot-arena=64 KiB", "large-message=32 KiB");
        for (int size : List.of(500, MEDIUM, 40 * KIB)) {
            Peer client = new Peer();
            Peer server = new Peer();
            Pair pair = pair(client, server);
            pair.server().pause();

            int accepted = fill(pair.client(), size);

            assertThat(server.messages).isEmpty();
            assertThat(pair.client().trySend(new byte[0])).isEqualTo(FULL);
            int writables = client.count("writable");
            pair.server().resume();
            Await.until("room", () -> client.count("writable") > writables);
            assertThat(pair.client().trySend(payload(accepted, size))).isEqualTo(ACCEPTED);
            for (int number = 0; number <= accepted; number++) {
                server.expect(number, size);
            }
        }
    }

    @OnEachTransport
    void aBlockingSendWaitsForSpaceAndOneThatGivesUpKeepsItsBuffer() throws Exception {
        configure(NARROW);
        Pair pair = pair();
        int accepted = fill(pair.client(), KIB);
        Buffer buffer = filled(clientNode, accepted, KIB);

        assertThat(pair.client().trySend(buffer, (_, _) -> {})).isEqualTo(FULL);
        assertThat(assertFails(() -> pair.client().send(buffer, BRIEFLY), Code.TIMED_OUT)
                        .isSafeToRetry())
                .isTrue();
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> pair.client().send(buffer)).isInstanceOf(InterruptedException.class);

        CompletableFuture<Void> waiting = inBackground(() -> pair.client().send(buffer));
        for (int number = 0; number <= accepted; number++) {
            expect(pair.server(), number, KIB);
        }
        await(waiting);
    }

    @OnEachTransport
    void requestsForAWritableCallbackCoalesce() throws Exception {
        Peer client = new Peer();
        Connection connection = pair(client, new Peer()).client();

        AutoCloseable frozen = freeze(connection);
        for (int i = 0; i < 3; i++) {
            await(inBackground(connection::requestWritable));
        }
        frozen.close();
        settle(connection);
        assertThat(client.count("writable")).isOne();

        connection.requestWritable();
        Await.until("a second callback", () -> client.count("writable") == 2);
    }

    @OnEachTransport
    void aPauseInsideACallbackHoldsTheVeryNextMessage() throws Exception {
        Peer server = new Peer() {
            @Override
            public void onMessage(Connection connection, Message message) {
                connection.pause();
                super.onMessage(connection, message);
            }
        };
        Pair pair = pair(server);
        int[] sizes = {10, 10, MEDIUM, MEDIUM, LARGE, LARGE, 10};
        for (int number = 0; number < sizes.length; number++) {
            pair.client().send(payload(number, sizes[number]));
        }

        for (int number = 0; number < sizes.length; number++) {
            server.expect(number, sizes[number]);
            settle(pair.client());
            assertThat(server.messages).isEmpty();
            pair.server().resume();
        }
    }

    @OnEachTransport
    void aPausedConnectionHoldsNoOtherUp() throws Exception {
        Pair paused = pair(new Peer());
        paused.server().pause();
        fill(paused.client(), 100 * KIB);

        assertLives(pair());
    }

    @OnEachTransport
    void peersThatPushBackOnEachOtherOutliveTheIdleTimeout() throws Exception {
        Duration timeout = Duration.ofSeconds(scaled(1, 2));
        configure("receive-window=8 KiB", "send-queue=8 KiB", "idle-timeout=" + timeout.toMillis() + " ms");
        Pair quiet = pair();
        Pair pair = pair();
        int sent = fill(pair.client(), KIB);
        fill(pair.server(), KIB);

        Thread.sleep(timeout.plus(timeout.dividedBy(2)));

        assertLives(quiet);
        for (int number = 0; number < sent; number++) {
            expect(pair.server(), number, KIB);
        }
        assertThat(pair.client().closed()).isNotDone();
    }

    @OnEachTransport
    void aPeerWhoseLoopHasStoppedIsSilent() throws Exception {
        clientNode = node("idle-timeout=" + scaled(400, 1000) + " ms");
        Pair pair = pair();

        freeze(pair.server());

        assertThat(assertFails(() -> pair.client().receive(DEADLINE), Code.PEER_SILENT))
                .hasMessageContaining("idle-timeout");
    }
}
