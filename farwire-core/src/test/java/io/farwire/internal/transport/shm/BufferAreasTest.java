package io.farwire.internal.transport.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.fail;

import io.farwire.Buffer;
import io.farwire.FarwireException;
import io.farwire.WaitPolicy;
import io.farwire.internal.lane.bulk.OfferFetcher;
import io.farwire.internal.lane.bulk.SharedBuffers;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.runtime.memory.Memory;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.BufferAreas;
import io.farwire.internal.transport.LinkFixture;
import io.farwire.internal.transport.RecordingEnd;
import io.farwire.internal.wire.Fields;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
class BufferAreasTest {
    private static final int MIB = 1 << 20;

    @AutoClose
    private final LinkFixture fixture = new LinkFixture(true, WaitPolicy.SLEEP);

    private final RecordingEnd.Pair pair = FakeUpgradeHost.connect(fixture);
    private final MemoryBudget budget = fixture.node.pool().budget();

    @AutoClose("end")
    private final SharedBuffers buffers = new SharedBuffers(pair.client().link.bufferAreas(), fixture.node.pool());

    @AutoClose
    private final BufferAreas.Mapped atServer =
            Objects.requireNonNull(pair.server().link.bufferAreas().map());

    private final List<FarwireException> losses = new ArrayList<>();
    private int fetched;

    @AutoClose("end")
    private final OfferFetcher fetcher = new OfferFetcher(
            pair.server().link.bufferAreas(),
            (_, _, _) -> fail("It went by a READ."),
            budget,
            scheduler(),
            new Counters());

    private ConnectionScheduler scheduler() {
        ConnectionScheduler scheduler = new ConnectionScheduler(fixture.server.loop());
        scheduler.drive(new ConnectionScheduler.Driver() {
            @Override
            public void pump() {}

            @Override
            public void flush() {}

            @Override
            public void fail(FarwireException cause) {
                throw new AssertionError(cause);
            }

            @Override
            public void lose(FarwireException cause) {
                losses.add(cause);
            }

            @Override
            public void callbackFailed(Throwable thrown) {
                throw new AssertionError(thrown);
            }
        });
        return scheduler;
    }

    private void offer(long offset, int length) {
        GatherList target = new GatherList();
        target.add(Memory.lent(MemorySegment.ofArray(new byte[length])), 0, length);
        Fields rest = new Fields().of(MemorySegment.ofArray(new long[] {offset}), 0, Long.BYTES);
        fetcher.fetch(target, 1, rest, (_, _) -> fetched++);
    }

    private Buffer filled(int value) {
        Buffer buffer = buffers.take(MIB);
        buffer.segment().fill((byte) value);
        return buffer;
    }

    private int seenByServer(long offset) {
        return atServer.peers().get(JAVA_BYTE, offset);
    }

    @Test
    void anAreaGivesItsPagesBackOnlyOnceItHasBeenEmptyForABeat() {
        budget.limit(4 * MIB);
        Buffer held = filled(1);
        assertThat(buffers.onBeat()).isTrue();
        assertThat(buffers.onBeat()).isTrue();
        held.close();
        assertThat(buffers.onBeat()).as("may rest").isFalse();
        assertThat(seenByServer(MIB - 1)).isOne();
        assertThat(budget.tryReserveArena(1)).isFalse();

        assertThat(buffers.onBeat()).as("may rest").isTrue();

        assertThat(seenByServer(MIB - 1)).isZero();
        assertThat(budget.tryReserveArena(MIB)).isTrue();
    }

    @Test
    void pastAQuarterOfTheBudgetBuffersComeFromThePool() {
        budget.limit(6 * MIB);
        try (Buffer _ = filled(1);
                Buffer second = filled(2)) {
            assertThat(seenByServer(0)).isOne();
            assertThat(seenByServer(MIB)).isZero();
            assertThat(second.segment().get(JAVA_BYTE, 0)).isEqualTo((byte) 2);
        }
    }

    @Test
    void theEndOfTheLinkShowsBeforeTheBufferIsFree() {
        budget.limit(4 * MIB);
        try (Buffer held = filled(1)) {
            assertThat(atServer.isPeerHolding()).isTrue();

            pair.client().link.close();
            buffers.end();

            assertThat(atServer.isPeerHolding()).isFalse();
            assertThat(pair.client().link.bufferAreas().map()).isNull();
            assertThat(held.segment().get(JAVA_BYTE, MIB - 1)).isOne();
        }
        assertThat(budget.tryReserveArena(MIB)).isTrue();
    }

    @Test
    void aPeerThatTakesItsBuffersBackIsLostEvenIfItKeepsTheLink() {
        try (Buffer _ = filled(1)) {
            offer(0, MIB);
            assertThat(fetcher.pump()).isTrue();

            // The server's loop is not polled, so it never sees the socket end.
            pair.client().link.close();

            assertThat(fetcher.pump()).isFalse();
        }
        assertThat(fetched).isZero();
        assertThat(losses).extracting(FarwireException::code).containsExactly(FarwireException.Code.PEER_LOST);
    }

    @Test
    void theReceiverKeepsItsReservationForAsLongAsThePagesExist() {
        budget.limit(16 * MIB);
        try (Buffer _ = filled(1)) {
            offer(0, MIB);
            while (fetcher.pump()) {
                fetcher.onBeat();
            }
        }
        assertThat(fetched).isOne();
        assertThat(budget.tryReserveArena(2 * MIB + 1)).isFalse();

        assertThat(buffers.onBeat()).isFalse();
        assertThat(buffers.onBeat()).isTrue();
        assertThat(budget.tryReserveArena(3 * MIB + 1)).isFalse();
        fetcher.onBeat();

        assertThat(budget.tryReserveArena(4 * MIB)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, Long.MIN_VALUE, BufferAreas.BYTES - 99, Long.MAX_VALUE})
    void anOfferOutsideTheAreaIsAViolation(long offset) {
        assertThatThrownBy(() -> offer(offset, 100))
                .isInstanceOf(ProtocolViolation.class)
                .hasMessageContaining("a shared buffer's offset");
    }
}
