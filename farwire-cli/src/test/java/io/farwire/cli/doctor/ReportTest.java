package io.farwire.cli.doctor;

import static io.farwire.Transport.RDMA;
import static io.farwire.Transport.SHM;
import static io.farwire.Transport.TCP;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Settings;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.IpNetwork;
import io.farwire.internal.transport.rdma.device.DeviceInfo;
import io.farwire.internal.transport.rdma.device.Fabric;
import io.farwire.internal.transport.rdma.device.Gid;
import io.farwire.internal.transport.rdma.device.Port;
import io.farwire.internal.transport.rdma.device.verbs.LockLimit;
import io.farwire.internal.transport.rdma.device.verbs.LockLimit.IpcLock;
import io.farwire.internal.transport.rdma.probe.Capabilities;
import io.farwire.internal.transport.rdma.route.HostPorts;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReportTest {
    private final Settings.Builder settings = Settings.builder();
    private final List<Port> ports = new ArrayList<>();
    private final Map<String, Capabilities> cards = new HashMap<>();
    private final DeviceFiles files = new DeviceFiles(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    private ResourceLimits allowances = locking(8 << 20, IpcLock.ABSENT);
    private boolean nativeCalls = true;

    @Test
    void aMachineWithNoCardIsHealthyWhateverItMayLock() {
        allowances = locking(0, IpcLock.ABSENT);

        assertThat(report().warnings()).isEmpty();
        assertThat(report().forecast().sameHost()).contains(SHM);
        assertThat(report().forecast().otherHost()).contains(TCP);
    }

    @Test
    void aCardWithAnIdleSecondPortIsHealthy() {
        addCard("mlx5_0", Port.State.DOWN);
        addCard("mlx5_1", Port.State.ACTIVE);

        assertThat(report().warnings()).isEmpty();
        assertThat(report().forecast().otherHost()).contains(RDMA);
        assertThat(String.join("\n", report().lines()))
                .contains("mlx5_0 port 1 is down", "starting with mlx5_1 port 1 (GID 3, RoCE v2 192.0.2.1/32 on eth0)");
    }

    @Test
    void aCardThatCannotBeUsedIsAWarning() {
        addCard("mlx5_0", Port.State.DOWN);

        assertWarned("mlx5_0 port 1 is down", "cable");
        assertThat(report().forecast().otherHost()).contains(TCP);
    }

    @Test
    void aSettingThatMatchesNoCardIsAWarningButTurningRdmaOffIsNot() {
        addCard("mlx5_0", Port.State.ACTIVE);
        settings.set("rdma.device", "mlx4_0");
        assertWarned("rdma.device = mlx4_0");

        settings.transports(TCP);
        assertThat(report().warnings()).isEmpty();
    }

    @Test
    void aLowLockedMemoryLimitComesWithItsFix() {
        addCard("mlx5_0", Port.State.ACTIVE);
        allowances = locking(16 << 10, IpcLock.ABSENT);
        assertWarned("16 KiB", "ulimit -l", "CAP_IPC_LOCK");
        assertThat(report().forecast().otherHost()).contains(TCP);

        allowances = locking(16 << 10, IpcLock.HELD_IN_NAMESPACE);
        assertWarned("user namespace");

        allowances = locking(16 << 10, IpcLock.HELD);
        assertThat(report().warnings()).isEmpty();
        assertThat(report().forecast().otherHost()).contains(RDMA);
    }

    @ParameterizedTest
    @CsvSource({"rdma.max-locked, 1g, less than rdma.max-locked", "rdma.on-demand-paging, true, sends are copied"})
    void aSettingThatCannotTakeEffectIsAWarning(String name, String value, String advice) {
        addCard("mlx5_0", Port.State.ACTIVE);
        settings.set(name, value);

        assertWarned(advice);
    }

    @Test
    void aDeviceThatWillNotOpenIsExplainedByItsFileOrElseByItsProvider() {
        files.devices().add("mlx5_0");
        assertThat(report().warnings()).last().asString().contains("mlx5_0", "ibverbs-providers");

        files.denied().add("/dev/infiniband/uverbs0");
        assertThat(report().warnings()).last().asString().contains("uverbs0", "udev");

        files.missing().add(files.denied().removeFirst());
        assertThat(report().warnings()).last().asString().contains("uverbs0", "container");
    }

    @Test
    void aContainerThatWasGivenOneOfItsHostsDevicesIsHealthy() {
        addCard("mlx5_1", Port.State.ACTIVE);
        files.devices().add("mlx5_0");
        files.missing().add("/dev/infiniband/uverbs0");
        assertThat(report().warnings()).isEmpty();

        files.missing().add(DeviceFiles.CONNECTION_MANAGER);
        assertWarned("modprobe rdma_ucm");
    }

    @ParameterizedTest
    @CsvSource({
        "spin, 1, 0.5, 1",
        "adaptive, 2, 2, 1",
        "sleep, 1, 0.5, 0",
        "spin, 1, 2, 0",
        "spin, 4, 0, 1",
        "adaptive, 4, 0, 0"
    })
    void spinningIsAWarningWhereItWouldTakeAllTheCpuTime(String wait, int loops, double quota, int warnings) {
        settings.set("wait", wait).loops(loops);
        OptionalDouble cpuQuota = quota == 0 ? OptionalDouble.empty() : OptionalDouble.of(quota);
        allowances = new ResourceLimits(new LockLimit(OptionalLong.empty(), IpcLock.ABSENT), 4, cpuQuota);

        assertThat(report().warnings()).hasSize(warnings).allMatch(text -> text.contains("Set wait = "));
    }

    @Test
    void withoutNativeCallsOnlyTcpIsLeft() {
        nativeCalls = false;

        assertThat(report().forecast().sameHost()).contains(TCP);
        assertThat(report().warnings()).isEmpty();
    }

    private void assertWarned(String... parts) {
        assertThat(report().warnings()).singleElement().asString().contains(parts);
    }

    private void addCard(String name, Port.State state) {
        List<Gid> gids = List.of(new Gid(3, Gid.Type.ROCE_V2, InetAddress.ofLiteral("192.0.2.1"), "eth0"));
        ports.add(new Port(
                name,
                1,
                state,
                Port.LinkLayer.ETHERNET,
                false,
                0,
                1024,
                1 << 30,
                false,
                gids,
                List.of(Port.DEFAULT_PARTITION)));
        cards.put(
                name,
                new Capabilities(
                        new DeviceInfo(
                                "mlx5",
                                "22.36.1010",
                                0x2c9,
                                4125,
                                false,
                                30,
                                30,
                                8192,
                                65_536,
                                16,
                                16,
                                1L << 40,
                                true,
                                true,
                                false),
                        256,
                        true,
                        false));
        files.devices().add(name);
    }

    private Report report() {
        Optional<String> why = ports.isEmpty() ? Optional.of("There is no device.") : Optional.empty();
        HostPorts machine = new HostPorts(
                why,
                ports,
                List.of(new Fabric.IpAddress("eth0", IpNetwork.parse("192.0.2.1/32"), Optional.empty())),
                Fabric.Topology.UNKNOWN);
        return Report.of(
                new Facts((Config) settings.build(), nativeCalls, machine, cards, Map.of(), files, allowances));
    }

    private static ResourceLimits locking(long bytes, IpcLock ipcLock) {
        return new ResourceLimits(new LockLimit(OptionalLong.of(bytes), ipcLock), 4, OptionalDouble.empty());
    }
}
