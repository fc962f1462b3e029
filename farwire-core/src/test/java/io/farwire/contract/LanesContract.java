package io.farwire.contract;

import static io.farwire.SendResult.ACCEPTED;
import static io.farwire.contract.Outcomes.assertEnds;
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
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.Priority;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Each lane keeps its own order, and holds up no other. */
abstract class LanesContract extends Contract {
    @OnEachTransport
    void eachLaneKeepsItsOrderAndACloseDeliversThemAll() throws Exception {
        Map<String, Integer> arrived = new ConcurrentHashMap<>();
        int[] sizes = Payloads.mixedSizes(2, scaled(300, 40));
        Pair pair = pair(Peer.that((_, message) -> {
            int number = arrived.merge(message.lane(), 1, Integer::sum) - 1;
            assertPayload(message.segment(), number, sizes[number]);
        }));
        Connection client = pair.client();

        Stream.of(client, client.lane("low", Priority.LOW), client.lane("normal"), client.lane("high", Priority.HIGH))
                .map(lane -> inBackground(() -> {
                    for (int number = 0; number < sizes.length; number++) {
                        lane.send(payload(number, sizes[number]));
                    }
                }))
                .toList()
                .forEach(Outcomes::await);
        client.close();

        assertThat(arrived).containsOnlyKeys("", "low", "normal", "high");
        assertThat(arrived.values()).containsOnly(sizes.length);
        assertEnds(pair.server(), Code.CLOSED);
    }

    @OnEachTransport
    void aPausedLaneThatIsFullOfEverySizeHoldsUpNoOther() throws Exception {
        Pair pair = pair(new Peer(), Peer.echo());
        Connection client = pair.client();
        List<String> paused = List.of("", "small", "medium", "large");
        paused.forEach(name -> pair.server().lane(name).pause());
        List<CompletableFuture<Message>> held = new ArrayList<>();
        for (int number = 0; number < 20; number++) {
            for (int lane = 0; lane < paused.size(); lane++) {
                held.add(client.lane(paused.get(lane))
                        .requestAsync(payload(number, lane == 0 ? LARGE : EACH_PATH.get(lane - 1)), DEADLINE));
            }
        }
        settle(client);

        for (int size : EACH_PATH) {
            try (Message reply = client.lane("free").request(payload(1, size), DEADLINE)) {
                assertPayload(reply.segment(), 1, size);
                assertThat(reply.lane()).isEqualTo("free");
            }
        }

        assertThat(held).noneMatch(CompletableFuture::isDone);
        paused.forEach(name -> pair.server().lane(name).resume());
        held.forEach(reply -> await(reply).close());
    }

    @OnEachTransport
    void pausingTheConnectionPausesEveryLane() throws Exception {
        Peer server = new Peer();
        Pair pair = pair(server);
        pair.server().pause();

        pair.client().lane("other").send(payload(1, 10));
        settle(pair.client());
        assertThat(server.messages).isEmpty();

        pair.server().resume();
        server.expect(1, 10);
    }

    @OnEachTransport
    void aSmallMessageOvertakesALargeOneOnAnotherLane() throws Exception {
        BlockingQueue<Long> lengths = new LinkedBlockingQueue<>();
        Connection client =
                pair(Peer.that((_, message) -> lengths.add(message.length()))).client();
        long large = (long) scaled(64, 4) * MIB;
        Buffer bulk = clientNode.buffer(large);

        assertThat(onLoop(client, () -> List.of(client.lane("bulk").trySend(bulk), client.trySend(new byte[1]))))
                .containsOnly(ACCEPTED);

        assertThat(List.of(next(lengths), next(lengths))).containsExactly(1L, large);
    }

    @OnEachTransport
    void unansweredRequestsOnOneLaneLeaveAnotherItsOwnLimit() throws Exception {
        serverNode = node("max-requests=2");
        Peer server = new Peer();
        Pair pair = pair(server);
        for (int number = 0; number < 3; number++) {
            var _ = pair.client().requestAsync(text("stuck"), DEADLINE);
        }
        next(server.requests);
        next(server.requests);

        CompletableFuture<Message> reply = pair.client().lane("other").requestAsync(text("free"), DEADLINE);
        pair.server().reply(next(server.requests), text("answer"));

        assertThat(text(closing(await(reply)))).isEqualTo("answer");
    }

    @OnEachTransport
    void aDrainAndAShutdownWaitForEveryLane() throws Exception {
        serverNode = node();
        Peer server = new Peer();
        Peer caller = new Peer();
        Pair pair = pair(caller, server);
        pair.server().lane("slow").pause();
        CompletableFuture<Message> reply = pair.client().lane("slow").requestAsync(text("late"), DEADLINE);

        CompletableFuture<Void> drained = pair.client().drain();
        CompletableFuture<Void> shutDown =
                inBackground(() -> assertThat(serverNode.shutdown(DEADLINE)).isTrue());
        await(caller.goingAway);
        settle(pair.client());
        assertThat(List.of(drained, shutDown)).noneMatch(CompletableFuture::isDone);
        pair.server().lane("slow").resume();
        pair.server().reply(next(server.requests), text("answer"));

        assertThat(text(closing(await(reply)))).isEqualTo("answer");
        await(drained);
        await(shutDown);
    }

    @OnEachTransport
    void aLossOnOneLaneIsNotHiddenByAnswersOnAnother() throws Exception {
        Pair pair = pair(Peer.echo());
        pair.server().lane("slow").pause();
        pair.client().lane("slow").send(payload(0, 10));
        pair.client().request(text("behind it"), DEADLINE).close();

        pair.server().abort();
        await(pair.client().closed());

        assertThatThrownBy(pair.client()::close).hasMessageContaining("did not confirm 1 message");
    }

    @OnEachTransport
    void allTheLanesThatThereCanBeWorkAndMistakesAreNamed() throws Exception {
        Connection client = pair(Peer.echo()).client();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> client.lane("a\nb"))
                .withMessageContaining("printable");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> client.lane("", Priority.HIGH))
                .withMessageContaining("NORMAL");

        List<CompletableFuture<Message>> replies = IntStream.range(1, 128)
                .mapToObj(number -> client.lane("lane " + number).requestAsync(payload(number, MEDIUM), DEADLINE))
                .toList();

        for (int number = 1; number < 128; number++) {
            try (Message reply = await(replies.get(number - 1))) {
                assertPayload(reply.segment(), number, MEDIUM);
            }
        }
        assertThat(client.lane("lane 7")).isSameAs(client.lane("lane 7"));
        assertThatIllegalStateException()
                .isThrownBy(() -> client.lane("one more"))
                .withMessageContaining("128 lanes");
    }

    @OnEachTransport
    void aLaneThatIsOpenedAfterTheNoticeOfAShutdownTakesNoRequest() throws Exception {
        serverNode = node();
        Peer server = new Peer();
        Peer caller = new Peer();
        Pair pair = pair(caller, server);
        CompletableFuture<Message> owed = pair.client().requestAsync(text("owed"), DEADLINE);
        long id = next(server.requests);
        CompletableFuture<Void> shutDown =
                inBackground(() -> assertThat(serverNode.shutdown(DEADLINE)).isTrue());
        await(caller.goingAway);

        CompletableFuture<Message> late = pair.client().lane("new").requestAsync(text("late"), DEADLINE);

        assertThat(assertFails(late, Code.GOING_AWAY).isSafeToRetry()).isTrue();
        pair.server().reply(id, text("answer"));
        await(owed).close();
        await(shutDown);
        assertThat(server.requests).isEmpty();
    }
}
