package io.farwire.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.farwire.testkit.Child;
import io.farwire.testkit.Driver;
import io.farwire.testkit.Fault;
import io.farwire.testkit.Lab;
import io.farwire.testkit.OnlyOn;
import io.farwire.testkit.PortsApartFromTcp;
import io.farwire.testkit.RdmaTest;
import java.io.IOException;
import java.net.NetworkInterface;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@RdmaTest
@ExtendWith(PortsApartFromTcp.class)
class DeviceTest {
    private static Lab.Device lab;

    @BeforeAll
    static void findDevice() {
        lab = Lab.device();
    }

    @Test
    @OnlyOn({Driver.RXE, Driver.SIW})
    void aDeviceDescribesItself() {
        boolean rxe = lab.driver() == Driver.RXE;
        assertThat(Verbs.unavailableReason()).isEmpty();
        assertThat(Verbs.deviceNames()).contains(lab.name());
        assertThat(Verbs.forkSafety()).isEqualTo(Verbs.ForkSafety.UNNEEDED);
        try (Device device = Verbs.open(lab.name())) {
            assertThat(device.provider()).isEqualTo(rxe ? "rxe" : "siw");
            assertThat(device.isIwarp()).isEqualTo(!rxe);
            assertThat(device.provider.postSend().critical()).isFalse();
            assertThat(device.provider.poll().critical()).isTrue();
            assertThat(device.provider.arm().critical()).isEqualTo(!rxe);

            DeviceAttributes attributes = device.attributes();
            assertThat(attributes.ports()).isEqualTo(1);
            assertThat(attributes.atomics()).isEqualTo(rxe);
            assertThat((device.remoteAccess() & Access.REMOTE_ATOMIC.code) != 0)
                    .as("whether a queue pair asks for atomics")
                    .isEqualTo(rxe);
            assertThat(attributes.maxWindows() > 0).isEqualTo(rxe);
            assertThat(attributes.maxRegionBytes()).isPositive();

            PortAttributes port = device.port(1);
            assertThat(port.state()).isEqualTo(PortAttributes.State.ACTIVE);
            assertThat(port.linkLayer()).isEqualTo(PortAttributes.LinkLayer.ETHERNET);
            assertThat(port.activeMtu()).isBetween(1024, 4096);
            assertThat(port.maxMessageBytes()).isGreaterThan(1 << 20);
        }
    }

    @Test
    @OnlyOn(Driver.RXE)
    void theGidTableHoldsTheInterfacesAddresses() throws IOException {
        int interfaceIndex = NetworkInterface.getByName(lab.networkInterface()).getIndex();
        try (Device device = Verbs.open(lab.name())) {
            List<GidEntry> gids = device.gids(1);
            assertThat(gids).extracting(entry -> entry.gid().toInetAddress()).contains(lab.ipv4(), lab.ipv6());
            assertThat(gids)
                    .allMatch(
                            entry -> entry.type() == GidEntry.Type.ROCE_V2 && entry.interfaceIndex() == interfaceIndex);
            assertThat(Queries.untypedGids(device.handle, device.port(1)))
                    .isEqualTo(gids.stream()
                            .map(entry -> new Copies.OfGid(entry.index(), entry.gid(), GidEntry.Type.UNKNOWN, 0))
                            .toList());
        }
    }

    @Test
    @OnlyOn(Driver.SIW)
    void whatADeviceLacksIsRefusedByName() {
        try (End end = new End(lab.name())) {
            assertThatThrownBy(end.domain::allocateWindow)
                    .hasMessageContainingAll("ibv_alloc_mw", "lacks this feature");
            assertThatThrownBy(end.domain::registerAddressSpace)
                    .hasMessageContainingAll("on-demand paging", "EOPNOTSUPP");
            assertThatThrownBy(() -> end.pair.connect(new QueuePairPath(1, 0, 0)))
                    .hasMessageContaining("Use a CmId");
        }
    }

    @Test
    @OnlyOn(guest = true)
    void aLowLockedMemoryLimitNamesItsFix() {
        List<String> command =
                new ArrayList<>(List.of("prlimit", "--memlock=65536", "setpriv", "--bounding-set=-ipc_lock"));
        command.addAll(Child.javaCommand(List.of(), RegisterAMegabyte.class, lab.name()));
        try (Child child = Child.start(command)) {
            assertThat(child.awaitExit()).isEqualTo(1);
            assertThat(child.stderr()).contains("ibv_reg_mr of 1048576 bytes failed with ENOMEM", "ulimit -l");
        }
    }

    static final class RegisterAMegabyte {
        private RegisterAMegabyte() {}

        static void main(String[] arguments) {
            try (Device device = Verbs.open(arguments[0])) {
                device.allocateProtectionDomain().allocate(1 << 20, Set.of());
            }
        }
    }

    @Test
    @OnlyOn(guest = true)
    void aRemovedDeviceClosesAndWorksAgainWhenItReturns() throws Exception {
        CompletableFuture<Fault> removal;
        try (Link link = Link.connected(lab)) {
            link.assertCarriesAMessage();
            removal = CompletableFuture.supplyAsync(() -> Lab.removeDevice(lab));
            Link.expect(link.clientEvents, CmEvent.Type.DEVICE_REMOVAL);
        }
        try (var _ = removal.get(1, TimeUnit.MINUTES)) {
            assertThat(Verbs.deviceNames()).doesNotContain(lab.name());
        }
        try (Link link = Link.connected(lab)) {
            link.assertCarriesAMessage();
        }
    }
}
