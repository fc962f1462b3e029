package io.farwire.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.transport.rdma.device.verbs.LockLimit;
import io.farwire.internal.transport.rdma.device.verbs.LockLimit.IpcLock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalDouble;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KernelFilesTest {
    @TempDir
    Path root;

    @Test
    void aSystemWithNoSuchFilesHasNoLimitsAndNoDevices() {
        assertThat(ResourceLimits.read(files(), 4))
                .isEqualTo(new ResourceLimits(
                        new LockLimit(OptionalLong.empty(), IpcLock.ABSENT), 4, OptionalDouble.empty()));
        assertThat(DeviceFiles.read(files())).isEqualTo(new DeviceFiles(List.of(), List.of(), List.of()));
    }

    @ParameterizedTest
    @CsvSource({
        "65536,     00000000a80425fb, 0 0 4294967295, ABSENT,            65536",
        "unlimited, 0000000000000000, 0 0 4294967295, ABSENT,            -1",
        "65536,     0000000000004000, 0 0 4294967295, HELD,              -1",
        "65536,     000001ffffffffff, 0 1000 1,       HELD_IN_NAMESPACE, 65536"
    })
    void theSoftLimitBindsUnlessTheCapabilityCounts(
            String soft, String capabilities, String uids, IpcLock lock, long lockable) throws IOException {
        write(
                "proc/self/limits",
                "Max open files  1024  4096  files\nMax locked memory   " + soft + "   99999999   bytes  ");
        write("proc/self/status", "CapPrm:\t000001ffffffffff\nCapEff:\t" + capabilities);
        write("proc/self/uid_map", "    " + uids);

        ResourceLimits allowed = ResourceLimits.read(files(), 1);

        assertThat(allowed.locking().ipcLock()).isEqualTo(lock);
        assertThat(allowed.locking().lockableBytes().orElse(-1)).isEqualTo(lockable);
    }

    @Test
    void theTightestQuotaAboveAVersionTwoGroupCounts() throws IOException {
        write("proc/self/mountinfo", "30 25 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate");
        write("proc/self/cgroup", "0::/pods/pod1/app");
        write("sys/fs/cgroup/pods/pod1/app/cpu.max", "max 100000");
        assertThat(CpuQuota.read(files())).isEmpty();

        write("sys/fs/cgroup/pods/pod1/cpu.max", "400000 100000");
        write("sys/fs/cgroup/pods/cpu.max", "75000 50000");
        assertThat(CpuQuota.read(files())).hasValue(1.5);
    }

    @Test
    void aVersionOneContainerFindsItsQuotaAtTheTopOfItsMount() throws IOException {
        write("proc/self/mountinfo", """
                39 36 0:35 /docker/ab /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset
                37 36 0:33 /docker/ab /sys/fs/cgroup/cpu,cpuacct ro master:9 - cgroup cgroup rw,cpu,cpuacct""");
        write("proc/self/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/docker/ab\n0::/");
        write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
        write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1");
        assertThat(CpuQuota.read(files())).isEmpty();

        write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000");
        assertThat(CpuQuota.read(files())).hasValue(0.5);
    }

    @Test
    void theFilesThatAContainerWasNotGivenAreMissing() throws IOException {
        for (String file : List.of(
                "sys/class/infiniband/mlx5_0",
                "sys/class/infiniband_verbs/abi_version",
                "sys/class/infiniband_verbs/uverbs0",
                "sys/class/infiniband_verbs/uverbs1",
                "dev/infiniband/uverbs1")) {
            write(file, "");
        }

        assertThat(DeviceFiles.read(files()))
                .isEqualTo(new DeviceFiles(
                        List.of("mlx5_0"), List.of("/dev/infiniband/uverbs0", "/dev/infiniband/rdma_cm"), List.of()));
    }

    private KernelFiles files() {
        return new KernelFiles(root);
    }

    private void write(String name, String content) throws IOException {
        Path file = root.resolve(name);
        Files.createDirectories(file.getParent());
        Files.writeString(file, content + "\n");
    }
}
