package io.farwire.contract;

import static io.farwire.Access.READ;
import static io.farwire.Access.WRITE;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.contract.Payloads.text;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.Fallback;
import io.farwire.FarwireException.Code;
import io.farwire.Grant;
import io.farwire.LatencyHistogram;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.RemoteRegion;
import io.farwire.Stats;
import io.farwire.Transport;
import io.farwire.WaitReason;
import io.farwire.testkit.Await;
import io.farwire.testkit.Driver;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.io.TempDir;

/** What an operator can see. */
abstract class CountersContract extends Contract {
    @OnEachTransport
    void trafficIsCountedAtBothEndsAndANodeKeepsTheTotalsOfClosedConnections() throws Exception {
        configure();
        long bytes = EACH_PATH.stream().mapToLong(size -> size).sum();
        Pair pair = pair(new Peer());
        Stats before = pair.client().stats();

        for (int size : EACH_PATH) {
            pair.client().send(payload(0, size));
        }
        await(pair.client().drain());

        for (Stats sender : List.of(pair.client().stats(), clientNode.stats())) {
            assertThat(sender.get(Metric.MESSAGES_SUBMITTED)).isEqualTo(3);
            assertThat(sender.get(Metric.MESSAGES_CONFIRMED)).isEqualTo(3);
            assertThat(sender.get(Metric.BYTES_SUBMITTED)).isEqualTo(bytes);
            assertThat(sender.get(Metric.BYTES_CONFIRMED)).isEqualTo(bytes);
            assertThat(sender.get(Metric.BYTES_COPIED)).isGreaterThanOrEqualTo(bytes);
            assertThat(sender.get(Metric.POSTS)).isPositive();
            assertThat(sender.get(Metric.CONNECTIONS)).isOne();
            for (Metric ofACard : List.of(Metric.WORK_REQUESTS, Metric.COMPLETIONS, Metric.REGISTERED_BYTES)) {
                assertThat(sender.get(ofACard) > 0).as("%s", ofACard).isEqualTo(testTransport.isRdma());
            }
            if (testTransport.isOn(Driver.RXE)) {
                assertThat(sender.portCounters().keySet()).anyMatch(name -> name.endsWith("/1/rcvd_rnr_err"));
            }
        }
        assertThat(before.get(Metric.MESSAGES_SUBMITTED))
                .as("an earlier snapshot")
                .isZero();
        pair.server().close();
        assertThat(serverNode.stats().get(Metric.MESSAGES_RECEIVED)).isEqualTo(3);
        assertThat(serverNode.stats().get(Metric.BYTES_RECEIVED)).isEqualTo(bytes);
        assertThat(serverNode.stats().get(Metric.CONNECTIONS)).isZero();
    }

    @OnEachTransport
    void regionTrafficIsCounted() throws Exception {
        Pair pair = pair();
        Grant grant = pair.server().grant(closing(serverNode.allocateRegion(100)), 0, 100, READ, WRITE);
        RemoteRegion remote = await(pair.client().redeem(grant.token()));

        await(remote.read(0, closing(clientNode.buffer(30))));
        await(remote.write(0, closing(clientNode.buffer(70))));

        assertThat(metric(pair.client(), Metric.REGION_BYTES_READ)).isEqualTo(30);
        assertThat(metric(pair.client(), Metric.REGION_BYTES_WRITTEN)).isEqualTo(70);
    }

    @OnEachTransport
    void aSlowPeerShowsAsStallAndAgeWhateverTheSizeOfTheMessages() throws Exception {
        serverNode = node("receive-window=64 KiB", "rdma.slot-arena=64 KiB", "large-message=32 KiB");
        clientNode = node("send-queue=8 KiB", "idle-timeout=" + scaled(2, 4) + " s");
        List<Connection> stalled = new ArrayList<>();
        for (int size : List.of(2 * KIB, MEDIUM, 40 * KIB)) {
            Pair pair = pair(new Peer());
            pair.server().pause();
            fill(pair.client(), size);
            stalled.add(pair.client());
        }

        for (Metric metric : List.of(Metric.CREDIT_STALL_NANOS, Metric.OLDEST_PENDING_NANOS, Metric.ROUND_TRIP_NANOS)) {
            for (Connection client : stalled) {
                Await.until(metric + " of sender " + stalled.indexOf(client), () -> metric(client, metric) > 0);
            }
        }
    }

    @OnEachTransport
    void aSlowHandlerShowsAsLoopLag() throws Exception {
        Connection client = pair(new Peer()).client();

        // The request's timer is late only if the slow task reaches the loop before it is due.
        Await.until("a late timer", () -> {
            CompletableFuture<Message> overdue = onLoop(client, () -> client.requestAsync(text("times out"), BRIEFLY));
            onLoop(client, () -> {
                Thread.sleep(BRIEFLY.multipliedBy(3));
                return true;
            });
            assertFails(overdue, Code.TIMED_OUT);
            return clientNode.stats().get(Metric.LOOP_LAG_NANOS) > BRIEFLY.toNanos();
        });
    }

    @OnEachTransport(except = {TestTransport.RDMACM})
    void bothEndsSayThatTheyWaitForAReceiverThatHasPausedUntilItResumes() throws Exception {
        configure(NARROW);
        Pair pair = pair(new Peer());
        pair.server().pause();
        fill(pair.client(), KIB);

        awaitWaits(pair.client(), WaitReason.PEER_APPLICATION);
        awaitWaits(pair.server(), WaitReason.OWN_APPLICATION);
        assertThat(metric(pair.client(), Metric.SEND_QUEUE_BYTES)).isPositive();
        assertThat(metric(pair.server(), Metric.RECEIVE_QUEUE_BYTES)).isPositive();
        assertThat(serverNode.stats().waits()).containsKey(WaitReason.OWN_APPLICATION);

        pair.server().resume();
        awaitWaits(pair.client());
        awaitWaits(pair.server());
        assertThat(metric(pair.client(), Metric.SEND_QUEUE_BYTES)).isZero();
    }

    /** The window is larger than what any link holds, so the link is what fills. No heartbeat falls due meanwhile. */
    @OnEachTransport(except = {TestTransport.RDMACM})
    void aSenderWaitsForTheLinkWhileThePeersLoopIsBlocked() throws Exception {
        configure("receive-window=64 MiB", "max-memory=4 GiB", "send-queue=64 KiB", "idle-timeout=2h");
        Pair pair = pair((_, _) -> {}, new Peer());
        var _ = freeze(pair.server());
        WaitReason link = testTransport.transport == Transport.TCP ? WaitReason.NETWORK : WaitReason.CREDIT;

        byte[] message = new byte[3 * KIB];
        Await.until("the link to fill", () -> {
            for (int i = 0; i < 1_000; i++) {
                var _ = pair.client().trySend(message);
            }
            return pair.client().stats().waits().containsKey(link);
        });
        awaitWaits(pair.server(), WaitReason.BLOCKED_HANDLER);
    }

    @OnEachTransport(except = {TestTransport.RDMA, TestTransport.RDMACM})
    void aLargeMessageWaitsForTheBudgetThatTheApplicationHolds() throws Exception {
        serverNode = node("max-memory=4 MiB");
        Pair pair = pair();
        Buffer held = closing(serverNode.buffer(3 * KIB * KIB));

        pair.client().send(payload(0, LARGE));

        awaitWaits(pair.server(), WaitReason.MEMORY_BUDGET);
        assertThat(serverNode.stats().get(Metric.BUDGET_LIMIT_BYTES)).isEqualTo(4 * KIB * KIB);
        assertThat(serverNode.stats().get(Metric.BUDGET_USED_BYTES)).isGreaterThanOrEqualTo(held.length());
        held.close();
        expect(pair.server(), 0, LARGE);
        awaitWaits(pair.server());
    }

    private static void awaitWaits(Connection connection, WaitReason... expected) {
        Await.until(
                "a wait for just " + List.of(expected),
                () -> connection.stats().waits().keySet().equals(Set.of(expected)));
    }

    @OnEachTransport(except = {TestTransport.RDMA, TestTransport.RDMACM})
    void aRequestIsTimedUntilItsReplyOrItsFailureAndANodeKeepsTheTimes() throws Exception {
        configure();
        Pair pair = pair();

        CompletableFuture<Message> answered = pair.client().requestAsync(text("answered"), DEADLINE);
        long request = receive(pair.server()).requestId();
        assertThat(metric(pair.client(), Metric.UNANSWERED_REQUESTS)).isOne();
        awaitWaits(pair.client(), WaitReason.PEER_APPLICATION);
        Thread.sleep(BRIEFLY);
        pair.server().reply(request, text("late"));
        await(answered).close();

        LatencyHistogram one = pair.client().stats().requestLatency();
        assertThat(one.count()).isOne();
        assertThat(one.totalNanos()).isBetween(BRIEFLY.toNanos(), one.percentileNanos(100));

        CompletableFuture<Message> unanswered = pair.client().requestAsync(text("unanswered"), DEADLINE);
        receive(pair.server());
        pair.client().abort();
        assertFails(unanswered, Code.ABORTED);
        await(pair.client().closed());
        assertThat(clientNode.stats().requestLatency().count()).isEqualTo(2);
        assertThat(clientNode.stats().closes()).containsExactly(entry(Code.ABORTED, 1L));
    }

    @OnEachTransport(except = {TestTransport.SHM, TestTransport.RDMACM})
    void transportsThatWerePassedOverAreCountedByReason() throws Exception {
        configure();
        Pair pair = pair();
        long passedOver = testTransport.isRdma() ? 1 : 2;

        for (Stats stats : List.of(pair.client().stats(), pair.server().stats(), clientNode.stats())) {
            assertThat(stats.fallbacks()).containsExactly(entry(Fallback.Reason.DISABLED, passedOver));
        }
        assertThat(pair.server().fallbacks()).isEqualTo(pair.client().fallbacks());
    }

    /** Starting the recorder takes an emulated machine a long time, and the events do not depend on the link. */
    @OnEachTransport(
            except = {
                TestTransport.SHM,
                TestTransport.TCP_WITHOUT_NATIVE_CALLS,
                TestTransport.RDMA,
                TestTransport.RDMACM
            })
    void flightRecorderSeesEventsAndSamplesWhatAConnectionWaitsFor(@TempDir Path folder) throws Exception {
        configure(NARROW);
        Path file = folder.resolve("events.jfr");
        String server;
        try (Recording recording = new Recording()) {
            Stream.of("Connect", "Fallback", "Stall", "Close").forEach(name -> recording.enable("io.farwire." + name));
            Stream.of("NodeStatus", "ConnectionStatus", "RequestLatency")
                    .forEach(name -> recording.enable("io.farwire." + name).with("period", "endChunk"));
            recording.start();
            Pair pair = pair(new Peer());
            server = pair.client().remoteAddress().toString();
            assertFails(pair.client().requestAsync(text("times out"), BRIEFLY), Code.TIMED_OUT);
            pair.server().pause();
            fill(pair.client(), KIB);
            awaitWaits(pair.client(), WaitReason.PEER_APPLICATION);
            Thread.sleep(BRIEFLY);
            // It ends a chunk, and so takes the samples.
            recording.dump(file);
            pair.server().resume();
            pair.client().close();
            recording.dump(file);
        }

        Map<String, RecordedEvent> events = new HashMap<>();
        RecordingFile.readAllEvents(file).stream()
                .filter(event ->
                        event.hasField("peer") && event.getString("peer").equals(server))
                .forEach(event -> events.putIfAbsent(event.getEventType().getName(), event));
        assertThat(events.get("io.farwire.Connect").getString("transport"))
                .isEqualTo(testTransport.transport.toString());
        assertThat(events.get("io.farwire.Fallback").getString("reason")).isEqualTo("DISABLED");
        assertThat(events.get("io.farwire.Stall").getDuration("stalled")).isPositive();
        assertThat(events.get("io.farwire.Close").getString("code")).isEqualTo("CLOSED");
        RecordedEvent sample = events.get("io.farwire.ConnectionStatus");
        assertThat(sample.getString("waitingFor")).isEqualTo("peer_application");
        assertThat(sample.getLong("sendQueue")).isPositive();
        assertThat(RecordingFile.readAllEvents(file))
                .filteredOn(event -> event.hasField("node") && event.getInt("node") == sample.getInt("node"))
                .anyMatch(event -> event.hasField("budgetLimit") && event.getLong("connections") == 1)
                .anyMatch(event -> event.hasField("atMost") && event.getLong("requests") == 1);
    }
}
