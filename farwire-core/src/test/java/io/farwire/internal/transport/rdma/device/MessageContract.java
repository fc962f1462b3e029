package io.farwire.internal.transport.rdma.device;

import static io.farwire.internal.transport.rdma.device.CompletionStatus.FLUSHED;
import static io.farwire.internal.transport.rdma.device.CompletionStatus.SUCCESS;
import static io.farwire.internal.transport.rdma.device.QueuePair.INLINE;
import static io.farwire.internal.transport.rdma.device.QueuePair.SIGNALLED;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What every card does with SENDs, receives and completions. */
interface MessageContract {
    Testbed bed();

    @Test
    default void messagesArriveWholeAndInOrderBothWays() {
        var link = bed().connect();
        for (var way : List.of(link, new Testbed.Pair(/* near= */ link.far(), /* far= */ link.near()))) {
            TestEndpoint from = way.near();
            TestEndpoint to = way.far();
            byte[] sent = TestEndpoint.fill(from.memory, from.pair.number());
            int[] sizes = {1, 0, 1025, 4096};
            for (int i = 0; i < sizes.length; i++) {
                to.receive(100 + i, 4096 * i, 4096);
                from.send(i, 4096 * i, sizes[i]);
            }
            for (int i = 0; i < sizes.length; i++) {
                from.expect(i, SUCCESS);
                assertThat(to.expect(100 + i, SUCCESS).bytes()).isEqualTo(sizes[i]);
                assertThat(TestEndpoint.bytesOf(to.memory.asSlice(4096L * i, sizes[i])))
                        .isEqualTo(Arrays.copyOfRange(sent, 4096 * i, 4096 * i + sizes[i]));
            }
        }
    }

    @Test
    default void aListCompletesOnlyWhereItIsSignalledAndThatFreesItsSlots() {
        var link = bed().connect();
        TestEndpoint near = link.near();
        for (int round = 0; round < 3; round++) {
            for (int i = 0; i < TestEndpoint.DEPTH; i++) {
                link.far().pair.receive(i, link.far().memory.address() + i, 1, link.far().key);
                near.pair.send(i, 0);
                near.gather(i, 1);
            }
            near.pair.signalLast();
            assertThat(near.pair.staged()).isEqualTo(TestEndpoint.DEPTH);
            link.far().pair.postReceives();
            near.pair.post();

            assertThat(near.pair.staged()).isZero();
            near.expect(TestEndpoint.DEPTH - 1, SUCCESS);
            for (int i = 0; i < TestEndpoint.DEPTH; i++) {
                link.far().expect(i, SUCCESS);
            }
        }
    }

    @Test
    default void aGatherListArrivesAsOneMessage() {
        var link = bed().connect();
        TestEndpoint near = link.near();
        byte[] sent = TestEndpoint.fill(near.memory, 1);
        var expected = ByteBuffer.allocate(100 * near.pair.shape().gather());
        link.far().receive(1, 0, 4096);
        near.pair.send(2, SIGNALLED);
        for (int offset = 3000; expected.hasRemaining(); offset -= 1000) {
            near.gather(offset, 100);
            expected.put(sent, offset, 100);
        }
        near.pair.post();

        int bytes = link.far().expect(1, SUCCESS).bytes();
        assertThat(TestEndpoint.bytesOf(link.far().memory.asSlice(0, bytes))).isEqualTo(expected.array());
    }

    @Test
    default void inlineDataNeedsNoKeyAndIsFreeAfterThePost() {
        var link = bed().connect();
        QueuePair pair = link.near().pair;
        MemorySegment source = bed().allocate(pair.shape().inlineBytes());
        link.far().receive(1, 0, 4096);
        byte[] sent = TestEndpoint.fill(source, 1);
        pair.send(2, INLINE);
        int part = (int) source.byteSize() / Math.min(2, pair.shape().gather());
        for (int offset = 0; offset < source.byteSize(); offset += part) {
            pair.gather(source.address() + offset, part, 0);
        }
        pair.signalLast();
        pair.post();
        source.fill((byte) 0);

        link.near().expect(2, SUCCESS);
        int bytes = link.far().expect(1, SUCCESS).bytes();
        assertThat(TestEndpoint.bytesOf(link.far().memory.asSlice(0, bytes))).isEqualTo(sent);
    }

    @Test
    default void aNotificationComesOnceAndOnlyAfterArming() {
        var link = bed().connect();
        CompletionQueue queue = link.far().queue;
        for (int round = 0; round < 3; round++) {
            boolean armed = round == 1;
            if (armed) {
                queue.arm();
            }
            link.far().receive(round, 0, 8);
            link.near().send(round, 0, 8);
            link.far().expect(round, SUCCESS);
            if (armed) {
                bed().await("the notification", () -> bed().isReadable(queue.descriptor()));
                queue.acknowledge();
            }
            bed().settle();

            assertThat(bed().isReadable(queue.descriptor())).isFalse();
        }
    }

    @Test
    default void armingLosesNoEarlierCompletion() {
        var link = bed().connect();
        TestEndpoint.Exposed mark = link.far().expose(AccessFlags.REMOTE_READ);
        link.far().receive(1, 0, 8);
        link.near().send(2, 0, 8);
        link.near().pair.read(3, SIGNALLED, mark.address(), mark.key());
        link.near().post(8, 8);
        link.near().expect(2, SUCCESS);
        link.near().expect(3, SUCCESS);
        bed().settle();
        link.far().queue.arm();
        bed().settle();

        assertThat(link.far().hasCompletion()).isTrue();
    }

    @Test
    default void failingFlushesEveryReceiveInOrder() {
        TestEndpoint near = bed().connect().near();
        for (int i = 0; i < TestEndpoint.DEPTH; i++) {
            near.receive(i, 0, 8);
        }
        near.pair.fail();
        near.pair.fail();

        for (int i = 0; i < TestEndpoint.DEPTH; i++) {
            near.expect(i, FLUSHED);
        }
    }

    @Test
    default void aSendThatFindsNoReceiveBreaksTheConnection() {
        TestEndpoint near = bed().connect().near();
        bed().provoke();
        near.receive(1, 0, 8);
        near.pair.send(2, 0);
        near.post(0, 8);

        List<TestEndpoint.Done> done = new ArrayList<>();
        while (done.size() < (near.info.completionMeansPlaced() ? 2 : 1)) {
            done.add(near.next());
        }
        assertThat(done).allMatch(each -> each.status() != SUCCESS);
        if (near.info.completionMeansPlaced()) {
            assertThat(done)
                    .extracting(TestEndpoint.Done::status)
                    .containsExactlyInAnyOrder(CompletionStatus.RECEIVER_NOT_READY, FLUSHED);
        }
    }

    @Test
    default void aMessageLargerThanItsReceiveFailsAndOverrunsNothing() {
        var link = bed().connect();
        bed().provoke();
        TestEndpoint.fill(link.near().memory, 1);
        link.far().receive(1, 0, 8);
        link.near().send(2, 0, 9);

        assertThat(link.far().next().status()).isNotEqualTo(SUCCESS);
        assertThat(TestEndpoint.bytesOf(link.far().memory.asSlice(8))).containsOnly(0);
    }

    @Test
    default void aSendFromOutsideItsRegistrationFailsEvenUnsignalled() {
        var link = bed().connect();
        bed().provoke();
        link.far().receive(1, 0, 4096);
        link.near().pair.send(2, 0);
        link.near().post(TestEndpoint.MEMORY_BYTES - 1000, 1001);

        TestEndpoint.Done done = link.near().next();
        assertThat(done.id()).isEqualTo(2);
        assertThat(done.status()).isNotEqualTo(SUCCESS);
    }
}
