package io.farwire.internal.transport.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException.Code;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.nio.channels.UnsupportedAddressTypeException;
import org.junit.jupiter.api.Test;

/** The failures that loopback cannot produce. The JDK's are mapped to errnos, so the table is the native one too. */
class SocketFailuresTest {
    @Test
    void eachWayThatAConnectFailsHasItsOwnCode() {
        assertThat(code(new ConnectException("Connection refused"))).isEqualTo(Code.REFUSED);
        assertThat(code(new ConnectException("Connection timed out"))).isEqualTo(Code.TIMED_OUT);
        assertThat(code(new NoRouteToHostException("No route to host"))).isEqualTo(Code.UNREACHABLE);
        assertThat(code(new SocketException("Network is unreachable"))).isEqualTo(Code.NO_ROUTE);
        assertThat(code(new SocketException("Connection reset by peer"))).isEqualTo(Code.PEER_LOST);
        assertThat(code(new SocketException("Too many open files"))).isEqualTo(Code.LOCAL_ERROR);
        assertThat(code(new UnsupportedAddressTypeException())).isEqualTo(Code.BAD_ADDRESS);
    }

    private static Code code(Exception cause) {
        return SocketFailures.ofConnect(TcpContract.ANY_PORT, cause).code();
    }
}
