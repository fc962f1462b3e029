package io.farwire.fuzz;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.farwire.FarwireException;
import io.farwire.Transport;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.transport.tcp.StreamParser;
import io.farwire.internal.wire.Hello;
import io.farwire.internal.wire.Wire;
import io.farwire.testkit.Fuzz;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** The TCP stream's parser: it must find the same frames, and the same fault, wherever the stream is cut. */
public final class StreamTarget {
    private static final byte[] HELLO =
            Hello.of(Config.defaults(), Set.of(Transport.TCP)).encodeFrame();

    private StreamTarget() {}

    public static void fuzzerTestOneInput(FuzzedDataProvider input) {
        int step = input.consumeInt(1, 40);
        byte[] start = input.consumeBoolean() ? HELLO : new byte[0];
        byte[] rest = input.consumeRemainingAsBytes();
        MemorySegment stream = MemorySegment.ofArray(ByteBuffer.allocate(start.length + rest.length)
                .put(start)
                .put(rest)
                .array());
        FuzzFixture.check(
                parse(stream, step).equals(parse(stream, Integer.MAX_VALUE)),
                "Cutting the stream changed its meaning.");
    }

    private static List<Object> parse(MemorySegment stream, int step) {
        List<Object> events = new ArrayList<>();
        var parser = new StreamParser((tag, memory, offset, length) -> {
            FuzzFixture.check(Wire.isLegal(Wire.header(tag, length)), "An illegal frame was delivered.");
            events.add(List.of(tag, memory.asSlice(offset, length).asByteBuffer()));
            Fuzz.reach(tag == Hello.TAG ? "hello" : "frame");
        });
        try {
            for (long arrived = 0, used = 0; arrived < stream.byteSize(); ) {
                arrived = Math.min(stream.byteSize(), arrived + step);
                used += parser.parse(stream.asSlice(0, arrived), used, (int) (arrived - used));
            }
        } catch (FarwireException refused) {
            FuzzFixture.checkCause(refused);
            events.add(refused.code());
        }
        return events;
    }
}
