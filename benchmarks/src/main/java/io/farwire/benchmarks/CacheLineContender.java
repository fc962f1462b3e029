package io.farwire.benchmarks;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.VarHandle;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.BooleanSupplier;

/** The floor for a round trip through shared memory: one word out in one cache line, and back in another. */
final class CacheLineContender implements PairedContender {
    private static final VarHandle WORD = ValueLayout.JAVA_LONG.varHandle();
    private static final long OUT = 0;
    private static final long BACK = 256;

    @Override
    public Server listen(Job job) throws IOException {
        Path file = Files.createTempFile(Path.of("/dev/shm"), "farwire-bench-", "");
        MemorySegment words = map(file);
        return new Server() {
            @Override
            public String address() {
                return file.toString();
            }

            @Override
            public void serveWhile(BooleanSupplier hasTurn) {
                for (long echoed = (long) WORD.getAcquire(words, BACK); hasTurn.getAsBoolean(); ) {
                    long seen = (long) WORD.getAcquire(words, OUT);
                    if (seen == echoed) {
                        Thread.onSpinWait();
                    } else {
                        echoed = seen;
                        WORD.setRelease(words, BACK, seen);
                    }
                }
            }

            @Override
            public void deleteFiles() throws IOException {
                Files.delete(file);
            }
        };
    }

    @Override
    public Client connect(Job job, String address) throws IOException {
        MemorySegment words = map(Path.of(address));
        return new Client() {
            private long sent;

            @Override
            public void run(Meter meter, long nanos) throws Exception {
                meter.roundTrips(this::ping, nanos);
            }

            private void ping() {
                WORD.setRelease(words, OUT, ++sent);
                while ((long) WORD.getAcquire(words, BACK) != sent) {
                    Thread.onSpinWait();
                }
            }
        };
    }

    private static MemorySegment map(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file, READ, WRITE)) {
            return channel.map(FileChannel.MapMode.READ_WRITE, 0, 2 * BACK, Arena.ofAuto());
        }
    }
}
