package io.farwire.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LabTest {
    @Test
    void countsAreSummedOverDevices() {
        assertThat(Lab.sumByName("0: rxe0: pd 1 qp 2 cm_id 0 \n1: rxe1: pd 1 qp 5 cm_id 3\n"))
                .isEqualTo(Map.of("pd", 2L, "qp", 7L, "cm_id", 3L));
    }

    @Test
    void faultsAreRefusedOnTheHost() {
        var absent = new Lab.Device("no-such-device", Driver.RXE, "no-such-link");
        assertThatThrownBy(() -> Lab.removeDevice(absent)).hasMessageContaining("outside a lab guest");
    }

    @Test
    @RdmaTest
    @OnlyOn(guest = true)
    void aGuestHasTwoDevicesWithAddressesOfTheirOwn() {
        assertThat(Lab.devices())
                .hasSize(2)
                .allSatisfy(device -> assertThat(device.name())
                        .startsWithIgnoringCase(device.driver().name()));
        assertThat(Lab.devices()).extracting(Lab.Device::ipv4).doesNotHaveDuplicates();
        assertThat(Lab.devices()).extracting(Lab.Device::ipv6).doesNotHaveDuplicates();
        assertThat(Lab.resources()).containsKeys("pd", "cq", "qp", "cm_id", "mr");
    }

    @Test
    @RdmaTest
    @OnlyOn(Driver.RXE)
    void rxeCountsFlowControlErrors() {
        assertThat(Lab.counters()).containsKey("rcvd_rnr_err");
    }

    @Test
    @WireTest
    void aRemovedDeviceComesBack() {
        Lab.Device device = Lab.device();
        try (var _ = Lab.removeDevice(device)) {
            assertThat(Lab.devices()).isEmpty();
        }
        assertThat(Lab.devices()).containsExactly(device);
    }

    @Test
    @WireTest
    void theGuestsMeetWhileTheWireIsCut(Wire wire) {
        try (var _ = Lab.netem("loss 100%")) {
            wire.barrier("cut");
            wire.tell("address", Lab.ipv6());
            assertThat(wire.hear("address")).isEqualTo(Lab.peerIpv6().toString());
        }
    }

    @Test
    @WireTest
    void theGuestsReachEachOtherOverTheWire(Wire wire) throws IOException {
        InetAddress peer = Lab.peerIpv4();
        try (var server = new ServerSocket(0, 1, Lab.ipv4())) {
            wire.tell("port", server.getLocalPort());
            try (var outgoing = new Socket(peer, Integer.parseInt(wire.hear("port")));
                    Socket incoming = server.accept()) {
                outgoing.getOutputStream().write(wire.host());
                assertThat(incoming.getInputStream().read()).isEqualTo(3 - wire.host());
            }
        }
    }
}
