package io.farwire.contract;

import static io.farwire.SendResult.ACCEPTED;
import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.testkit.Await.DEADLINE;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Handler;
import io.farwire.Listener;
import io.farwire.Loop;
import io.farwire.Message;
import io.farwire.RemoteRegion;
import io.farwire.WaitPolicy;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** The blocking, callback and caller-driven styles, the wait policies, and work from other threads. */
abstract class ThreadsContract extends Contract {
    @OnEachTransport
    void aBlockingReceiveTimesOutAndCanBeInterrupted() throws Exception {
        Pair pair = pair();

        assertFails(() -> pair.server().receive(BRIEFLY), Code.TIMED_OUT);
        Thread.currentThread().interrupt();
        assertThatThrownBy(pair.server()::receive).isInstanceOf(InterruptedException.class);

        assertLives(pair);
    }

    @OnEachTransport
    void moreVirtualThreadsCanWaitThanThereAreCarriers() throws Exception {
        Pair pair = pair();
        int waiters = 2 * Runtime.getRuntime().availableProcessors() + 8;
        List<CompletableFuture<Void>> receives = IntStream.range(0, waiters)
                .mapToObj(_ -> inBackground(() -> expect(pair.server(), 1, 10)))
                .toList();

        await(inBackground(() -> {
            for (int i = 0; i < waiters; i++) {
                pair.client().send(payload(1, 10));
            }
        }));

        receives.forEach(Outcomes::await);
    }

    @OnEachTransport
    void callbacksRunOnTheExecutorsThreadFromOpenToClosed() throws Exception {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        Peer server = new Peer() {
            @Override
            public void onMessage(Connection connection, Message message) {
                threads.add(Thread.currentThread());
                super.onMessage(connection, message);
            }
        };
        Pair pair = pair(server);

        pair.client().send(payload(0, 10));
        pair.client().send(payload(1, LARGE));
        pair.client().close();

        await(pair.server().closed());
        assertThat(server.callbacks).containsExactly("open", "message", "message", "closed");
        assertThat(threads).containsExactly(onLoop(pair.server(), Thread::currentThread));
    }

    @OnEachTransport
    void callsThatBlockRefuseToRunOnALoop() throws Exception {
        Connection client = pair().client();
        Listener listener = listen(_ -> Handler.blocking());
        List<ThrowingCallable> calls = List.of(
                client::receive,
                listener::accept,
                () -> client.send(new byte[1]),
                () -> client.request(payload(0, 1), DEADLINE),
                () -> clientNode.connect(listener.address().toString()),
                () -> clientNode.shutdown(DEADLINE),
                () -> client.requestAsync(payload(0, 1), DEADLINE).get(),
                () -> client.lookup(1).thenApply(RemoteRegion::length).join(),
                () -> client.closed().get(1, TimeUnit.MINUTES),
                () -> client.drain().join());

        for (ThrowingCallable call : calls) {
            onLoop(client, () -> assertThatIllegalStateException().isThrownBy(call))
                    .withMessageContaining("blocks");
        }
    }

    @OnEachTransport
    void aConnectionWithAHandlerHasNothingToReceive() throws Exception {
        assertThatIllegalStateException()
                .isThrownBy(pair(new Peer()).server()::receive)
                .withMessageContaining("Handler.blocking()");
    }

    @OnEachTransport
    void aCallerDrivenLoopRunsEverythingInsideItsPolls() throws Exception {
        Loop loop = closing(serverNode.newLoop());
        Peer server = Peer.echo();
        Peer client = new Peer();
        String address =
                loop.listen(testTransport.anyPort(), _ -> server).address().toString();
        Connection connection = checked(loop.connect(address, client));

        for (int size : EACH_PATH) {
            assertThat(connection.trySend(payload(size, size))).isEqualTo(ACCEPTED);
            loop.flush();
            assertThat(client.messages).isEmpty();
            pollUntil(loop, () -> !client.messages.isEmpty());
            client.expect(size, size);
        }
        assertThatThrownBy(() -> await(inBackground(loop::poll))).hasCauseInstanceOf(IllegalStateException.class);

        loop.close();
        assertThat(client.callbacks).endsWith("closed");
        assertThat(server.callbacks).endsWith("closed");
        Outcomes.assertEnds(connection, Code.CLOSED);
        assertThatThrownBy(() -> loop.execute(() -> {})).isInstanceOf(RejectedExecutionException.class);
    }

    @OnEachTransport
    void aFlushSendsWithoutAPoll() throws Exception {
        Loop loop = closing(clientNode.newLoop());
        Peer server = new Peer();
        Connection client = checked(loop.connect(listen(_ -> server).address().toString(), new Peer()));
        pollUntil(loop, () -> server.count("open") == 1);

        assertThat(client.trySend(payload(1, 64))).isEqualTo(ACCEPTED);
        loop.flush();

        server.expect(1, 64);
    }

    @OnEachTransport
    void aWakeupOrATaskFromAnotherThreadEndsALongPoll() {
        Loop loop = closing(clientNode.newLoop());
        AtomicReference<Thread> ranOn = new AtomicReference<>();
        loop.poll();

        CompletableFuture<Void> waking = inBackground(loop::wakeup);
        loop.poll(Duration.ofDays(1));
        await(waking);
        CompletableFuture<Void> handing = inBackground(() -> loop.execute(() -> ranOn.set(Thread.currentThread())));
        while (ranOn.get() == null) {
            loop.poll(Duration.ofDays(1));
        }

        await(handing);
        assertThat(ranOn).hasValue(Thread.currentThread());
    }

    @OnEachTransport
    void everyWaitPolicyCarriesMessagesAndStopsOnClose() throws Exception {
        for (WaitPolicy policy : WaitPolicy.values()) {
            // With no timer due for hours, only the close can wake a sleeping loop.
            serverNode = node("wait=" + policy, "idle-timeout=24 h");
            Pair pair = pair(Peer.echo());
            Thread thread = onLoop(pair.server(), Thread::currentThread);
            for (int number = 0; number < 3; number++) {
                Thread.sleep(2);
                pair.client().send(payload(number, 64));
                expect(pair.client(), number, 64);
            }

            await(inBackground(serverNode::close));

            assertThat(thread.join(DEADLINE)).as("%s has stopped", policy).isTrue();
            Outcomes.assertEnds(pair.client(), Code.CLOSED);
        }
    }

    @OnEachTransport
    void connectionsSpreadOverTheLoopsAndOneStuckLoopHoldsNoOtherUp() throws Exception {
        serverNode = node("loops=3");
        Listener listener = listen(_ -> Handler.blocking());
        List<Pair> pairs = new ArrayList<>();
        for (int i = 0; i < 3; i++) {
            pairs.add(new Pair(connect(listener, Handler.blocking()), checked(listener.accept(DEADLINE))));
        }
        assertThat(pairs.stream().map(pair -> onLoop(pair.server(), Thread::currentThread)))
                .doesNotHaveDuplicates();

        freeze(pairs.get(0).server());

        assertLives(pairs.get(1));
        assertLives(pairs.get(2));
    }

    @OnEachTransport
    void aConnectionGoesToTheLoopWithTheFewest() throws Exception {
        clientNode = node("loops=2");
        Listener listener = listen(_ -> Handler.blocking());
        List<Connection> burst = IntStream.range(0, 4)
                .mapToObj(_ -> clientNode.connectAsync(listener.address().toString(), Handler.blocking()))
                .toList()
                .stream()
                .map(connected -> checked(Outcomes.await(connected)))
                .toList();
        Map<Thread, List<Connection>> byLoop = burst.stream().collect(groupingBy(ThreadsContract::loopOf));
        assertThat(byLoop.values()).hasSize(2).allMatch(ofLoop -> ofLoop.size() == 2);

        Thread emptied = loopOf(burst.getLast());
        endAll(byLoop.get(emptied));

        assertThat(loopOf(connect(listener, Handler.blocking()))).isEqualTo(emptied);
        assertThat(loopOf(connect(listener, Handler.blocking()))).isEqualTo(emptied);
    }

    @OnEachTransport
    void noLoopStartsWhileOneHasNoConnection() throws Exception {
        clientNode = node("loops=4");
        Listener listener = listen(_ -> Handler.blocking());
        Connection first = connect(listener, Handler.blocking());
        Thread loop = loopOf(first);

        endAll(List.of(first));

        assertThat(loopOf(connect(listener, Handler.blocking()))).isEqualTo(loop);
    }

    private static Thread loopOf(Connection connection) {
        return onLoop(connection, Thread::currentThread);
    }

    private void endAll(List<Connection> ending) {
        ending.forEach(Connection::abort);
        ending.forEach(connection -> Outcomes.await(connection.closed()));
    }

    @OnEachTransport
    void eachThreadsMessagesKeepTheirOrder() throws Exception {
        configure(NARROW);
        Pair pair = pair();
        int threads = 4;
        int each = scaled(3000, 100);
        List<CompletableFuture<Void>> senders = IntStream.range(0, threads)
                .mapToObj(thread -> inBackground(() -> {
                    for (int number = 0; number < each; number++) {
                        pair.client().send(MemorySegment.ofArray(new int[] {thread, number}));
                    }
                }))
                .toList();

        int[] expected = new int[threads];
        for (int i = 0; i < threads * each; i++) {
            try (Message message = pair.server().receive(DEADLINE)) {
                assertThat(message.getInt(4)).isEqualTo(expected[message.getInt(0)]++);
            }
        }
        senders.forEach(Outcomes::await);
    }

    private static void pollUntil(Loop loop, Callable<Boolean> condition) throws Exception {
        for (long start = System.nanoTime(); !condition.call(); loop.poll(BRIEFLY)) {
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isLessThan(DEADLINE);
        }
    }
}
