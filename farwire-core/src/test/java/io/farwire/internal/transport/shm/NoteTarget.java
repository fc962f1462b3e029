package io.farwire.internal.transport.shm;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.farwire.FarwireException.Code;
import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.transport.LinkFixture;
import io.farwire.testkit.Fuzz;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;

/** The two real ends of an upgrade to shared memory, with real sockets, and the input garbling their notes. */
public final class NoteTarget {
    private static final Config CONFIG = Config.defaults().with(AllSettings.SHM_RING_SIZE, 2 * Ring.MIN_BYTES);
    private static final int MAX_NOTES = 8;

    private final FuzzedDataProvider input;
    private final LinkFixture fixture;
    private final FakeUpgradeHost client;
    private final FakeUpgradeHost server;

    private NoteTarget(FuzzedDataProvider input, LinkFixture fixture) {
        this.input = input;
        this.fixture = fixture;
        client = new FakeUpgradeHost(fixture, true);
        server = new FakeUpgradeHost(fixture, false);
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider input) throws IOException {
        long before = socketsAndMemory();
        try (LinkFixture fixture = new LinkFixture(CONFIG, WaitPolicy.SLEEP)) {
            new NoteTarget(input, fixture).play();
        }
        if (socketsAndMemory() != before) {
            throw new AssertionError("A socket or the shared memory outlived the upgrade.");
        }
    }

    private void play() {
        try {
            for (int notes = 0; notes < MAX_NOTES && (client.hasNote() || server.hasNote()); notes++) {
                boolean fromClient = client.hasNote();
                garble((fromClient ? client : server).nextNote(), fromClient ? server : client);
            }
        } catch (RuntimeException thrown) {
            if (Failures.of(thrown).code() != Code.PROTOCOL) {
                throw thrown;
            }
            Fuzz.reach("PROTOCOL");
            return;
        }
        if (client.probe.link != null && server.probe.link != null) {
            client.probe.send(1, new byte[] {42});
            fixture.runUntil(() -> !server.probe.frames.isEmpty());
            Fuzz.reach("linked");
        }
        for (FakeUpgradeHost end : new FakeUpgradeHost[] {client, server}) {
            if (end.reason != null) {
                Fuzz.reach(end.reason.name());
            }
        }
    }

    @SuppressWarnings("ByteBufferBackingArray") // Each note wraps a whole array.
    private void garble(ByteBuffer note, FakeUpgradeHost to) {
        byte[] bytes = note.array();
        switch (input.consumeInt(0, 11)) {
            case 1, 2 -> bytes[input.consumeInt(0, bytes.length - 1)] ^= input.consumeByte();
            case 3 -> note.putInt(0, input.consumeInt(0, ShmAttempt.MAPPED + 1));
            case 4 -> {
                if (bytes.length > Integer.BYTES) {
                    note.putInt(Integer.BYTES, 1 << input.consumeInt(0, 31));
                }
            }
            case 5 -> bytes = Arrays.copyOf(bytes, input.consumeInt(0, bytes.length + 8));
            case 6 -> deliver(bytes, to);
            case 7 -> deliver(bytes, to == client ? server : client);
            case 8 ->
                deliver(
                        ShmAttempt.note(input.consumeInt(ShmAttempt.OFFER, ShmAttempt.MAPPED), 40)
                                .putInt(Ring.MIN_BYTES)
                                .array(),
                        to);
            default -> {}
        }
        deliver(bytes, to);
    }

    private static void deliver(byte[] note, FakeUpgradeHost to) {
        to.attempt.onNote(ByteBuffer.wrap(note).order(ByteOrder.LITTLE_ENDIAN));
    }

    /** Other descriptors come and go as the JVM loads classes. */
    private static long socketsAndMemory() throws IOException {
        long count = Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains("memfd:"))
                .count();
        try (DirectoryStream<Path> descriptors = Files.newDirectoryStream(Path.of("/proc/self/fd"))) {
            for (Path descriptor : descriptors) {
                try {
                    String target = Files.readSymbolicLink(descriptor).toString();
                    count += target.startsWith("socket:") || target.contains("memfd:") ? 1 : 0;
                } catch (NoSuchFileException closedMeanwhile) {
                    // It was another thread's, and so none of the upgrade's.
                }
            }
        }
        return count;
    }
}
