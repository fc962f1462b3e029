package io.farwire.internal.transport.rdma.device;

import static io.farwire.internal.transport.rdma.device.CompletionStatus.SUCCESS;
import static io.farwire.internal.transport.rdma.device.QueuePair.SIGNALLED;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Driver;
import io.farwire.testkit.OnlyOn;
import java.lang.foreign.ValueLayout;
import java.net.InetAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** What InfiniBand and RoCE cards add: connecting by hand, atomics, windows and resizing. */
interface InfiniBandContract {
    int NEAR_SEQUENCE = 0xff_fffe;
    int FAR_SEQUENCE = 7;

    Testbed bed();

    private TestEndpoint unconnected(Testbed.Site site) {
        return new TestEndpoint(
                bed(), site.fabric().open(site.device()), site.port().number(), null);
    }

    private static Gid gidOf(Testbed.Site site) {
        List<Gid> gids = site.port().gids();
        return gids.stream()
                .filter(gid -> gid.type() == Gid.Type.ROCE_V2 && gid.address().equals(site.address()))
                .findFirst()
                .orElse(gids.getFirst());
    }

    private static QueuePairRoute route(
            Testbed.Site from, Testbed.Site to, TestEndpoint peer, int sent, int expected, int timeout) {
        Port port = to.port();
        boolean global = port.linkLayer() == Port.LinkLayer.ETHERNET || port.grhRequired();
        int index = gidOf(from).index();
        InetAddress gid = gidOf(to).address();
        int number = peer.pair.number();
        return new QueuePairRoute(
                global,
                index,
                gid,
                port.lid(),
                0,
                number,
                port.mtuBytes(),
                sent,
                expected,
                1,
                1,
                64,
                0,
                0,
                timeout,
                6,
                0);
    }

    private Testbed.Pair connectByHand(int timeout) {
        TestEndpoint near = unconnected(bed().near);
        TestEndpoint far = unconnected(bed().far);
        far.receive(1, 0, 4096);
        near.pair.connect(route(bed().near, bed().far, far, NEAR_SEQUENCE, FAR_SEQUENCE, timeout));
        far.pair.connect(route(bed().far, bed().near, near, FAR_SEQUENCE, NEAR_SEQUENCE, timeout));
        return new Testbed.Pair(near, far);
    }

    @Test
    default void queuePairsComeUpByHand() {
        var link = connectByHand(18);
        byte[] sent = TestEndpoint.fill(link.near().memory.asSlice(0, 4096), 1);
        link.near().send(2, 0, 4096);

        link.near().expect(2, SUCCESS);
        link.far().expect(1, SUCCESS);
        assertThat(TestEndpoint.bytesOf(link.far().memory.asSlice(0, 4096))).isEqualTo(sent);
    }

    @Test
    default void aVanishedPeerExhaustsTheRetriesAndTheRestIsFlushed() {
        var link = connectByHand(10);
        link.far().close();
        link.near().pair.send(2, 0);
        link.near().pair.send(3, 0);
        link.near().pair.post();

        link.near().expect(2, CompletionStatus.RETRIES_EXCEEDED);
        link.near().expect(3, CompletionStatus.FLUSHED);
    }

    @Test
    default void atomicsReturnTheOldValue() {
        var link = bed().connect();
        TestEndpoint near = link.near();
        TestEndpoint.Exposed word = link.far().expose(AccessFlags.LOCAL_WRITE | AccessFlags.REMOTE_ATOMIC);
        word.memory().set(ValueLayout.JAVA_LONG, 0, 40);
        near.pair.fetchAndAdd(1, 0, word.address(), word.key(), 2);
        near.gather(0, 8);
        near.pair.compareAndSwap(2, 0, word.address(), word.key(), 41, 5);
        near.gather(8, 8);
        near.pair.compareAndSwap(3, SIGNALLED, word.address(), word.key(), 42, -7);
        near.post(16, 8);

        near.expect(3, SUCCESS);
        assertThat(near.memory.asSlice(0, 24).toArray(ValueLayout.JAVA_LONG)).containsExactly(40, 42, 42);
        assertThat(word.memory().get(ValueLayout.JAVA_LONG, 0)).isEqualTo(-7);
    }

    private static int bind(TestEndpoint owner, MemoryWindow window, TestEndpoint.Exposed memory, long offset) {
        int key = owner.pair.bind(
                50, SIGNALLED, window, memory.registration(), memory.address() + offset, 64, AccessFlags.REMOTE_WRITE);
        owner.pair.post();
        owner.expect(50, SUCCESS);
        return key;
    }

    private static void invalidate(TestEndpoint owner, int key) {
        owner.pair.invalidate(51, SIGNALLED, key);
        owner.pair.post();
        owner.expect(51, SUCCESS);
    }

    @Test
    default void aWindowOpensARangeAndGetsANewKeyEachTime() {
        var link = bed().connect();
        TestEndpoint.Exposed target = link.far().expose(AccessFlags.LOCAL_WRITE | AccessFlags.BIND);
        MemoryWindow window = link.far().newWindow();
        byte[] sent = TestEndpoint.fill(link.near().memory.asSlice(0, 192), 1);
        Set<Integer> keys = new HashSet<>();
        for (int offset = 0; offset < sent.length; offset += 64) {
            int key = bind(link.far(), window, target, offset);
            keys.add(key);
            link.near().pair.write(1, SIGNALLED, target.address() + offset, key);
            link.near().post(offset, 64);
            link.near().expect(1, SUCCESS);
            invalidate(link.far(), key);
        }

        assertThat(keys).hasSize(3);
        assertThat(TestEndpoint.bytesOf(target.memory())).startsWith(sent);
    }

    /** Soft-RoCE breaks this promise: it checks only the bounds of the registration beneath the window. */
    @Test
    @OnlyOn(Driver.HARDWARE)
    default void aWindowAdmitsNothingBeyondItsRange() {
        var link = bed().connect();
        TestEndpoint.Exposed target = link.far().expose(AccessFlags.LOCAL_WRITE | AccessFlags.BIND);
        int key = bind(link.far(), link.far().newWindow(), target, 0);
        MemoryContract.assertWriteIsRefused(bed(), link, target.memory(), target.address() + 60, key);
    }

    @Test
    default void anInvalidatedWindowAdmitsNothing() {
        var link = bed().connect();
        TestEndpoint.Exposed target = link.far().expose(AccessFlags.LOCAL_WRITE | AccessFlags.BIND);
        int key = bind(link.far(), link.far().newWindow(), target, 0);
        invalidate(link.far(), key);
        MemoryContract.assertWriteIsRefused(bed(), link, target.memory(), target.address(), key);
    }

    @Test
    default void aClosedWindowAdmitsNothing() {
        var link = bed().connect();
        TestEndpoint.Exposed target = link.far().expose(AccessFlags.LOCAL_WRITE | AccessFlags.BIND);
        MemoryWindow window = link.far().newWindow();
        int key = bind(link.far(), window, target, 0);
        window.close();
        MemoryContract.assertWriteIsRefused(bed(), link, target.memory(), target.address(), key);
    }

    @Test
    default void aWindowOutlivesTheQueuePairThatUsedIt() {
        TestEndpoint first = connectByHand(18).far();
        TestEndpoint.Exposed target = first.expose(AccessFlags.LOCAL_WRITE | AccessFlags.BIND);
        MemoryWindow window = first.newWindow();
        invalidate(first, bind(first, window, target, 0));
        first.pair.close();
        QueuePair second =
                bed().own(first.domain.newQueuePair(bed().far.port().number(), first.queue, first.pair.shape()));
        second.connect(route(bed().far, bed().near, unconnected(bed().near), 0, 0, 18));
        second.bind(2, SIGNALLED, window, target.registration(), target.address(), 64, AccessFlags.REMOTE_WRITE);
        second.post();

        TestEndpoint.Done done = first.next();
        if (done.id() == 1) { // The closed queue pair's receive, whose flush may or may not appear.
            done = first.next();
        }
        assertThat(done.id()).isEqualTo(2);
        assertThat(done.status()).isEqualTo(SUCCESS);
    }
}
