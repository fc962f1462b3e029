package io.farwire.fuzz;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.farwire.FarwireException;
import io.farwire.internal.delivery.encryption.SessionKeys;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Wire;
import io.farwire.testkit.Fuzz;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Records between two ends, which the input garbles. It may also be a peer that has the key, and puts anything in its records. */
public final class EncryptedLinkTarget implements Link.Receiver {
    private static final byte[] SECRET = new byte[64];

    private final List<byte[]> delivered = new ArrayList<>();
    private FarwireException failure;

    private EncryptedLinkTarget() {}

    public static void fuzzerTestOneInput(FuzzedDataProvider input) {
        try (var stage = new FuzzFixture()) {
            new EncryptedLinkTarget().play(input, stage);
            stage.checkNothingIsLeft();
        }
    }

    private void play(FuzzedDataProvider input, FuzzFixture stage) {
        List<byte[]> records = new ArrayList<>();
        Link sender = new SessionKeys(SECRET, true)
                .encrypt(new FakeLink((_, body) -> records.add(body), null), 0, stage.loop, this);
        FakeLink wire = new FakeLink((_, _) -> {}, null);
        Link receiver = new SessionKeys(SECRET, false).encrypt(wire, 0, stage.loop, this);

        List<byte[]> sent = new ArrayList<>();
        boolean malformed = false;
        for (int frames = input.consumeInt(1, 6); frames > 0; frames--) {
            byte[] body = input.consumeBytes(input.consumeInt(0, 40));
            long at = sender.claim(body.length);
            MemorySegment.copy(body, 0, sender.claimed(), ValueLayout.JAVA_BYTE, at, body.length);
            sender.commit(Frames.WHOLE, body.length);
            sent.add(body);
            if (input.consumeInt(0, 15) == 15) {
                malformed = true;
                sender.claimed().set(Wire.LONG, at - Wire.HEADER_BYTES, input.consumeLong());
            }
            if (input.consumeBoolean()) {
                sender.flush();
            }
        }
        sender.flush();

        boolean garbled = false;
        for (byte[] record : records) {
            byte[] passed = switch (input.consumeInt(0, 7)) {
                case 5 -> Arrays.copyOf(record, input.consumeInt(0, 200));
                case 6 -> input.pickValue(records);
                case 7 -> changed(record, input);
                default -> record;
            };
            garbled |= !Arrays.equals(passed, record);
            wire.arrive(Frames.RECORD, passed);
        }
        stage.settle();
        sender.close();
        receiver.close();

        if (failure != null) {
            FuzzFixture.checkCause(failure);
        }
        if (malformed) {
            Fuzz.reach("malformed");
            return;
        }
        FuzzFixture.check(garbled == (failure != null), "Only a garbled record breaks the link, and each does.");
        FuzzFixture.check(
                garbled ? delivered.size() < sent.size() : delivered.size() == sent.size(),
                "The wrong number of frames came.");
        FuzzFixture.check(
                Arrays.deepEquals(
                        delivered.toArray(), sent.subList(0, delivered.size()).toArray()),
                "A frame came that was not sent.");
        Fuzz.reach(garbled ? "refused" : "frame");
    }

    private static byte[] changed(byte[] record, FuzzedDataProvider input) {
        byte[] copy = record.clone();
        copy[input.consumeInt(0, copy.length - 1)] = input.consumeByte();
        return copy;
    }

    @Override
    public void onFrame(int tag, MemorySegment memory, long offset, int length) {
        delivered.add(memory.asSlice(offset, length).toArray(ValueLayout.JAVA_BYTE));
    }

    @Override
    public void onSpace() {}

    @Override
    public void onBroken(FarwireException cause) {
        failure = cause;
    }
}
