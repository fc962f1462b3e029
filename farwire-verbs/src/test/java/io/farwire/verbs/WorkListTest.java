package io.farwire.verbs;

import static io.farwire.verbs.internal.Constants.IBV_SEND_INLINE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.verbs.internal.VerbsStructs.IbvSendWr;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;

class WorkListTest {
    private static final MemorySegment BYTES = MemorySegment.ofArray(new byte[64]);

    private final SendList sends = new SendList(2, 2, 16);

    @Test
    void anIndexOutsideAListIsRefused() {
        assertThatThrownBy(() -> sends.send(2, 0, 0)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> sends.buffer(-1, 0, 0, 0)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> new ReceiveList(1, 1).receive(1, 0, 0, 0, 0))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> new Completions(4).id(0)).isInstanceOf(IndexOutOfBoundsException.class);
    }

    @Test
    void aGatherListCannotOutgrowItsSpace() {
        sends.addBuffer(0, 1, 1, 1);
        sends.addBuffer(0, 2, 1, 1);
        assertThatIllegalStateException()
                .isThrownBy(() -> sends.addBuffer(0, 3, 1, 1))
                .withMessageContaining("2 buffers");
    }

    @Test
    void inlineDataIsCheckedAgainstItsSourceAndItsSpace() {
        assertThatThrownBy(() -> sends.inline(0, BYTES, 60, 8)).isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> sends.inline(0, BYTES, 0, -1)).isInstanceOf(IndexOutOfBoundsException.class);
        sends.inline(0, BYTES, 0, 10);
        assertThatIllegalArgumentException().isThrownBy(() -> sends.addInline(0, BYTES, 0, 7));

        MemorySegment freed;
        try (Arena arena = Arena.ofConfined()) {
            freed = arena.allocate(8);
        }
        assertThatIllegalStateException().isThrownBy(() -> sends.inline(0, freed, 0, 8));
    }

    @Test
    void aRawAddressCanNeverBeMarkedInline() {
        assertThatIllegalArgumentException().isThrownBy(() -> sends.send(0, 0, IBV_SEND_INLINE));
        assertThatIllegalArgumentException().isThrownBy(() -> sends.flags(0, IBV_SEND_INLINE));

        sends.inline(0, BYTES, 0, 8);
        assertThatIllegalStateException().isThrownBy(() -> sends.addBuffer(0, 1, 8, 0));
        sends.buffer(0, 1, 8, 0);
        assertThat(IbvSendWr.SEND_FLAGS.get(sends.bytes, sends.at(0))).isZero();
        assertThatIllegalStateException().isThrownBy(() -> sends.addInline(0, BYTES, 0, 8));
    }

    @Test
    void aReadCannotCarryInlineData() {
        sends.read(0, 0, 0, 0, 0);
        assertThatIllegalStateException().isThrownBy(() -> sends.inline(0, BYTES, 0, 8));
    }

    @Test
    void valuesThatCWouldTruncateAreRefusedByName() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new QueuePairPath(1, 1 << 24, 0))
                .withMessageContaining("sequence number");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new QueuePairPath(1, 0, 0).mtu(1500))
                .withMessageContaining("MTU");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new CmParameters(1, 1, 8, 0))
                .withMessageContaining("retry count");
    }
}
