package io.farwire.contract;

import static io.farwire.contract.Outcomes.assertFails;
import static io.farwire.contract.Outcomes.await;
import static io.farwire.contract.Outcomes.next;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.MIB;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static io.farwire.contract.Payloads.text;
import static io.farwire.testkit.Await.DEADLINE;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Buffer;
import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.Region;
import io.farwire.testkit.Await;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.io.TempDir;

/** Large messages: who copies them, where they land, when they are fetched, and those that come from a file. */
abstract class LargeMessagesContract extends Contract {
    @OnEachTransport
    void oneBufferGoesToThreePeersAndOnRdmaNoCpuCopiesIt() throws Exception {
        List<Pair> pairs = List.of(pair(), pair(), pair());

        try (Buffer buffer = filled(clientNode, 1, LARGE)) {
            for (Pair pair : pairs) {
                pair.client().send(buffer.slice(0, LARGE));
            }
        }

        for (Pair pair : pairs) {
            expect(pair.server(), 1, LARGE);
            assertCopiedOnlyWithoutACard(pair);
        }
    }

    @OnEachTransport
    void aRangeOfARegionIsSentFromWhereItLies() throws Exception {
        Pair pair = pair();
        Region region = clientNode.allocateRegion(LARGE + 5);
        region.segment().asSlice(5).copyFrom(payload(1, LARGE));

        pair.client().send(region.slice(5, LARGE));
        CompletableFuture<Void> released = region.release();

        expect(pair.server(), 1, LARGE);
        assertCopiedOnlyWithoutACard(pair);
        await(released);
    }

    @OnEachTransport
    void theReceiverCanSupplyTheDestination() throws Exception {
        Region region = closing(serverNode.allocateRegion(MIB));
        Buffer destination = closing(region.slice(100, MIB - 100));
        BlockingQueue<Long> asked = new LinkedBlockingQueue<>();
        BlockingQueue<Long> addresses = new LinkedBlockingQueue<>();
        Pair pair = pair(new Peer() {
            @Override
            public Buffer onLargeMessage(Connection connection, long length) {
                asked.add(length);
                return destination;
            }

            @Override
            public void onMessage(Connection connection, Message message) {
                addresses.add(message.segment().address());
            }
        });
        int threshold = 256 * KIB;

        pair.client().send(payload(0, threshold));
        pair.client().send(payload(1, threshold + 1));

        assertThat(next(addresses)).isNotEqualTo(destination.segment().address());
        assertThat(next(addresses)).isEqualTo(destination.segment().address());
        assertThat(asked).containsExactly(threshold + 1L);
        assertPayload(region.segment().asSlice(100, threshold + 1), 1, threshold + 1);
    }

    @OnEachTransport
    void theReceiversOwnThresholdDecidesWhatIsLarge() throws Exception {
        serverNode = node("large-message=1 KiB");
        Buffer destination = closing(serverNode.buffer(MEDIUM));
        Peer server = new Peer() {
            @Override
            public Buffer onLargeMessage(Connection connection, long length) {
                callbacks.add("large " + length);
                return destination;
            }
        };
        Pair pair = pair(server);

        for (int size : List.of(KIB, KIB + 1, MEDIUM)) {
            pair.client().send(payload(size, size));
            server.expect(size, size);
        }

        assertThat(server.callbacks)
                .containsExactly("open", "message", "large " + (KIB + 1), "message", "large " + MEDIUM, "message");
        assertPayload(destination.segment(), MEDIUM, MEDIUM);
    }

    @OnEachTransport
    void aDestinationThatIsTooSmallIsReportedAndTheMessageStillArrives() throws Exception {
        Buffer tooSmall = closing(serverNode.buffer(LARGE - 1));
        Peer server = new Peer() {
            @Override
            public Buffer onLargeMessage(Connection connection, long length) {
                return tooSmall;
            }
        };

        pair(server).client().send(payload(1, LARGE));

        server.expect(1, LARGE);
        assertThat(warnings.take()).singleElement().asString().contains("onLargeMessage");
    }

    @OnEachTransport
    void aDeferredMessageTakesNoMemoryAndKeepsItsPlace() throws Exception {
        int size = scaled(4 * MIB, MIB);
        configure("receive-window=64 KiB", "send-queue=8 MiB", "rdma.slot-arena=256 KiB");
        Peer server = new Peer() {
            @Override
            public @Nullable Buffer onLargeMessage(Connection connection, long length) {
                if (count("asked") == 0) {
                    connection.pause();
                }
                callbacks.add("asked");
                return null;
            }
        };
        Pair pair = pair(server);
        long before = serverNode.stats().get(Metric.ALLOCATED_BYTES);

        pair.client().send(payload(1, size));
        pair.client().send(payload(2, 10));

        Await.until("the question", () -> server.count("asked") == 1);
        settle(pair.client());
        assertThat(serverNode.stats().get(Metric.ALLOCATED_BYTES) - before).isLessThan(size);
        assertThat(server.messages).isEmpty();
        pair.server().resume();
        server.expect(1, size);
        server.expect(2, 10);
        assertThat(server.count("asked")).isEqualTo(2);
    }

    @OnEachTransport
    void withARendezvousTheNextMessageIsFetchedWhileOneIsDeliveredIfBothFitInMaxMessage() throws Exception {
        assertThat(callbacksForThreeOf(3 * MIB, 6 * MIB))
                .isEqualTo(
                        testTransport.hasWindows()
                                ? List.of("open", "asked", "asked", "message")
                                : List.of("open", "asked", "message", "asked"));
    }

    @OnEachTransport
    void messagesThatTogetherExceedMaxMessageAreFetchedInTurn() throws Exception {
        assertThat(callbacksForThreeOf(3 * MIB, 6 * MIB - 1)).containsExactly("open", "asked", "message", "asked");
    }

    /** The first four callbacks of a receiver that finds all three waiting. */
    private List<String> callbacksForThreeOf(int size, int maxMessage) throws Exception {
        configure("max-message=" + maxMessage, "send-queue=16 MiB");
        Peer server = new Peer() {
            @Override
            public @Nullable Buffer onLargeMessage(Connection connection, long length) {
                callbacks.add("asked");
                return null;
            }
        };
        Pair pair = pair(server);
        pair.server().pause();
        settle(pair.client());
        try (Buffer buffer = filled(clientNode, 1, size)) {
            for (int i = 0; i < 3; i++) {
                pair.client().send(buffer.slice(0, size));
            }
        }
        int offers = testTransport.hasWindows() ? 3 : 0;
        Await.until("the offers", () -> metric(pair.client(), Metric.RENDEZVOUS_MESSAGES) == offers);
        settle(pair.client());

        pair.server().resume();

        for (int i = 0; i < 3; i++) {
            server.expect(1, size);
        }
        return server.callbacks.stream().limit(4).toList();
    }

    @OnEachTransport
    void otherTrafficGetsThroughWhileALargeMessageIsUnderWay() throws Exception {
        int size = scaled(64 * MIB, 6 * MIB);
        configure("rdma.max-transfer=64 KiB");
        CompletableFuture<Boolean> overtook = new CompletableFuture<>();
        Pair pair = pair(new Peer() {
            @Override
            public @Nullable Buffer onLargeMessage(Connection connection, long length) {
                var _ = connection.lookup(1).whenComplete((_, _) -> overtook.complete(true));
                return null;
            }

            @Override
            public void onMessage(Connection connection, Message message) {
                overtook.complete(false);
            }
        });

        pair.client().send(clientNode.buffer(size));

        assertThat(await(overtook)).isTrue();
        await(pair.client().drain());
    }

    @OnEachTransport
    void rangesOfAFileGoInTheirTurnAndOneThatCannotBeReadSendsNothing(@TempDir Path folder) throws Exception {
        FileChannel file = fileOf(folder);
        Pair pair = pair();

        CompletableFuture<Void> whole = pair.client().sendFile(file, 0, LARGE);
        CompletableFuture<Void> pastTheEnd = pair.client().sendFile(file, 1, LARGE);
        CompletableFuture<Void> empty = pair.client().sendFile(file, 0, 0);
        CompletableFuture<Void> part = pair.client().sendFile(file, 61, 1000);
        pair.client().send(payload(5, 10));

        expect(pair.server(), 0, LARGE);
        expect(pair.server(), 0, 0);
        expect(pair.server(), 1, 1000);
        expect(pair.server(), 5, 10);
        List.of(whole, empty, part).forEach(Outcomes::await);
        assertThat(assertFails(pastTheEnd, Code.LOCAL_ERROR).isSafeToRetry()).isTrue();
    }

    @OnEachTransport
    void aRangeOfAFileCanBeAReply(@TempDir Path folder) throws Exception {
        FileChannel file = fileOf(folder);
        BlockingQueue<CompletableFuture<Void>> reads = new LinkedBlockingQueue<>();
        Connection client = pair(Peer.answering((connection, request) ->
                        reads.add(connection.replyFile(request.requestId(), file, 0, Long.parseLong(text(request))))))
                .client();

        for (int size : EACH_PATH) {
            assertPayload(closing(client.request(text("" + size), DEADLINE)).segment(), 0, size);
            await(reads.take());
        }
        assertThat(assertFails(() -> client.request(text("" + (LARGE + 1)), DEADLINE), Code.REMOTE_ERROR))
                .hasMessageContaining("ends before");
        assertFails(reads.take(), Code.LOCAL_ERROR);
    }

    @OnEachTransport
    void aFileMayBeClosedOnceItHasBeenReadForAReply(@TempDir Path folder) throws Exception {
        Pair pair = pair();
        CompletableFuture<Message> reply = pair.client().requestAsync(text("all"), DEADLINE);

        try (FileChannel file = fileOf(folder);
                Message request = pair.server().receive(DEADLINE)) {
            await(pair.server().replyFile(request.requestId(), file, 0, LARGE));
        }

        assertPayload(closing(await(reply)).segment(), 0, LARGE);
    }

    private FileChannel fileOf(Path folder) throws IOException {
        return closing(FileChannel.open(
                Files.write(folder.resolve("data"), payload(0, LARGE).toArray(JAVA_BYTE))));
    }

    /** Without a rendezvous, the receiver copies a first large message out of its small arena. */
    private void assertCopiedOnlyWithoutACard(Pair pair) {
        settle(pair.client());
        long fetched = metric(pair.client(), Metric.RENDEZVOUS_MESSAGES);
        assertThat(metric(pair.client(), Metric.BYTES_COPIED)).isEqualTo(testTransport.isRdma() ? 0 : LARGE);
        assertThat(metric(pair.server(), Metric.BYTES_COPIED)).isEqualTo(fetched == 1 ? 0 : LARGE);
    }

    /** Each is a whole slab, which Soft-RoCE can offer too. */
    @OnEachTransport
    void onRdmaNoCpuCopiesAStreamOfLargeBuffers() throws Exception {
        Pair pair = pair();
        long copiedBefore;
        int number = 0;
        // A large arena is granted once a few have followed each other quickly.
        do {
            assertThat(number).as("the messages that were copied").isLessThan(40);
            copiedBefore = metric(pair.server(), Metric.BYTES_COPIED);
            pair.client().send(filled(clientNode, number, MIB));
            expect(pair.server(), number++, MIB);
        } while (testTransport.isRdma() && metric(pair.server(), Metric.BYTES_COPIED) != copiedBefore);
        assertThat(metric(pair.client(), Metric.BYTES_COPIED)).isEqualTo(testTransport.isRdma() ? 0 : MIB);
    }
}
