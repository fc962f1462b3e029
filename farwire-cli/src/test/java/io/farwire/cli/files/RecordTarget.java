package io.farwire.cli.files;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.farwire.cli.common.Failure;
import io.farwire.testkit.Fuzz;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;

/** The file protocol: a true transfer, garbled by the input. Whatever gets through must be safe to store. */
public final class RecordTarget {
    private static final byte[] TRANSFER = transfer();

    private RecordTarget() {}

    private static byte[] transfer() {
        try {
            var tape = new RecordedMessages();
            tape.enter("a.").file(".b", "text").enter("c").file("d", "");
            tape.symlink("e", "../f").hardLink("g", "a.", ".b").begin("h", "x");
            tape.writer.hole(9);
            tape.writer.end();
            tape.writer.leave();
            tape.writer.leave();
            tape.writer.finish(0);
            return tape.bytes();
        } catch (IOException impossible) {
            throw new UncheckedIOException(impossible);
        }
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider input) throws IOException {
        byte[] garbled = TRANSFER.clone();
        for (int flips = input.consumeInt(0, 3); flips > 0; flips--) {
            garbled[input.consumeInt(0, garbled.length - 1)] = input.consumeByte();
        }
        int length = input.consumeBoolean() ? garbled.length : input.consumeInt(0, garbled.length);
        byte[] rest = input.consumeRemainingAsBytes();
        TransferResult.decode(rest);
        var sink = new CheckingSink();
        var parser = new RecordParser(sink);
        try {
            if (parser.parse(ByteBuffer.wrap(garbled, 0, length)).isPresent()) {
                if (!sink.isAtRest()) {
                    throw new AssertionError("The transfer ended in the middle of something.");
                }
                Fuzz.reach("finished");
            }
            parser.parse(ByteBuffer.wrap(rest));
        } catch (Failure refused) {
            Fuzz.reach(refused.getMessage().contains("checksum") ? "damaged" : "refused");
        }
    }
}
