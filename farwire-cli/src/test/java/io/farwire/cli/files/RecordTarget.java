package io.farwire.cli.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.farwire.cli.common.Failure;
import io.farwire.testkit.Fuzz;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;

/** The file protocol: a true transfer, garbled by the input. Whatever gets through must be safe to store. */
public final class RecordTarget implements RecordParser.Sink {
    private static final byte[] TRANSFER = transfer();

    private int depth;
    private boolean inFile;

    private RecordTarget() {}

    private static byte[] transfer() {
        try {
            var tape = new RecordedMessages();
            tape.enter("a.").file(".b", "text").enter("c").file("d", "");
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
        var sink = new RecordTarget();
        var parser = new RecordParser(sink);
        try {
            if (parser.parse(ByteBuffer.wrap(garbled, 0, length)).isPresent()) {
                check(sink.depth == 0 && !sink.inFile, "The transfer ended in the middle of something.");
                Fuzz.reach("finished");
            }
            parser.parse(ByteBuffer.wrap(rest));
        } catch (Failure refused) {
            Fuzz.reach(refused.getMessage().contains("checksum") ? "damaged" : "refused");
        }
    }

    @Override
    public void enter(byte[] name, int mode) {
        checkEntry(name, mode);
        check(++depth <= Records.MAX_DEPTH, "The tree is too deep.");
    }

    @Override
    public void leave() {
        check(!inFile && --depth >= 0, "It left the top folder.");
    }

    @Override
    public void begin(byte[] name, int mode) {
        checkEntry(name, mode);
        inFile = true;
    }

    @Override
    public void data(ByteBuffer bytes) {
        check(inFile, "Data came outside a file.");
    }

    @Override
    public void end() {
        abandon();
    }

    @Override
    public void abandon() {
        check(inFile, "A file ended that had not begun.");
        inFile = false;
    }

    private void checkEntry(byte[] name, int mode) {
        String text = new String(name, ISO_8859_1);
        check(
                !List.of("", ".", "..").contains(text) && text.indexOf('/') < 0 && text.indexOf(0) < 0,
                "A name is a path.");
        check(!inFile && (mode & ~Records.PERMISSION_BITS) == 0, "An entry is inside a file, or has special bits.");
    }

    private static void check(boolean kept, String otherwise) {
        if (!kept) {
            throw new AssertionError(otherwise);
        }
    }
}
