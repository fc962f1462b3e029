package io.farwire.contract;

import static io.farwire.SendResult.ACCEPTED;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.inBackground;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.contract.TestTransport.RDMA;
import static io.farwire.contract.TestTransport.RDMACM;
import static io.farwire.contract.TestTransport.SHM;
import static io.farwire.contract.TestTransport.TCP_WITHOUT_NATIVE_CALLS;
import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.ReplyHandler;
import io.farwire.testkit.Await;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;

/** A thread that finds the loop asleep does its own sending and receiving, and nobody else's. */
abstract class DirectCallsContract extends Contract {
    private static final int SIZE = 64;

    /** A caller polls for so long that a busy machine can answer. */
    private static final String PATIENT = "spin-time=20 ms";

    /** One that is handed to the loop is copied twice. */
    @OnEachTransport(except = TCP_WITHOUT_NATIVE_CALLS)
    void aSendOnAnIdleConnectionIsCopiedStraightToTheLink() throws Exception {
        Pair pair = pair();
        Await.until("a send with one copy", () -> {
            long before = onLoop(pair.client(), () -> metric(pair.client(), Metric.BYTES_COPIED));
            awaitSleep(pair.client());
            pair.client().send(payload(1, SIZE));
            expect(pair.server(), 1, SIZE);
            return onLoop(pair.client(), () -> metric(pair.client(), Metric.BYTES_COPIED)) - before == SIZE;
        });
    }

    @OnEachTransport(except = {TCP_WITHOUT_NATIVE_CALLS, RDMA, RDMACM})
    void aCallerTakesItsReplyWhileTheLoopSleeps() throws Exception {
        configure(PATIENT);
        assertTakesItsOwnReply();
    }

    @OnEachTransport(except = {SHM, TCP_WITHOUT_NATIVE_CALLS, RDMA, RDMACM})
    void aCallerTakesItsEncryptedReplyWhileTheLoopSleeps(@TempDir Path folder) throws Exception {
        configure(PATIENT, keyIn(folder));
        assertThat(assertTakesItsOwnReply().security().isEncrypted()).isTrue();
    }

    private static String keyIn(Path folder) throws IOException {
        return "key-file=" + Files.writeString(folder.resolve("key"), "0123456789abcdef".repeat(4));
    }

    private Connection assertTakesItsOwnReply() throws Exception {
        Peer server = Peer.echo();
        Connection client = pair(server).client();
        long loop = onLoop(client, Thread::currentThread).threadId();
        Await.until("a request for which the loop's thread does not run", () -> {
            awaitSleep(client);
            long before = ManagementFactory.getThreadMXBean().getThreadCpuTime(loop);
            try (Message reply = client.request(payload(1, SIZE), DEADLINE)) {
                assertPayload(reply.segment(), 1, SIZE);
            }
            return before > 0 && ManagementFactory.getThreadMXBean().getThreadCpuTime(loop) == before;
        });
        return client;
    }

    @OnEachTransport(except = {RDMA, RDMACM})
    void aMessageThatACallerHasSeenIsDeliveredBeforeTheEnd() throws Exception {
        assertDeliversLastMessage();
    }

    @OnEachTransport(except = {SHM, TCP_WITHOUT_NATIVE_CALLS, RDMA, RDMACM})
    void whatACallerHasDecryptedIsLeftToTheLoop(@TempDir Path folder) throws Exception {
        configure(keyIn(folder));
        assertDeliversLastMessage();
        noCallbackRunsOnAThreadThatWaitsForItsReply();
        callsKeepTheirOrderAsTheWorkChangesHands();
    }

    private void assertDeliversLastMessage() throws Exception {
        for (int round = 0; round < 30; round++) {
            Peer server = Peer.answering((connection, request) -> {
                if (request.length() == SIZE) {
                    assertThat(connection.trySend(request)).isEqualTo(ACCEPTED);
                    connection.abort();
                } else {
                    connection.reply(request.requestId(), request.segment());
                }
            });
            Connection client = pair(server).client();
            client.request(payload(round, 1), DEADLINE).close();
            MemorySegment last = payload(round, SIZE);
            awaitSleep(client);

            assertThatExceptionOfType(FarwireException.class)
                    .isThrownBy(() -> client.request(last, DEADLINE))
                    .extracting(FarwireException::code)
                    .isEqualTo(FarwireException.Code.PEER_ABORTED);
            expect(client, round, SIZE);
        }
    }

    private static void awaitSleep(Connection connection) {
        Thread loop = onLoop(connection, Thread::currentThread);
        Await.until(
                "the loop to sleep",
                () -> Stream.of(loop.getStackTrace())
                        .anyMatch(frame -> frame.getMethodName().equals("sleep")));
    }

    @OnEachTransport
    void noCallbackRunsOnAThreadThatWaitsForItsReply() throws Exception {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        AtomicInteger callbacks = new AtomicInteger();
        Runnable note = () -> {
            threads.add(Thread.currentThread());
            callbacks.incrementAndGet();
        };
        ReplyHandler replies = new ReplyHandler() {
            @Override
            public void onReply(long context, Message reply) {
                note.run();
            }

            @Override
            public void onFailure(long context, FarwireException failure) {}
        };
        Peer server = Peer.answering((connection, request) -> {
            if (request.length() == 1) {
                assertThat(connection.trySend(request)).isEqualTo(ACCEPTED);
            }
            connection.reply(request.requestId(), request.segment());
        });
        Connection client = pair(Peer.that((_, _) -> note.run()), server).client();
        int rounds = scaled(200, 5);

        for (int round = 0; round < rounds; round++) {
            // A message comes ahead of the reply, and then the reply to another request does.
            awaitSleep(client);
            client.request(payload(round, 1), DEADLINE).close();
            awaitSleep(client);
            assertThat(client.tryRequest(payload(round, 2), DEADLINE, replies, 0))
                    .isEqualTo(ACCEPTED);
            client.request(payload(round, 2), DEADLINE).close();
        }

        assertThat(callbacks).hasValue(2 * rounds);
        assertThat(threads).containsExactly(onLoop(client, Thread::currentThread));
    }

    @OnEachTransport
    void aRequestThatItsCallerSentStillTimesOut() throws Exception {
        Connection client = pair(new Peer()).client();
        awaitSleep(client);
        CompletableFuture<Message> reply = client.requestAsync(payload(0, SIZE), BRIEFLY);

        Outcomes.assertFails(reply, FarwireException.Code.TIMED_OUT);
    }

    @OnEachTransport
    void aPayloadThatCannotBeReadLeavesTheLoopRunning() throws Exception {
        Pair pair = pair();
        MemorySegment closed;
        try (Arena arena = Arena.ofConfined()) {
            closed = arena.allocate(SIZE);
        }
        awaitSleep(pair.client());
        assertThatIllegalStateException().isThrownBy(() -> pair.client().send(closed));
        awaitSleep(pair.client());
        assertThatIllegalStateException().isThrownBy(() -> pair.client().request(closed, DEADLINE));

        assertLives(pair);
    }

    /** Each change of size, and each pause, moves the work between the caller and the loop. */
    @OnEachTransport
    void callsKeepTheirOrderAsTheWorkChangesHands() throws Exception {
        Pair pair = pair();
        int[] sizes = Payloads.mixedSizes(19, scaled(3000, 40));
        CompletableFuture<Void> server = inBackground(() -> {
            for (int number = 0; number < sizes.length; number++) {
                try (Message message = Objects.requireNonNull(pair.server().receive(DEADLINE))) {
                    assertPayload(message.segment(), number, sizes[number]);
                    if (message.isRequest()) {
                        pair.server().reply(message.requestId(), message.segment());
                    }
                }
            }
        });

        Random random = new Random(19);
        for (int number = 0; number < sizes.length; number++) {
            MemorySegment payload = payload(number, sizes[number]);
            switch (random.nextInt(4)) {
                case 0 -> pair.client().send(payload);
                case 1 -> await(pair.client().sendAsync(payload));
                default -> {
                    try (Message reply = pair.client().request(payload, DEADLINE)) {
                        assertPayload(reply.segment(), number, sizes[number]);
                    }
                }
            }
            if (random.nextInt(50) == 0) {
                awaitSleep(pair.client());
            }
        }
        await(server);
    }
}
