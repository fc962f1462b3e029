package io.farwire.internal.transport.rdma.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException.Code;
import io.farwire.internal.transport.rdma.device.CmEvent;
import io.farwire.verbs.Errno;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;

class CmFailuresTest {
    private static final InetSocketAddress TARGET = new InetSocketAddress(InetAddress.getLoopbackAddress(), 1);

    private static Code codeOfConnectError(Errno errno) {
        CmEvent event = new CmEvent(CmEvent.Kind.CONNECT_ERROR, null, null, -errno.code(), new byte[0], 0, 0);
        return CmFailures.ofEvent(TARGET, event).code();
    }

    /** A client tries again after {@code REJECTED}, so a storm's evictions must show as that. */
    @Test
    void aListenerThatAcceptsAndAtOnceClosesHasRejectedTheClient() {
        assertThat(codeOfConnectError(Errno.EINVAL)).isEqualTo(Code.REJECTED);
        assertThat(codeOfConnectError(Errno.ENOMEM)).isEqualTo(Code.NO_MEMORY);
    }
}
