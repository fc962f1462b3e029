package io.farwire.contract;

import static io.farwire.contract.Outcomes.next;
import static io.farwire.contract.Payloads.KIB;
import static io.farwire.contract.Payloads.MIB;
import static io.farwire.contract.Payloads.assertPayload;
import static io.farwire.contract.Payloads.payload;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Message;
import io.farwire.Metric;
import io.farwire.testkit.Await;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** Medium messages. Every transport keeps these promises; on RDMA the counters show that slots did. */
abstract class SlotsContract extends Contract {
    private final BlockingQueue<Message> kept = new LinkedBlockingQueue<>();
    private long slotsAtFirst;

    @OnEachTransport
    void aMediumMessageIsAlignedAndOnRdmaIsNotCopiedEvenIfRetained() throws Exception {
        Pair pair = pairWithArena();
        long copiedBefore = metric(pair.server(), Metric.BYTES_COPIED) + metric(pair.client(), Metric.BYTES_COPIED);
        List<Integer> sizes = List.of(4 * KIB, 4 * KIB + 1, 50_000, 256 * KIB);

        for (int size : sizes) {
            pair.client().send(filled(clientNode, 1, size));
            Message message = closing(next(kept));
            assertPayload(message.segment(), 1, size);
            assertThat(message.segment().address() % (4 * KIB)).isZero();
        }

        if (testTransport.isRdma()) {
            assertThat(slotMessages(pair)).isEqualTo(sizes.size());
            assertThat(metric(pair.server(), Metric.BYTES_COPIED) + metric(pair.client(), Metric.BYTES_COPIED))
                    .isEqualTo(copiedBefore);
        }
    }

    @OnEachTransport
    void oneMessageHeldForEverLeavesTheOtherSlotsInUse() throws Exception {
        serverNode = node("rdma.slot-arena=64 KiB", "rdma.slots=4");
        Pair pair = pairWithArena();
        pair.client().send(payload(1000, MEDIUM));
        Message held = closing(next(kept));

        for (int number = 0; number < 20; number++) {
            passOne(pair, number, MEDIUM);
        }

        assertPayload(held.segment(), 1000, MEDIUM);
        assertThat(slotMessages(pair)).isEqualTo(testTransport.isRdma() ? 21 : 0);
    }

    @OnEachTransport
    void anApplicationThatHoldsMoreThanTheArenaStallsNothing() throws Exception {
        serverNode = node("rdma.slot-arena=64 KiB", "rdma.slots=4");
        Pair pair = pairWithArena();

        for (int number = 0; number < 20; number++) {
            pair.client().send(payload(number, MEDIUM));
        }

        Await.until("all of them", () -> kept.size() == 20);
        for (int number = 0; number < 20; number++) {
            assertPayload(closing(next(kept)).segment(), number, MEDIUM);
        }
        assertThat(slotMessages(pair)).isEqualTo(testTransport.isRdma() ? 20 : 0);
    }

    @OnEachTransport
    void aMessageThatFindsNoHoleTakesAnotherPathUntilTheHolesJoin() throws Exception {
        int page = 4 * KIB;
        serverNode = node("rdma.slot-arena=64 KiB");
        Pair pair = pairWithArena(Peer.that((_, message) -> {
            if (message.length() != 3L * page) {
                kept.add(message.retain());
            }
        }));
        // The arena fills with runs of three pages and single pages in turn, and only the single ones stay.
        pair.server().pause();
        for (int run = 0; run < 4; run++) {
            pair.client().send(payload(0, 3L * page));
            pair.client().send(payload(1, page));
        }
        Await.until("a full arena", () -> !testTransport.isRdma() || slotMessages(pair) == 8);
        pair.server().resume();
        List<Message> pins = new ArrayList<>();
        for (int run = 0; run < 4; run++) {
            pins.add(next(kept));
        }
        long before = slotMessages(pair);

        passOne(pair, 7, 4 * page);
        assertThat(slotMessages(pair)).isEqualTo(before);

        pins.forEach(Message::close);
        settle(pair.client());
        passOne(pair, 8, 4 * page);
        assertThat(slotMessages(pair)).isEqualTo(testTransport.isRdma() ? before + 1 : 0);
    }

    @OnEachTransport
    void withNoArenaMediumMessagesStillArrive() throws Exception {
        serverNode = node("rdma.slot-arena=0");
        Pair pair = pair(Peer.keeping(kept));

        passOne(pair, 1, MEDIUM);
        passOne(pair, 2, 100 * KIB);

        assertThat(slotMessages(pair)).isZero();
    }

    @OnEachTransport
    void aConnectionThatSendsOnlySmallMessagesGetsNoArena() throws Exception {
        serverNode = node("rdma.slot-arena=4 MiB");
        Pair pair = pair(Peer.keeping(kept));

        passOne(pair, 0, 100);

        assertThat(serverNode.stats().get(Metric.ALLOCATED_BYTES)).isLessThan(4 * MIB);
    }

    private Pair pairWithArena() throws Exception {
        return pairWithArena(Peer.keeping(kept));
    }

    /** The first medium messages go without the arena, while the peer prepares it. */
    private Pair pairWithArena(Peer server) throws Exception {
        Pair pair = pair(server);
        Await.until("a message in a slot", () -> {
            passOne(pair, 0, MEDIUM);
            return !testTransport.isRdma() || slotMessages(pair) > 0;
        });
        settle(pair.client());
        slotsAtFirst = slotMessages(pair);
        return pair;
    }

    private void passOne(Pair pair, int number, int size) throws Exception {
        pair.client().send(payload(number, size));
        try (Message message = next(kept)) {
            assertPayload(message.segment(), number, size);
        }
    }

    private long slotMessages(Pair pair) {
        return onLoop(pair.client(), () -> metric(pair.client(), Metric.SLOT_MESSAGES)) - slotsAtFirst;
    }
}
