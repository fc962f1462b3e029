package io.farwire.internal.transport.rdma;

import static io.farwire.internal.transport.RemoteWindow.ATOMIC;
import static io.farwire.internal.transport.RemoteWindow.READ;
import static io.farwire.internal.transport.RemoteWindow.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Metric;
import io.farwire.Transport;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.transport.Bootstrap;
import io.farwire.internal.transport.BootstrapLink;
import io.farwire.internal.transport.Transfer.Kind;
import io.farwire.internal.transport.rdma.TestFabric.Pair;
import io.farwire.internal.transport.rdma.TestFabric.Porch;
import io.farwire.testkit.Await;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What an RDMA link promises on every card, simulated or real. */
abstract class RdmaContract {
    /** A cold JVM in an emulated guest can need longer than the default for its first connection. */
    static final Config DEFAULTS = Config.defaults().with(AllSettings.CONNECT_TIMEOUT, Await.DEADLINE);

    static final int MIB = 1 << 20;

    TestFabric testFabric;

    abstract TestFabric newWorld();

    @BeforeEach
    void openWorld() {
        testFabric = newWorld();
    }

    @AfterEach
    void closeWorld() {
        testFabric.close();
    }

    Pair connect() {
        return testFabric.connect(DEFAULTS, DEFAULTS).greet(testFabric);
    }

    @Test
    void bothEndsFloodEachOtherOnOneCredit() {
        Config scarce = DEFAULTS.with(AllSettings.RDMA_CREDITS, 1);
        Pair pair = testFabric.connect(scarce, scarce);
        assertThat(pair.client().link.transport()).isEqualTo(Transport.RDMA);
        long before = receiverNotReadyErrors(pair);
        testFabric.flood(pair, 300);
        assertThat(receiverNotReadyErrors(pair)).isEqualTo(before);
    }

    /** The port's, so it includes those that earlier tests caused on purpose. */
    private static long receiverNotReadyErrors(Pair pair) {
        return pair.client().link.portCounters().entrySet().stream()
                .filter(counter -> counter.getKey().endsWith("rcvd_rnr_err"))
                .mapToLong(counter -> counter.getValue())
                .sum();
    }

    @Test
    void aQuietLinkGivesItsBuffersBackAndABusyOneGetsThemAgain() {
        Config hasty = DEFAULTS.with(AllSettings.RDMA_IDLE_RELEASE, Duration.ofMillis(200));
        Pair pair = testFabric.connect(hasty, hasty).greet(testFabric);
        List<LinkEndpoint> ends = List.of(pair.client(), pair.server());
        long busy = pair.client().count(Metric.REGISTERED_BYTES);
        long notReady = receiverNotReadyErrors(pair);
        pair.proved();

        for (int round = 0; round < 2; round++) {
            testFabric.runUntil(
                    "the floor",
                    () -> ends.stream().allMatch(end -> end.side.pool.blocksInUse() == 1)
                            && pair.client().count(Metric.REGISTERED_BYTES) < busy);
            pair.client().send(pair.client().link.maxFrameBytes());
            testFabric.runUntil("a frame in pieces", pair::isQuiet);
            for (int flood = 0; flood < 100 && pair.client().count(Metric.REGISTERED_BYTES) < busy; flood++) {
                testFabric.flood(pair, 50);
            }
            assertThat(pair.client().count(Metric.REGISTERED_BYTES)).isEqualTo(busy);
        }
        assertThat(receiverNotReadyErrors(pair)).isEqualTo(notReady);
    }

    @Test
    void endsWithDifferentBuffersAndCreditsEachKeepToTheOthers() {
        Pair pair = testFabric.connect(
                DEFAULTS.with(AllSettings.RDMA_BUFFER_SIZE, 1027).with(AllSettings.RDMA_CREDITS, 100),
                DEFAULTS.with(AllSettings.RDMA_BUFFER_SIZE, 16_384).with(AllSettings.RDMA_CREDITS, 2));
        assertThat(pair.server().peer.bufferBytes()).isEqualTo(1027);
        assertThat(pair.server().link.maxFrameBytes()).isEqualTo(1008);
        testFabric.flood(pair, 500);
    }

    @Test
    void aPingPongCostsOneSendEachWay() {
        Pair pair = connect();
        long before = pair.client().count(Metric.WORK_REQUESTS);
        pair.server().afterFrame = () -> pair.server().send(64);
        for (int round = 1; round <= 128; round++) {
            int goal = round;
            pair.client().send(64);
            testFabric.runUntil("the echo", () -> pair.client().received == goal);
        }
        assertThat(pair.client().count(Metric.WORK_REQUESTS) - before).isEqualTo(128);
        assertThat(pair.server().count(Metric.POSTS)).isEqualTo(128);
        assertThat(pair.client().count(Metric.COMPLETIONS)).isBetween(128L, 128L + 16);
    }

    @Test
    void smallFramesShareSendsUnlessPackingIsOff() {
        Pair packed = testFabric.connect(DEFAULTS, DEFAULTS);
        Pair single = testFabric.connect(DEFAULTS.with(AllSettings.RDMA_PACKING, false), DEFAULTS);
        // On some cards a link starts with a request of its own.
        single.client().link.flush();
        long before = single.client().count(Metric.WORK_REQUESTS);
        for (Pair pair : List.of(packed, single)) {
            pair.client().send(560, () -> 64);
            testFabric.runUntil("the frames", () -> pair.server().received == 560);
        }
        assertThat(packed.client().count(Metric.WORK_REQUESTS)).isLessThan(20);
        assertThat(single.client().count(Metric.WORK_REQUESTS) - before).isEqualTo(560);
        assertThat(single.client().count(Metric.POSTS)).isLessThan(280);
    }

    @Test
    void aCloseReachesThePeerAfterEveryFrameThatWasFlushed() {
        Config scarce = DEFAULTS.with(AllSettings.RDMA_CREDITS, 1);
        Pair pair = testFabric.connect(scarce, scarce).greet(testFabric);
        pair.server().send(3, () -> 3000);
        assertThat(pair.server().sent).isEqualTo(3);
        pair.server().close();
        testFabric.runUntil("the break", pair.client()::isBroken);
        assertThat(pair.client().received).isEqualTo(3);
        assertThat(pair.client().failure.code()).isEqualTo(Code.PEER_LOST);
    }

    @Test
    void aWildcardListenerTakesBothFamilies() throws Exception {
        TestNode server = testFabric.newSide(DEFAULTS);
        TestNode client = testFabric.newSide(DEFAULTS);
        for (InetAddress address : server.addresses()) {
            InetAddress any = InetAddress.getByAddress(new byte[address.getAddress().length]);
            Porch porch = testFabric.listen(server, new InetSocketAddress(any, 0), server.loop);
            InetSocketAddress target =
                    new InetSocketAddress(address, porch.endpoint.address().getPort());
            Pair pair = testFabric.connect(client, porch, target).greet(testFabric);
            assertThat(((BootstrapLink) pair.client().link).remoteAddress()).isEqualTo(target);
            assertThat(((BootstrapLink) pair.server().link).localAddress()).isEqualTo(target);
        }
    }

    @Test
    void aTakenPortAClosedOneAndATurnedAwayClientAreToldApart() throws Exception {
        TestNode server = testFabric.newSide(DEFAULTS);
        TestNode client = testFabric.newSide(DEFAULTS);
        Bootstrap.ServerEndpoint endpoint = server.transport.bind(new InetSocketAddress(server.ipv4, 0));
        endpoint.open(server.loop, Bootstrap.IncomingConnection::discard, _ -> {});
        assertThatThrownBy(() -> server.transport.bind(endpoint.address()))
                .isInstanceOfSatisfying(
                        FarwireException.class,
                        failure -> assertThat(failure.code()).isEqualTo(Code.ADDRESS_IN_USE));

        FarwireException turnedAway = testFabric.failureOfDialling(client, endpoint.address());
        assertThat(turnedAway.code()).isEqualTo(Code.REJECTED);
        assertThat(turnedAway.peerLimits()).contains(server.hello());

        endpoint.close();
        assertThat(testFabric.failureOfDialling(client, endpoint.address()).code())
                .isEqualTo(Code.REFUSED);
    }

    @Test
    void gatherListsAreWrittenAndReadBackInParts() {
        Config small = DEFAULTS.with(AllSettings.RDMA_MAX_TRANSFER, 8192);
        Pair pair = testFabric.connect(small, small).greet(testFabric);
        TestWindow remote =
                TestWindow.random(testFabric, pair.server(), 300_001).expose(testFabric, pair.client(), READ | WRITE);
        TestWindow source = TestWindow.random(testFabric, pair.client(), 300_001);
        TestWindow sink = TestWindow.random(testFabric, pair.client(), 300_001);

        RecordedTransfer.of(testFabric, Kind.WRITE, remote, cut(source)).run(testFabric, pair.client());
        if (pair.client().direct().writesCompleteInPlace()) {
            assertThat(remote.bytes()).isEqualTo(source.bytes());
        }
        RecordedTransfer.of(testFabric, Kind.READ, remote, cut(sink)).run(testFabric, pair.client());
        assertThat(sink.bytes()).isEqualTo(source.bytes()).isEqualTo(remote.bytes());
    }

    /** Into empty, tiny and large pieces. */
    private TestWindow[] cut(TestWindow whole) {
        List<TestWindow> pieces = new ArrayList<>();
        for (long at = 0; at < whole.length(); at += pieces.getLast().length()) {
            int most = pieces.size() % 8 < 6 ? 3 : 50_000;
            pieces.add(whole.slice(
                    at, Math.min(whole.length() - at, testFabric.random().nextInt(most))));
        }
        return pieces.toArray(TestWindow[]::new);
    }

    @Test
    void aWriteIsInPlaceWhenTheNextFrameArrives() {
        Pair pair = connect();
        TestWindow remote =
                TestWindow.random(testFabric, pair.server(), 100_000).expose(testFabric, pair.client(), WRITE);
        TestWindow source = TestWindow.random(testFabric, pair.client(), 100_000);
        List<byte[]> seen = new ArrayList<>();
        pair.server().afterFrame = () -> seen.add(remote.bytes());
        RecordedTransfer move = RecordedTransfer.of(testFabric, Kind.WRITE, remote, source);
        pair.client().start(move);
        pair.client().send(16);
        testFabric.runUntil("the frame", () -> !seen.isEmpty() && move.completions == 1);
        assertThat(seen.getFirst()).isEqualTo(source.bytes());
    }

    @Test
    void framesGetThroughDuringALongTransfer() {
        Pair pair = connect();
        TestWindow remote =
                TestWindow.random(testFabric, pair.server(), 12 * MIB).expose(testFabric, pair.client(), READ);
        TestWindow sink = TestWindow.random(testFabric, pair.client(), 12 * MIB);
        RecordedTransfer move = RecordedTransfer.of(testFabric, Kind.READ, remote, sink);
        pair.client().start(move);
        assertThat(move.staged).isLessThanOrEqualTo(4 * MIB);
        pair.client().send(16);
        testFabric.runUntil("the transfer and the frame", () -> move.completions == 1 && pair.isQuiet());
        assertThat(sink.segment().mismatch(remote.segment())).isEqualTo(-1);
        remote.withdraw(testFabric);
    }

    @Test
    void hundredsOfTransfersInFlightEachCompleteOnce() {
        Pair pair = connect();
        TestWindow remote =
                TestWindow.random(testFabric, pair.server(), 300 * 16).expose(testFabric, pair.client(), READ | WRITE);
        TestWindow local = TestWindow.random(testFabric, pair.client(), 300 * 16);
        List<RecordedTransfer> moves = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            moves.add(RecordedTransfer.of(
                    testFabric, i % 3 == 0 ? Kind.WRITE : Kind.READ, remote, local.slice(16L * i, 16)));
            moves.getLast().remoteAddress += 16L * i;
            pair.client().start(moves.getLast());
            pair.client().send(i);
        }
        testFabric.runUntil(
                "the transfers",
                () -> pair.client().isBroken() || (moves.getLast().completions > 0 && pair.server().received == 301));
        assertThat(pair.client().failure).isNull();
        assertThat(moves).allMatch(move -> move.completions == 1);
        assertThat(local.bytes()).isEqualTo(remote.bytes());
    }

    @Test
    void atomicsAnswerWithTheOldValueWhereTheCardHasThem() {
        Pair pair = connect();
        TestWindow word = TestWindow.random(testFabric, pair.server(), 8).expose(testFabric, pair.client(), ATOMIC);
        assertThat(word.isOpen).isTrue();
        if (pair.client().direct().hasAtomics() && pair.server().direct().hasAtomics()) {
            word.segment().set(ValueLayout.JAVA_LONG, 0, 40);
            RecordedTransfer add = RecordedTransfer.of(testFabric, Kind.FETCH_AND_ADD, word);
            add.operand = 2;
            RecordedTransfer swap = RecordedTransfer.of(testFabric, Kind.COMPARE_AND_SWAP, word);
            swap.operand = 42;
            swap.replacement = -1;
            assertThat(add.run(testFabric, pair.client()).result).isEqualTo(40);
            assertThat(swap.run(testFabric, pair.client()).result).isEqualTo(42);
            assertThat(word.segment().get(ValueLayout.JAVA_LONG, 0)).isEqualTo(-1);
        }
    }

    @Test
    void aWithdrawnKeyWritesNothing() {
        Pair pair = connect();
        TestWindow remote = TestWindow.random(testFabric, pair.server(), 4096);
        TestWindow local = TestWindow.random(testFabric, pair.client(), 4096);
        for (int round = 0; round < 3; round++) {
            remote.expose(testFabric, pair.client(), READ | WRITE);
            RecordedTransfer.of(testFabric, Kind.READ, remote, local).run(testFabric, pair.client());
            remote.withdraw(testFabric);
        }
        byte[] before = remote.bytes();
        testFabric.trespass(
                pair.client(),
                RecordedTransfer.of(
                        testFabric, Kind.WRITE, remote, TestWindow.random(testFabric, pair.client(), 4096)));
        assertThat(remote.bytes()).isEqualTo(before).isEqualTo(local.bytes());
    }

    @Test
    void anotherConnectionsKeyReadsNothingAndHarmsNoOther() {
        TestNode client = testFabric.newSide(DEFAULTS);
        Porch porch = testFabric.listen(testFabric.newSide(DEFAULTS));
        Pair granted = testFabric.connect(client, porch).greet(testFabric);
        Pair other = testFabric.connect(client, porch).greet(testFabric);
        TestWindow secret =
                TestWindow.random(testFabric, granted.server(), 4096).expose(testFabric, granted.client(), READ);
        TestWindow sink = TestWindow.random(testFabric, other.client(), 4096);
        byte[] before = sink.bytes();
        testFabric.trespass(other.client(), RecordedTransfer.of(testFabric, Kind.READ, secret, sink));
        assertThat(sink.bytes()).isEqualTo(before);
        other.close();
        testFabric.flood(granted, 50);
    }

    @Test
    void aBurstOfUpgradesAllComeUpAndCarryFrames() {
        TestNode client = testFabric.newSide(DEFAULTS);
        TestNode server = testFabric.newSide(DEFAULTS.with(AllSettings.RDMA_CREDITS, 3));
        List<Pair> pairs =
                IntStream.range(0, 200).mapToObj(_ -> testFabric.beginUpgrade(client, server)).toList().stream()
                        .map(testFabric::finish)
                        .toList();
        pairs.forEach(pair -> testFabric.flood(pair, 2));
        testFabric.flood(pairs.getFirst(), 200);
        long mostBytes = client.fabric.pageBytes() == 4096 ? 168 << 10 : 384 << 10;
        assertThat(pairs.getFirst().client().count(Metric.REGISTERED_BYTES)).isBetween(132L << 10, mostBytes);
        assertThat(client.transport.registeredBytes()).isLessThanOrEqualTo(200 * (mostBytes + (32 << 10)));

        pairs.getFirst().client().close();
        testFabric.runUntil("the break", pairs.getFirst().server()::isBroken);
        assertThat(pairs.getFirst().server().failure.code()).isEqualTo(Code.PEER_LOST);
    }
}
