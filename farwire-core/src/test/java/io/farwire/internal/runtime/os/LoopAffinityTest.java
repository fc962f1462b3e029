package io.farwire.internal.runtime.os;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.internal.transport.LinkFixture;
import io.farwire.internal.transport.rdma.device.verbs.FakeSysfs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class LoopAffinityTest {
    private static final String FIRST = "{0, 1, 4, 5}";
    private static final String SECOND = "{2, 3, 6, 7}";

    @TempDir
    Path root;

    private final BitSet allowed = BitSet.valueOf(new long[] {0xff});

    @BeforeEach
    void twoSockets() throws IOException {
        numaNode(0, "0-1,4-5");
        numaNode(1, "2-3,6,7");
    }

    private void numaNode(int node, String cpus) throws IOException {
        new FakeSysfs(root).with("sys/devices/system/node/node" + node + "/cpulist", cpus);
    }

    private void card(String name, int node, String state) throws IOException {
        new FakeSysfs(root)
                .with("sys/class/infiniband/" + name + "/device/numa_node", String.valueOf(node))
                .with("sys/class/infiniband/" + name + "/ports/1/state", state);
    }

    private void card(String name, int node) throws IOException {
        card(name, node, "4: ACTIVE");
    }

    private List<String> boundLoops(Optional<String> device) {
        LoopAffinity affinity = LoopAffinity.read(root, device, allowed);
        return IntStream.range(0, 16)
                .mapToObj(affinity::cpusOf)
                .flatMap(Optional::stream)
                .map(BitSet::toString)
                .toList();
    }

    private List<String> boundLoops() {
        return boundLoops(Optional.empty());
    }

    @Test
    void loopsGoInTurnToTheNumaNodesWithCardsUntilTheyHaveHalfTheCpus() throws IOException {
        card("a", 1);
        card("b", 1);
        assertThat(boundLoops()).containsExactly(SECOND, SECOND);
        card("c", 0);
        assertThat(boundLoops()).containsExactly(FIRST, SECOND, FIRST, SECOND);
        assertThat(boundLoops(Optional.of("c"))).containsExactly(FIRST, FIRST);
    }

    @Test
    void aCardThatIsDownOrHasNoCpusNearItAttractsNoLoop() throws IOException {
        assertThat(boundLoops()).isEmpty();
        card("down", 0, "1: DOWN");
        card("nowhere", -1);
        numaNode(2, "");
        card("memory", 2);
        new FakeSysfs(root).with("sys/class/infiniband/rxe0/ports/1/state", "4: ACTIVE");
        assertThat(boundLoops()).isEmpty();
        card("a", 1);
        assertThat(boundLoops()).containsExactly(SECOND, SECOND);
    }

    @Test
    void loopsStayWithinTheCpusOfTheProcess() throws IOException {
        card("a", 1);
        allowed.clear(3, 8);
        assertThat(boundLoops()).containsExactly("{2}");
        allowed.clear(2);
        assertThat(boundLoops()).isEmpty();
    }

    @Test
    void nothingIsBoundWithOneNumaNodeOrWithFilesThatMakeNoSense() throws IOException {
        card("a", 0);
        numaNode(0, "0-7");
        assertThat(boundLoops()).isEmpty();
        numaNode(0, "some");
        assertThat(boundLoops()).isEmpty();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aThreadThatABoundLoopStartsCanHaveEveryCpuAgain() throws Exception {
        String all = cpusOf("self");
        BitSet real = Numa.processCpus();
        String one = String.valueOf(real.nextSetBit(0));
        numaNode(0, one);
        card("a", 0);
        LoopAffinity affinity = LoopAffinity.read(root, Optional.empty(), real);

        LinkFixture.inParallel(() -> {
            affinity.bind(0);
            LinkFixture.inParallel(
                    () -> {
                        assertThat(cpusOf("thread-self")).isEqualTo(one);
                        affinity.unbind();
                        assertThat(cpusOf("thread-self")).isEqualTo(all);
                    },
                    () -> {
                        affinity.bind(1);
                        assertThat(cpusOf("thread-self")).isEqualTo(all);
                    });
            assertThat(cpusOf("thread-self")).isEqualTo(one);
        });
    }

    private static String cpusOf(String task) throws IOException {
        String label = "Cpus_allowed_list:";
        return Files.readAllLines(Path.of("/proc", task, "status")).stream()
                .filter(line -> line.startsWith(label))
                .map(line -> line.substring(label.length()).strip())
                .findFirst()
                .orElseThrow();
    }
}
