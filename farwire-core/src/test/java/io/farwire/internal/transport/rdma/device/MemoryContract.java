package io.farwire.internal.transport.rdma.device;

import static io.farwire.internal.transport.rdma.device.CompletionStatus.SUCCESS;
import static io.farwire.internal.transport.rdma.device.QueuePair.SIGNALLED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.farwire.verbs.Errno;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

/** What every card does with registrations, WRITEs and READs. */
interface MemoryContract {
    int WRITABLE = AccessFlags.LOCAL_WRITE | AccessFlags.REMOTE_WRITE;

    Testbed bed();

    @Test
    default void aWriteIsInPlaceWhenTheSendBehindItArrives() {
        var link = bed().connect();
        TestEndpoint.Exposed target = link.far().expose(WRITABLE);
        byte[] sent = TestEndpoint.fill(link.near().memory, 1);
        link.far().receive(1, 0, 8);
        link.near().pair.write(2, 0, target.address(), target.key());
        link.near().gather(0, TestEndpoint.MEMORY_BYTES);
        link.near().send(3, 0, 0);

        link.far().expect(1, SUCCESS);
        assertThat(TestEndpoint.bytesOf(target.memory())).isEqualTo(sent);
        link.near().expect(3, SUCCESS);
    }

    @Test
    default void readsBeyondTheReadDepthWaitTheirTurn() {
        var link = bed().connect();
        TestEndpoint.Exposed source = link.far().expose(AccessFlags.REMOTE_READ);
        byte[] expected = TestEndpoint.fill(source.memory(), 1);
        int piece = TestEndpoint.MEMORY_BYTES / TestEndpoint.DEPTH;
        for (int i = 0; i < TestEndpoint.DEPTH; i++) {
            link.near().pair.read(i, SIGNALLED, source.address() + (long) i * piece, source.key());
            link.near().gather(i * piece, piece);
        }
        link.near().pair.post();

        for (int i = 0; i < TestEndpoint.DEPTH; i++) {
            link.near().expect(i, SUCCESS);
        }
        assertThat(TestEndpoint.bytesOf(link.near().memory)).isEqualTo(expected);
        assertThat(link.far().hasCompletion()).isFalse();
    }

    @Test
    default void aReadSeesTheWriteBeforeIt() {
        var link = bed().connect();
        TestEndpoint near = link.near();
        TestEndpoint.Exposed shared = link.far().expose(WRITABLE | AccessFlags.REMOTE_READ);
        byte[] first = TestEndpoint.fill(near.memory.asSlice(0, 4096), 1);
        near.pair.write(1, 0, shared.address(), shared.key());
        near.gather(0, 4096);
        near.pair.read(2, SIGNALLED, shared.address(), shared.key());
        near.post(8192, 4096);

        near.expect(2, SUCCESS);
        assertThat(TestEndpoint.bytesOf(near.memory.asSlice(8192, 4096))).isEqualTo(first);
    }

    @Test
    default void aWriteWithoutTheRightLandsNothing() {
        var link = bed().connect();
        TestEndpoint.Exposed target = link.far().expose(AccessFlags.LOCAL_WRITE | AccessFlags.REMOTE_READ);
        assertWriteIsRefused(bed(), link, target.memory(), target.address(), target.key());
    }

    @Test
    default void aWritePastTheEndLandsNothing() {
        var link = bed().connect();
        TestEndpoint.Exposed target = link.far().expose(WRITABLE);
        assertWriteIsRefused(
                bed(), link, target.memory(), target.address() + TestEndpoint.MEMORY_BYTES - 4, target.key());
    }

    @Test
    default void aDeregisteredKeyLandsNothing() {
        var link = bed().connect();
        TestEndpoint.Exposed target = link.far().expose(WRITABLE);
        target.registration().close();
        assertWriteIsRefused(bed(), link, target.memory(), target.address(), target.key());
    }

    @Test
    default void theKeyOfAnotherDomainLandsNothing() {
        TestEndpoint.Exposed target = bed().connect().far().expose(WRITABLE);
        assertWriteIsRefused(bed(), bed().connect(), target.memory(), target.address(), target.key());
    }

    @Test
    default void aReadWithoutTheRightBringsNothing() {
        var link = bed().connect();
        bed().provoke();
        TestEndpoint.Exposed secret = link.far().expose(WRITABLE);
        TestEndpoint.fill(secret.memory(), 1);
        link.near().pair.read(1, SIGNALLED, secret.address(), secret.key());
        link.near().post(0, 64);

        assertThat(link.near().next().status()).isNotEqualTo(SUCCESS);
        assertThat(TestEndpoint.bytesOf(link.near().memory)).containsOnly(0);
    }

    @Test
    default void readOnlyMemoryRegistersForReadingOnly() {
        ProtectionDomain domain =
                bed().own(bed().near.fabric().open(bed().near.device()).newDomain());
        MemorySegment range = bed().allocate(4096).asReadOnly();
        domain.register(range, AccessFlags.REMOTE_READ).close();

        assertThatExceptionOfType(DeviceException.class)
                .isThrownBy(() -> domain.register(range, AccessFlags.LOCAL_WRITE))
                .matches(failure -> failure.errno() == Errno.EFAULT);
    }

    /** The refusal ends both queue pairs, which flushes a receive at each. */
    static void assertWriteIsRefused(Testbed bed, Testbed.Pair link, MemorySegment target, long address, int key) {
        bed.provoke();
        TestEndpoint near = link.near();
        TestEndpoint.fill(near.memory, 1);
        link.far().receive(1, 0, 8);
        near.receive(2, 8, 8);
        near.pair.write(3, 0, address, key);
        near.post(0, 8);

        if (near.info.completionMeansPlaced()) {
            near.expect(3, CompletionStatus.REMOTE_ACCESS);
        }
        assertThat(near.next().status()).isNotEqualTo(SUCCESS);
        link.far().expect(1, CompletionStatus.FLUSHED);
        assertThat(TestEndpoint.bytesOf(target)).containsOnly(0);
    }
}
