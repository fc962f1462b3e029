package io.farwire.internal.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.Transport;
import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.RecordingEnd.Frame;
import io.farwire.testkit.Await;
import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What {@link Link} promises, for the transports that need no card. */
public abstract class LinkContract {
    private static final Duration MOMENT = Duration.ofMillis(20);
    private static final byte[] SMALL = {1, 2, 3};

    private final CountDownLatch finished = new CountDownLatch(2);
    private LinkFixture fixture;
    private RecordingEnd client;
    private RecordingEnd server;

    protected abstract Transport transport();

    protected abstract LinkFixture fixture(WaitPolicy policy);

    /** Brings a link up, with nothing yet recorded. The rig closes it. */
    protected abstract RecordingEnd.Pair connect(LinkFixture on) throws Exception;

    private void open(WaitPolicy policy) throws Exception {
        fixture = fixture(policy);
        RecordingEnd.Pair pair = connect(fixture);
        client = pair.client();
        server = pair.server();
        assertThat(List.of(client.link.transport(), server.link.transport())).containsOnly(transport());
    }

    @AfterEach
    void closeRig() {
        fixture.close();
    }

    @ParameterizedTest
    @EnumSource
    void framesOfEverySizeArriveIntactAndInOrderBothWaysAtOnce(WaitPolicy policy) throws Exception {
        LinkFixture.inParallel(() -> open(policy));
        LinkFixture.inParallel(
                () -> exchange(client, fixture.client.loop(), 1, 2),
                () -> exchange(server, fixture.server.loop(), 2, 1));
    }

    private void exchange(RecordingEnd end, EventLoop loop, int seed, int peerSeed) {
        int count = 2000;
        Random own = new Random(seed);
        Random peer = new Random(peerSeed);
        List<Boolean> intact = new ArrayList<>();
        end.afterFrame = () ->
                intact.add(end.frames.removeLast().equals(Frame.of(intact.size() << 8 | 1, body(peer, end.link))));
        for (int i = 0; i < count; i++) {
            byte[] body = body(own, end.link);
            offerPatiently(end, loop, i << 8 | 1, body);
            if (body.length % 5 == 0) {
                end.link.flush();
            }
        }
        end.link.flush();
        LinkFixture.await(loop, () -> intact.size() == count);
        // The link may still hold frames that the other end waits for.
        finished.countDown();
        while (finished.getCount() > 0) {
            loop.poll(1_000_000);
        }
        assertThat(intact).containsOnly(true);
        assertThat(end.failures).isEmpty();
    }

    private static void offerPatiently(RecordingEnd end, EventLoop loop, int tag, byte[] body) {
        while (!end.offer(tag, body)) {
            int rooms = end.rooms;
            end.link.flush();
            LinkFixture.await(loop, () -> end.rooms > rooms);
        }
    }

    private static byte[] body(Random random, Link link) {
        int most = link.maxFrameBytes();
        byte[] body = new byte
                [switch (random.nextInt(20)) {
                    case 0 -> most - random.nextInt(9);
                    case 1 -> random.nextInt(most);
                    default -> random.nextInt(200);
                }];
        random.nextBytes(body);
        return body;
    }

    @ParameterizedTest
    @EnumSource(names = {"SLEEP", "ADAPTIVE"})
    void aSleepingEndIsAlwaysWoken(WaitPolicy policy) throws Exception {
        int trips = 3000;
        LinkFixture.inParallel(() -> open(policy));
        server.afterFrame = () -> server.send(1, SMALL);
        LinkFixture.inParallel(
                () -> LinkFixture.await(fixture.server.loop(), () -> server.frames.size() == trips), () -> {
                    for (int i = 1; i <= trips; i++) {
                        int expected = i;
                        client.send(1, SMALL);
                        LinkFixture.await(fixture.client.loop(), () -> client.frames.size() == expected);
                    }
                });
        assertThat(client.frames).hasSize(trips).containsOnly(Frame.of(1, SMALL));
    }

    @Test
    void aWriterThatFoundNoSpaceIsToldOnceTheReaderCatchesUp() throws Exception {
        open(WaitPolicy.SLEEP);
        int accepted = 0;
        while (client.offer(1, new byte[30_000])) {
            assertThat(++accepted).as("frames accepted with nobody reading").isLessThan(5000);
        }
        client.link.flush();
        assertThat(client.rooms).isZero();

        int sent = accepted;
        fixture.runUntil(() -> client.rooms > 0 && server.frames.size() == sent);
        assertThat(client.link.claim(30_000)).isNotEqualTo(Link.NO_SPACE);
    }

    @Test
    void aClaimThatIsNotCommittedIsForgotten() throws Exception {
        open(WaitPolicy.ADAPTIVE);
        long offset = client.link.claim(500);
        assertThat(offset % 8).isZero();
        client.link.claimed().asSlice(offset, 500).fill((byte) 1);
        client.send(7, SMALL);

        fixture.runUntil(() -> !server.frames.isEmpty());
        fixture.runFor(MOMENT);
        assertThat(server.frames).containsExactly(Frame.of(7, SMALL));
        assertThat(server.failures).isEmpty();
    }

    @Test
    void aBodyBeyondTheLimitCannotBeClaimed() throws Exception {
        open(WaitPolicy.SLEEP);
        assertThat(client.link.maxFrameBytes()).isEqualTo(64 * 1024 + 64);
        assertThatThrownBy(() -> client.link.claim(64 * 1024 + 65)).isInstanceOf(IndexOutOfBoundsException.class);
    }

    @Test
    void aBatchToASleepingPeerIsOnePost() throws Exception {
        open(WaitPolicy.SLEEP);
        fixture.server.loop().poll(MOMENT.toNanos());
        long before = fixture.client.counters().get(Metric.POSTS);
        for (int i = 0; i < 500; i++) {
            assertThat(client.offer(1, new byte[64])).isTrue();
        }
        client.link.flush();
        client.link.flush();

        assertThat(fixture.client.counters().get(Metric.POSTS) - before).isEqualTo(1);
        fixture.runUntil(() -> server.frames.size() == 500);
    }

    @Test
    void aNewReceiverTakesOverFromTheNextFrame() throws Exception {
        open(WaitPolicy.ADAPTIVE);
        RecordingEnd next = new RecordingEnd();
        server.afterFrame = () -> server.link.deliverTo(next);
        client.offer(1, SMALL);
        client.send(2, SMALL);

        fixture.runUntil(() -> !next.frames.isEmpty());
        assertThat(server.frames).containsExactly(Frame.of(1, SMALL));
        assertThat(next.frames).containsExactly(Frame.of(2, SMALL));
    }

    @ParameterizedTest
    @EnumSource
    void lastWordsArriveBeforeTheBreakEvenIfTheCloserLeftInputUnread(WaitPolicy policy) throws Exception {
        open(policy);
        server.send(1, new byte[1000]);
        for (int i = 0; i < 10; i++) {
            client.send(1, new byte[3000]);
        }
        client.link.close();
        for (int i = 0; i < 3; i++) {
            server.offer(1, SMALL);
            server.link.flush();
        }
        List<Boolean> brokenAtFrame = new ArrayList<>();
        server.afterFrame = () -> brokenAtFrame.add(server.isBroken());
        assertThat(server.failures).as("callbacks from inside a call").isEmpty();

        fixture.runUntil(server::isBroken);
        fixture.runFor(MOMENT);
        assertThat(brokenAtFrame).hasSize(10).containsOnly(false);
        assertThat(server.failures).extracting(FarwireException::code).containsExactly(FarwireException.Code.PEER_LOST);
        assertThat(server.link.claim(1)).isEqualTo(Link.NO_SPACE);
        assertThat(fixture.server.loop().poll()).as("work on a dead link").isZero();
    }

    @Test
    void salvageDeliversWhatHasArrivedWithNoPoll() throws Exception {
        open(WaitPolicy.SLEEP);
        for (int i = 0; i < 400; i++) {
            client.offer(1, new byte[50]);
        }
        client.link.flush();
        client.link.close();

        Await.until("every frame", () -> {
            server.link.drainReceived();
            return server.frames.size() == 400;
        });
    }

    @Test
    void noCallbackFollowsAClose() throws Exception {
        open(WaitPolicy.ADAPTIVE);
        client.send(1, SMALL);
        server.link.close();
        server.link.close();
        server.link.drainReceived();
        server.link.flush();

        fixture.runUntil(client::isBroken);
        assertThat(server.link.claim(1)).isEqualTo(Link.NO_SPACE);
        assertThat(server.frames).isEmpty();
        assertThat(server.failures).isEmpty();
    }

    @Test
    void manyLinksOnOneLoopAllMakeProgressAndLeaveNoDescriptor() throws Exception {
        open(WaitPolicy.ADAPTIVE);
        int before = descriptors();
        List<RecordingEnd.Pair> pairs = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            pairs.add(connect(fixture));
        }
        for (int round = 1; round <= 3; round++) {
            int expected = round;
            fixture.runFor(MOMENT);
            pairs.forEach(pair -> pair.client().send(1, SMALL));
            fixture.runUntil(
                    () -> pairs.stream().allMatch(pair -> pair.server().frames.size() == expected));
        }
        assertThat(descriptors() - before).as("one for each end").isBetween(190, 210);

        for (RecordingEnd.Pair pair : pairs) {
            pair.client().link.close();
            pair.server().link.close();
        }
        fixture.runFor(MOMENT);
        assertThat(descriptors() - before).isLessThan(10);
    }

    private static int descriptors() {
        return new File("/proc/self/fd").list().length;
    }
}
