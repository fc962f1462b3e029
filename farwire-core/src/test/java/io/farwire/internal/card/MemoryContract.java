package io.farwire.internal.card;

import static io.farwire.internal.card.QueuePair.SIGNALLED;
import static io.farwire.internal.card.Status.SUCCESS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

/** What every card does with registrations, WRITEs and READs. */
interface MemoryContract {
    int WRITABLE = Rights.LOCAL_WRITE | Rights.REMOTE_WRITE;

    Testbed bed();

    @Test
    default void aWriteIsInPlaceWhenTheSendBehindItArrives() {
        var link = bed().connect();
        End.Exposed target = link.far().expose(WRITABLE);
        byte[] sent = End.fill(link.near().memory, 1);
        link.far().receive(1, 0, 8);
        link.near().pair.write(2, 0, target.address(), target.key());
        link.near().gather(0, End.MEMORY_BYTES);
        link.near().send(3, 0, 0);

        link.far().expect(1, SUCCESS);
        assertThat(End.bytesOf(target.memory())).isEqualTo(sent);
        link.near().expect(3, SUCCESS);
    }

    @Test
    default void readsBeyondTheReadDepthWaitTheirTurn() {
        var link = bed().connect();
        End.Exposed source = link.far().expose(Rights.REMOTE_READ);
        byte[] expected = End.fill(source.memory(), 1);
        int piece = End.MEMORY_BYTES / End.DEPTH;
        for (int i = 0; i < End.DEPTH; i++) {
            link.near().pair.read(i, SIGNALLED, source.address() + (long) i * piece, source.key());
            link.near().gather(i * piece, piece);
        }
        link.near().pair.post();

        for (int i = 0; i < End.DEPTH; i++) {
            link.near().expect(i, SUCCESS);
        }
        assertThat(End.bytesOf(link.near().memory)).isEqualTo(expected);
        assertThat(link.far().hasCompletion()).isFalse();
    }

    @Test
    default void aReadSeesTheWriteBeforeItAndNotTheFencedOneAfterIt() {
        var link = bed().connect();
        End near = link.near();
        End.Exposed shared = link.far().expose(WRITABLE | Rights.REMOTE_READ);
        byte[] first = End.fill(near.memory.asSlice(0, 4096), 1);
        End.fill(near.memory.asSlice(4096, 4096), 2);
        near.pair.write(1, 0, shared.address(), shared.key());
        near.gather(0, 4096);
        near.pair.read(2, 0, shared.address(), shared.key());
        near.gather(8192, 4096);
        near.pair.write(3, SIGNALLED | QueuePair.FENCE, shared.address(), shared.key());
        near.post(4096, 4096);

        near.expect(3, SUCCESS);
        assertThat(End.bytesOf(near.memory.asSlice(8192, 4096))).isEqualTo(first);
    }

    @Test
    default void aWriteWithoutTheRightLandsNothing() {
        var link = bed().connect();
        End.Exposed target = link.far().expose(Rights.LOCAL_WRITE | Rights.REMOTE_READ);
        assertWriteIsRefused(bed(), link, target.memory(), target.address(), target.key());
    }

    @Test
    default void aWritePastTheEndLandsNothing() {
        var link = bed().connect();
        End.Exposed target = link.far().expose(WRITABLE);
        assertWriteIsRefused(bed(), link, target.memory(), target.address() + End.MEMORY_BYTES - 4, target.key());
    }

    @Test
    default void aDeregisteredKeyLandsNothing() {
        var link = bed().connect();
        End.Exposed target = link.far().expose(WRITABLE);
        target.registration().close();
        assertWriteIsRefused(bed(), link, target.memory(), target.address(), target.key());
    }

    @Test
    default void theKeyOfAnotherDomainLandsNothing() {
        End.Exposed target = bed().connect().far().expose(WRITABLE);
        assertWriteIsRefused(bed(), bed().connect(), target.memory(), target.address(), target.key());
    }

    @Test
    default void aReadWithoutTheRightBringsNothing() {
        var link = bed().connect();
        bed().provoke();
        End.Exposed secret = link.far().expose(WRITABLE);
        End.fill(secret.memory(), 1);
        link.near().pair.read(1, SIGNALLED, secret.address(), secret.key());
        link.near().post(0, 64);

        assertThat(link.near().next().status()).isNotEqualTo(SUCCESS);
        assertThat(End.bytesOf(link.near().memory)).containsOnly(0);
    }

    @Test
    default void readOnlyMemoryRegistersForReadingOnly() {
        Domain domain = bed().own(bed().near.fabric().open(bed().near.device()).newDomain());
        MemorySegment range = bed().allocate(4096).asReadOnly();
        domain.register(range, Rights.REMOTE_READ).close();

        assertThatExceptionOfType(CardException.class)
                .isThrownBy(() -> domain.register(range, Rights.LOCAL_WRITE))
                .matches(failure -> failure.errno() == CardException.EFAULT);
    }

    /** The refusal ends both queue pairs, which flushes a receive at each. */
    static void assertWriteIsRefused(Testbed bed, Testbed.Pair link, MemorySegment target, long address, int key) {
        bed.provoke();
        End near = link.near();
        End.fill(near.memory, 1);
        link.far().receive(1, 0, 8);
        near.receive(2, 8, 8);
        near.pair.write(3, 0, address, key);
        near.post(0, 8);

        if (near.capabilities.completionMeansPlaced()) {
            near.expect(3, Status.REMOTE_ACCESS);
        }
        assertThat(near.next().status()).isNotEqualTo(SUCCESS);
        link.far().expect(1, Status.FLUSHED);
        assertThat(End.bytesOf(target)).containsOnly(0);
    }
}
