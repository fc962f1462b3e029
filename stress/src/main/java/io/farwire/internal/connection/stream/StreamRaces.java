package io.farwire.internal.connection.stream;

import io.farwire.Buffer;
import io.farwire.Limits;
import io.farwire.Transport;
import io.farwire.internal.lane.Payload;
import io.farwire.internal.lane.Payloads;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.wire.Hello;
import io.farwire.spi.StreamConnection;
import io.farwire.stress.Fixtures;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.reflect.Proxy;
import java.util.Optional;
import java.util.Set;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.Expect;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** The loop adds to a stream while another thread reads it. */
public final class StreamRaces {
    private StreamRaces() {}

    /** Two bytes arrive one by one, in one chunk. The result: the bytes in the order read. */
    @JCStressTest
    @Outcome(id = "1, 2", expect = Expect.ACCEPTABLE)
    @State
    public static class Bytes {
        private static final MemoryPool POOL = new MemoryPool(0, Runnable::run);
        private static final Payload ONE = oneByte(1);
        private static final Payload TWO = oneByte(2);

        private final StreamInput inbox = new StreamInput(POOL);
        private final MemorySegment read = MemorySegment.ofArray(new byte[2]);
        private long count;

        private static Payload oneByte(int value) {
            Memory block = POOL.take(1);
            block.base().set(ValueLayout.JAVA_BYTE, block.offset(), (byte) value);
            return Payloads.of(block, 1);
        }

        @Actor
        public void loop() {
            inbox.add(ONE);
            inbox.add(TWO);
        }

        @Actor
        public void reader() {
            count = inbox.copyTo(read);
        }

        @Arbiter
        public void rest(II_Result result) {
            var _ = inbox.copyTo(read.asSlice(count));
            result.r1 = read.get(ValueLayout.JAVA_BYTE, 0);
            result.r2 = read.get(ValueLayout.JAVA_BYTE, 1);
            inbox.clear();
        }
    }

    /** A message fills the inbox as the reader empties it. The result: whether bytes are left, and it is paused. */
    @JCStressTest
    @Outcome(
            id = {"true, true", "false, false"},
            expect = Expect.ACCEPTABLE)
    @State
    public static class Pausing {
        private static final int BYTES = 1 << 20;
        private static final MemoryPool POOL = Fixtures.pool();
        private static final Payload MESSAGE = Payloads.of(POOL.take(BYTES), BYTES);
        private static final Limits LIMITS = Hello.of(Config.defaults(), Set.of(Transport.TCP));

        private final StreamEngine engine = new StreamEngine(POOL, () -> {});
        private volatile boolean paused;
        private final StreamConnection connection = (StreamConnection) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {StreamConnection.class},
                (_, method, _) -> answer(method.getName()));

        public Pausing() {
            engine.onStreamOpen(connection);
        }

        private Object answer(String method) {
            switch (method) {
                case "pause" -> paused = true;
                case "resume" -> paused = false;
                default -> {}
            }
            return method.equals("peerWindow") ? BYTES : LIMITS;
        }

        @Actor
        public void loop() {
            engine.onMessage(connection, MESSAGE);
        }

        @Actor
        public void reader() {
            Optional.ofNullable(engine.readInPlace()).ifPresent(Buffer::close);
        }

        @Arbiter
        public void check(ZZ_Result result) {
            result.r1 = engine.available() > 0;
            result.r2 = paused;
        }
    }
}
