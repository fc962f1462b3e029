package io.farwire.faults;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.testkit.Await;
import io.farwire.testkit.Lab;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.lang.foreign.StructLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** What this process holds, as the kernel, the C library and the JVM count it, and never as Farwire does. */
record Footprint(Map<String, Long> counts) {
    static final String NATIVE = "native KiB";
    static final String HEAP = "heap KiB";
    static final String PINNED = "pinned KiB";

    /** The JVM's own needs move by a few MiB as it compiles, and pools keep what the busiest moment needed. */
    private static final Map<String, Long> SLACK = Map.of(NATIVE, 8L * 1024, HEAP, 4L * 1024);

    private static final StructLayout MALLINFO =
            MemoryLayout.structLayout(Collections.nCopies(10, JAVA_LONG).toArray(MemoryLayout[]::new));
    private static final int MAPPED_BYTES = 4;
    private static final int USED_BYTES = 7;

    static Footprint measure() throws IOException {
        Map<String, Long> counts = new TreeMap<>(Lab.devices().isEmpty() ? Map.of() : Lab.resources());
        System.gc();
        counts.put(
                HEAP, (Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory()) / 1024);
        counts.put(NATIVE, mallocBytes() / 1024);
        counts.put(PINNED, pinnedKib(ProcessHandle.current().pid()));
        counts.put("descriptors", Lab.openDescriptors());
        counts.put("threads", threads());
        counts.put("shared mappings", sharedMappings());
        return new Footprint(counts);
    }

    /** Measures once the nodes' idle workers have left, and with them whatever they had still to free. */
    static Footprint atRest() throws IOException {
        Await.until("the workers to leave", () -> threadNames().noneMatch(name -> name.startsWith("farwire-worker")));
        return measure();
    }

    long get(String name) {
        return counts.get(name);
    }

    Footprint without(String... names) {
        Map<String, Long> rest = new TreeMap<>(counts);
        rest.keySet().removeAll(Set.of(names));
        return new Footprint(rest);
    }

    Footprint lessNative(long bytes) {
        Map<String, Long> rest = new TreeMap<>(counts);
        rest.merge(NATIVE, -bytes / 1024, Long::sum);
        return new Footprint(rest);
    }

    /** Waits until the process holds no more than it did here, and returns what it holds. */
    Footprint awaitLevel() throws Exception {
        return awaitLevel(Footprint::atRest);
    }

    Footprint awaitLevel(Callable<Footprint> measure) throws Exception {
        long start = System.nanoTime();
        Footprint now = measure.call();
        while (!covers(now)) {
            assertThat(Duration.ofNanos(System.nanoTime() - start))
                    .withFailMessage("There were %s, and now there are %s.", this, now)
                    .isLessThan(Await.DEADLINE);
            Thread.sleep(Duration.ofSeconds(2));
            now = measure.call();
        }
        return now;
    }

    private boolean covers(Footprint later) {
        return counts.keySet().stream().allMatch(name -> later.get(name) <= get(name) + SLACK.getOrDefault(name, 0L));
    }

    static long pinnedKib(long pid) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + pid + "/status")).stream()
                .filter(line -> line.startsWith("VmPin:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }

    /** The JDK keeps a thread for a minute after it has waited for a child. */
    private static long threads() {
        return threadNames().filter(name -> !name.startsWith("process reaper")).count();
    }

    private static Stream<String> threadNames() {
        return Thread.getAllStackTraces().keySet().stream().map(Thread::getName);
    }

    private static long sharedMappings() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains(" rw-s "))
                .count();
    }

    /** Arenas, libibverbs and the JVM itself all take their memory from malloc. */
    @SuppressWarnings("restricted")
    private static long mallocBytes() {
        Linker linker = Linker.nativeLinker();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment info = (MemorySegment) linker.downcallHandle(
                            linker.defaultLookup().findOrThrow("mallinfo2"), FunctionDescriptor.of(MALLINFO))
                    .invokeExact((SegmentAllocator) arena);
            return info.getAtIndex(JAVA_LONG, MAPPED_BYTES) + info.getAtIndex(JAVA_LONG, USED_BYTES);
        } catch (Throwable failure) {
            throw new AssertionError("mallinfo2 failed.", failure);
        }
    }

    @Override
    public String toString() {
        return counts.toString();
    }
}
