package io.farwire.internal.transport.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.farwire.Connection;
import io.farwire.Handler;
import io.farwire.Loop;
import io.farwire.Node;
import io.farwire.Settings;
import io.farwire.testkit.Child;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A system call that captures errno allocates, unless the compiler happens to see through it. So here it may not. */
@EnabledOnOs(OS.LINUX)
class GarbageTest {
    private static final int ROUND_TRIPS = 2000;

    @ParameterizedTest
    @CsvSource({"tcp, spin", "tcp, sleep", "shm, sleep"})
    void theSystemCallsOfARoundTripAllocateNothing(String transport, String wait) {
        List<String> command = Child.javaCommand(List.of("-XX:TieredStopAtLevel=1"), Program.class, transport, wait);
        long bytes = Long.parseLong(Child.run(command.toArray(String[]::new)).strip());
        assertThat(bytes).as("bytes, of which one call would take 40").isLessThan(ROUND_TRIPS);
    }

    /** Prints the least that the client allocated in any of a few spells. */
    static final class Program {
        private static final ThreadMXBean THREAD = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        private static final Duration WAIT = Duration.ofSeconds(10);

        private int echoes;

        void main(String[] arguments) throws Exception {
            try (Node node = Node.open(
                            Settings.builder().set("wait", arguments[1]).build());
                    Loop loop = node.newLoop()) {
                Handler echo = Connection::trySend;
                var listener = node.listen(arguments[0] + "://127.0.0.1:0", _ -> echo);
                Connection server = loop.connect(listener.address().toString(), (_, _) -> echoes++);
                MemorySegment message = node.buffer(64).segment();
                long least = Long.MAX_VALUE;
                for (int spell = 0; spell < 3; spell++) {
                    long before = THREAD.getCurrentThreadAllocatedBytes();
                    for (int end = echoes + ROUND_TRIPS; echoes < end; ) {
                        roundTrip(loop, server, message);
                    }
                    least = Math.min(least, THREAD.getCurrentThreadAllocatedBytes() - before);
                }
                IO.println(least);
            }
        }

        private void roundTrip(Loop loop, Connection server, MemorySegment message) {
            int before = echoes;
            var _ = server.trySend(message);
            while (echoes == before) {
                if (loop.poll(WAIT) == 0) {
                    throw new AssertionError("No echo came.");
                }
            }
        }
    }
}
