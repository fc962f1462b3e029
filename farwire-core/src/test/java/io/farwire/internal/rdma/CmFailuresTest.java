package io.farwire.internal.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException.Code;
import io.farwire.internal.card.CardException;
import io.farwire.internal.card.CmEvent;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;

class CmFailuresTest {
    private static final InetSocketAddress TARGET = new InetSocketAddress(InetAddress.getLoopbackAddress(), 1);

    private static Code codeOfConnectError(int errno) {
        CmEvent event = new CmEvent(CmEvent.Kind.CONNECT_ERROR, null, null, -errno, new byte[0], 0, 0);
        return CmFailures.ofEvent(TARGET, event).code();
    }

    /** A client tries again after {@code REJECTED}, so a storm's evictions must show as that. */
    @Test
    void aListenerThatAcceptsAndAtOnceClosesHasRejectedTheClient() {
        assertThat(codeOfConnectError(CardException.EINVAL)).isEqualTo(Code.REJECTED);
        assertThat(codeOfConnectError(CardException.ENOMEM)).isEqualTo(Code.NO_MEMORY);
    }
}
