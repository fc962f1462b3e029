package io.farwire.internal.delivery.encryption;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.FarwireException;
import io.farwire.fuzz.FakeLink;
import io.farwire.fuzz.FakeRemoteAccess;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.transport.Link;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.Wire;
import io.farwire.sim.Simulation;
import io.farwire.testkit.Recording;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class EncryptedLinkTest {
    private static final int RECORDS_PER_KEY = 3;

    private final EventLoop loop = new Simulation(1).newLoop();

    private final class End implements Link.Receiver {
        final List<byte[]> records = new ArrayList<>();
        final List<String> texts = new ArrayList<>();
        final FakeLink wire = new FakeLink((_, body) -> records.add(body), new FakeRemoteAccess());
        final Link link;
        FarwireException failure;
        int spaces;

        End(boolean isClient, int path, long recordsPerKey) {
            link = new SessionKeys(new byte[64], isClient, recordsPerKey).encrypt(wire, path, loop, this);
        }

        End(boolean isClient, int path) {
            this(isClient, path, RECORDS_PER_KEY);
        }

        End say(String... words) {
            Stream.of(words).forEach(word -> link.send(Frames.WHOLE, word.getBytes(UTF_8)));
            return this;
        }

        End hear(End peer) {
            peer.records.forEach(record -> wire.arrive(Frames.RECORD, record));
            loop.poll();
            return this;
        }

        @Override
        public void onFrame(int tag, MemorySegment memory, long offset, int length) {
            texts.add(new String(memory.asSlice(offset, length).toArray(ValueLayout.JAVA_BYTE), UTF_8));
        }

        @Override
        public void onSpace() {
            spaces++;
        }

        @Override
        public void onBroken(FarwireException cause) {
            failure = cause;
        }
    }

    @Test
    void noTwoRecordsOfAConnectionShareAKeyAndANonce() {
        String[] same = Collections.nCopies(10, "the same").toArray(String[]::new);
        List<String> all = Stream.of(new End(true, 0), new End(false, 0), new End(true, 1), new End(false, 1))
                .flatMap(end -> end.say(same).records.stream())
                .map(HexFormat.of()::formatHex)
                .toList();

        assertThat(all).hasSize(40).doesNotHaveDuplicates();
    }

    @Test
    void aRecordIsGoodOnlyOnItsOwnPathAndInItsOwnDirection() {
        End client = new End(true, 1).say("hello");

        assertThat(new End(false, 1).hear(client).texts).containsExactly("hello");
        for (End other : List.of(new End(false, 2), new End(true, 1))) {
            assertThat(other.hear(client).texts).isEmpty();
            assertThat(other.failure).hasMessageContaining("not authentic");
        }
    }

    @Test
    void bothEndsRenewTheKeyAfterTheSameRecord() {
        End client = new End(true, 0).say("1", "2", "3", "4", "5", "6", "7");

        assertThat(new End(false, 0).hear(client).texts).hasSize(7);
        assertThat(new End(false, 0, Long.MAX_VALUE).hear(client).texts).containsExactly("1", "2", "3");
    }

    @Test
    void theRecordsOfALaterPathAndOfALaterKeyAreAsRecorded() {
        try (var recording = new Recording("records")) {
            new End(true, 2, 1).say("first", "second").records.forEach(record -> recording.pass("client", record));
            new End(false, 2, 1).say("first").records.forEach(record -> recording.pass("server", record));
        }
    }

    @Test
    void whatThePeerHasNotTakenComesBackAsPlaintextAcrossKeysAndWithTheOpenRecord() {
        End client = new End(true, 0).say("1", "2", "3", "4");
        client.wire.full = true;
        client.say("5", "6");

        client.link.history().forEachUnacknowledged(client::onFrame);

        assertThat(client.texts).containsExactly("1", "2", "3", "4", "5", "6");
        assertThat(client.link.history().sentBytes()).isEqualTo(6L * Wire.footprint(1));
    }

    @Test
    void framesThatWaitForSpaceLeaveByThemselvesInOneRecord() {
        End client = new End(true, 0);
        client.wire.full = true;
        client.say("1", "2");
        assertThat(client.link.claimImmediate(1)).isEqualTo(Link.NO_SPACE);

        client.wire.makeSpace();

        assertThat(client.records).hasSize(1);
        assertThat(client.spaces).isOne();
        assertThat(new End(false, 0).hear(client).texts).containsExactly("1", "2");
    }
}
