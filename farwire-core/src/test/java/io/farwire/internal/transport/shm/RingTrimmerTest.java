package io.farwire.internal.transport.shm;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.WaitPolicy;
import io.farwire.internal.runtime.config.Config;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.os.Mapping;
import io.farwire.internal.runtime.os.MemoryFiles;
import io.farwire.internal.runtime.os.OsException;
import io.farwire.internal.runtime.os.Sockets;
import io.farwire.internal.transport.LinkFixture;
import io.farwire.internal.transport.RecordingEnd;
import io.farwire.verbs.Verbs;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
@ParameterizedClass
@ValueSource(ints = {1024 * 1024, 32 * 1024})
class RingTrimmerTest {

    private static final int KIB = 1024;

    private final Queue<Runnable> jobs = new ArrayDeque<>();

    @AutoClose
    private final LinkFixture fixture;

    private final RecordingEnd.Pair pair;
    private final boolean isCrowded;
    private final Random random = new Random(1);
    private final List<RecordingEnd.Frame> sent = new ArrayList<>();

    RingTrimmerTest(int window) {
        Config config =
                Config.defaults().with(AllSettings.RECEIVE_WINDOW, window).with(AllSettings.SHM_RING_SIZE, KIB * KIB);
        fixture = new LinkFixture(config, WaitPolicy.SLEEP, jobs::add);
        pair = FakeUpgradeHost.connect(fixture);
        isCrowded = window < config.shmRingBytes();
    }

    @AfterEach
    void freeTheMappings() {
        fixture.close();
        work();
    }

    private void work() {
        while (!jobs.isEmpty()) {
            jobs.remove().run();
        }
    }

    private boolean offer(int length) {
        byte[] body = new byte[length];
        random.nextBytes(body);
        boolean accepted = pair.client().offer(1, body);
        if (accepted) {
            sent.add(RecordingEnd.Frame.of(1, body));
            pair.client().link.flush();
        }
        return accepted;
    }

    private void receiveAll() {
        fixture.runUntil(() -> pair.server().frames.size() == sent.size());
        assertThat(pair.server().frames).isEqualTo(sent);
        pair.server().frames.clear();
        sent.clear();
    }

    private void stream(int frames) {
        for (int frame = 0; frame < frames; frame++) {
            fixture.runUntil(() -> offer(20 * KIB));
        }
        receiveAll();
    }

    private void beatTwice() {
        for (int beat = 0; beat < 2; beat++) {
            pair.server().link.onBeat();
            pair.client().link.onBeat();
        }
    }

    /** A page that was given back reads as zeroes, and every frame here is random. */
    private long pagesWithData() {
        MemorySegment ring = pair.client().link.claimed();
        return LongStream.range(0, ring.byteSize() / (4 * KIB))
                .filter(page ->
                        ring.asSlice(page * 4 * KIB, 4 * KIB).mismatch(MemorySegment.ofArray(new byte[4 * KIB])) >= 0)
                .count();
    }

    @Test
    void aQuietRingKeepsOnlyItsFirstPageAndTheOneInUse() {
        stream(80);
        assertThat(pagesWithData()).isGreaterThan(250);

        beatTwice();
        work();

        assertThat(pagesWithData()).isLessThanOrEqualTo(2L * Math.max(1, Verbs.pageBytes() / (4 * KIB)));
        stream(80);
    }

    @Test
    void beatsGoOnUntilTheRingHasBeenTrimmed() {
        stream(3);

        assertThat(pair.client().link.onBeat()).isFalse();
        pair.server().link.onBeat();
        assertThat(pair.client().link.onBeat()).isTrue();
    }

    @Test
    void withASmallWindowOnlyABusyWriterUsesTheWholeRing() {
        for (int round = 0; round < 2; round++) {
            for (int beat = 0; beat < 6; beat++) {
                stream(10);
                pair.client().link.onBeat();
            }
            assertThat(pagesWithData() < 50).isEqualTo(isCrowded);

            stream(100);
            assertThat(pagesWithData()).isGreaterThan(250);

            beatTwice();
            work();
            fixture.client.loop().poll();
        }
    }

    @Test
    void aWorkerThatHasNotBegunHoldsNoFrameUp() {
        stream(10);
        beatTwice();
        assertThat(jobs).isNotEmpty();

        assertThat(offer(60 * KIB)).isTrue();
        work();

        receiveAll();
    }

    @Test
    void noOrderOfFramesBeatsAndWorkLosesAByte() {
        for (int step = 0; step < 3000; step++) {
            switch (random.nextInt(7)) {
                case 0 -> offer(random.nextInt(64 * KIB));
                case 1, 2 -> offer(random.nextInt(200));
                case 3 -> pair.client().link.onBeat();
                case 4 -> beatTwice();
                case 5 -> work();
                default -> receiveAll();
            }
        }
        receiveAll();
        assertThat(pair.client().failures).isEmpty();
    }

    @Test
    void theNextMappingTakesOverTheAddressesOfOneThatIsClosed() throws OsException {
        MemoryFiles files = new MemoryFiles(Sockets.of(fixture.client.loop()));
        // No ring has this size, so no other test takes the addresses.
        long bytes = 3 * 64 * KIB;
        List<Mapping> mappings = new ArrayList<>();
        for (byte mark = 1; mark <= 2; mark++) {
            int file = files.create(bytes);
            Mapping mapping = files.map(file, bytes);
            Sockets.close(file);
            mappings.add(mapping);
            mapping.memory().fill(mark);

            mapping.release();

            assertThat(mapping.memory().toArray(ValueLayout.JAVA_BYTE)).containsOnly(0);
        }
        assertThat(mappings.getLast().memory().address())
                .isEqualTo(mappings.getFirst().memory().address());
    }
}
