package io.farwire.internal.runtime.os;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * Which CPUs each of a node's own loops runs on. The loops go in turn to the NUMA nodes that have an active card. A NUMA node
 * gets no more loops than half its CPUs, rounded up, and the loops that are left over may run anywhere.
 */
public final class LoopAffinity {
    /** Leaves every thread as it is, and makes no native call. */
    public static final LoopAffinity NONE = new LoopAffinity(List.of());

    private static final String CARDS = "sys/class/infiniband";

    private final List<BitSet> cpusOfLoop;

    private LoopAffinity(List<BitSet> cpusOfLoop) {
        this.cpusOfLoop = cpusOfLoop;
    }

    /** Reads this machine's layout. If {@code device} is given, no other card counts. */
    public static LoopAffinity ofMachine(Optional<String> device) {
        Path root = Path.of("/");
        return Files.exists(root.resolve(CARDS)) ? read(root, device, Numa.processCpus()) : NONE;
    }

    /** A machine whose files cannot be read has no loop bound. */
    static LoopAffinity read(Path root, Optional<String> device, BitSet allowed) {
        try {
            List<BitSet> near = new ArrayList<>();
            for (int node : nodesWithCards(root, device)) {
                BitSet cpus = parseList(text(root.resolve("sys/devices/system/node/node" + node + "/cpulist")));
                cpus.and(allowed);
                near.add(cpus);
            }
            // The machine has one NUMA node, or the process is confined to one already.
            return near.contains(allowed) ? NONE : new LoopAffinity(inTurn(near));
        } catch (IOException | UncheckedIOException | NumberFormatException _) {
            return NONE;
        }
    }

    private static List<BitSet> inTurn(List<BitSet> near) {
        List<BitSet> order = new ArrayList<>();
        int most = near.stream().mapToInt(BitSet::cardinality).max().orElse(0);
        for (int taken = 0; taken < most; taken += 2) {
            for (BitSet cpus : near) {
                if (taken < cpus.cardinality()) {
                    order.add(cpus);
                }
            }
        }
        return order;
    }

    private static Set<Integer> nodesWithCards(Path root, Optional<String> device) throws IOException {
        Set<Integer> nodes = new TreeSet<>();
        for (Path card : list(root.resolve(CARDS))) {
            // A software card has no such file, and one whose place is unknown says -1.
            Path node = card.resolve("device/numa_node");
            if (device.map(card::endsWith).orElse(true) && Files.exists(node) && isActive(card)) {
                nodes.add(Integer.parseInt(text(node)));
            }
        }
        nodes.remove(-1);
        return nodes;
    }

    private static boolean isActive(Path card) throws IOException {
        for (Path port : list(card.resolve("ports"))) {
            if (text(port.resolve("state")).endsWith("ACTIVE")) {
                return true;
            }
        }
        return false;
    }

    /** Reads the kernel's form, such as {@code 0-7,16-23}. It is empty for a NUMA node that has only memory. */
    private static BitSet parseList(String list) {
        BitSet cpus = new BitSet();
        for (String range : list.isEmpty() ? new String[0] : list.split(",", -1)) {
            String[] ends = range.split("-", 2);
            cpus.set(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]) + 1);
        }
        return cpus;
    }

    private static List<Path> list(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.toList();
        }
    }

    private static String text(Path file) throws IOException {
        return Files.readString(file).strip();
    }

    /** Binds the calling thread, which is to run the loop of this number. If the kernel refuses or the heap is full, it stays as it is. */
    public void bind(int loop) {
        try {
            if (!cpusOfLoop.isEmpty()) {
                Numa.confineTo(cpusOf(loop).orElseGet(Numa::processCpus));
            }
        } catch (OutOfMemoryError _) {
            // The thread is only slower where it is, and others count on it to run.
        }
    }

    Optional<BitSet> cpusOf(int loop) {
        return loop < cpusOfLoop.size() ? Optional.of(cpusOfLoop.get(loop)) : Optional.empty();
    }

    /** Gives the calling thread all the process's CPUs, since a thread inherits the binding of the loop that starts it. */
    public void unbind() {
        bind(cpusOfLoop.size());
    }
}
