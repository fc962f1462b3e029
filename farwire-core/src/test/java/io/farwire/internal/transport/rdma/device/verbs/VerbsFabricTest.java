package io.farwire.internal.transport.rdma.device.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.farwire.internal.transport.rdma.device.DeviceException;
import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.probe.Capabilities;
import io.farwire.internal.transport.rdma.probe.CapabilityProbe;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.RdmaTest;
import java.lang.foreign.Arena;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

final class VerbsFabricTest {
    @Test
    void aFabricHasPortsOrSaysWhyNot() {
        try (var fabric = new VerbsFabric()) {
            assertThat(fabric.whyUnavailable()
                            .filter(why -> why.contains("because"))
                            .isPresent())
                    .isEqualTo(fabric.ports().isEmpty());
            assertThatExceptionOfType(DeviceException.class).isThrownBy(() -> fabric.open("absent0"));
        }
    }

    @Test
    @RdmaTest
    @OnlyOn(guest = true)
    void theLabsDevicesAreDescribedAsTheyAreAndLeaveNothingOpen() {
        Lab.Device device = Lab.device();
        boolean rxe = device.driver() == Driver.RXE;
        Map<String, Long> before = Lab.resources();
        try (var fabric = new VerbsFabric()) {
            Port first = fabric.ports().getFirst();
            Capabilities card = CapabilityProbe.run(
                    fabric.open(device.name()), first, Arena.ofAuto().allocate(CapabilityProbe.BYTES));

            assertThat(card.maxInlineBytes()).isEqualTo(rxe ? 512 : 80);
            assertThat(List.of(
                            card.info().atomics(), card.windows(), card.info().ignoresWindowRange()))
                    .containsOnly(rxe);
            assertThat(List.of(card.implicitPaging(), card.info().readSinkNeedsRemoteWrite()))
                    .containsOnly(false);
            assertThat(fabric.counters(device.name(), 1).containsKey("rcvd_rnr_err"))
                    .isEqualTo(rxe);
            assertThat(fabric.ports().stream()
                            .filter(port -> port.device().equals(device.name()))
                            .flatMap(port -> port.gids().stream()))
                    .allMatch(gid -> gid.interfaceName().equals(device.networkInterface()))
                    .extracting(Gid::address)
                    .contains(device.ipv4(), device.ipv6());
        }

        assertThat(Lab.resources()).isEqualTo(before);
    }
}
