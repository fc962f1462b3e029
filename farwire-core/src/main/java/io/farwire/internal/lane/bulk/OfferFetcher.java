package io.farwire.internal.lane.bulk;

import io.farwire.Completion;
import io.farwire.FarwireException;
import io.farwire.Metric;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.runtime.memory.MemoryBudget;
import io.farwire.internal.runtime.stats.Counters;
import io.farwire.internal.transport.BufferAreas;
import io.farwire.internal.wire.Fields;
import java.util.ArrayDeque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Fetches what the peer offers: by one copy if it lies in the peer's {@link SharedBuffers}, and otherwise by a READ. */
public final class OfferFetcher {
    private static final class Copy {
        @Nullable
        GatherList target;

        @Nullable
        Completion done;

        long source;
        long copied;
    }

    private final BufferAreas areas;
    private final Fetcher reads;
    private final MemoryBudget budget;
    private final ConnectionScheduler scheduler;
    private final Counters counters;

    /** Each lane bounds its own fetches. */
    private final ArrayDeque<Copy> copies = new ArrayDeque<>(0);

    private final ArrayDeque<Copy> spares = new ArrayDeque<>(0);

    private BufferAreas.@Nullable Mapped mapped;

    /** Reading a page that the peer never wrote would allocate it, at this end's expense. */
    private long reservedBytes;

    public OfferFetcher(
            BufferAreas areas, Fetcher reads, MemoryBudget budget, ConnectionScheduler scheduler, Counters counters) {
        this.areas = areas;
        this.reads = reads;
        this.budget = budget;
        this.scheduler = scheduler;
        this.counters = counters;
    }

    /**
     * The caller keeps the target until it is done, or the connection has ended.
     *
     * @param rest what follows the range in the offer
     */
    public void fetch(GatherList target, long rangeId, Fields rest, Completion done) {
        long length = target.totalBytes();
        long source = rest.remaining() == 0 ? -1 : rest.next(0, BufferAreas.BYTES - length, "a shared buffer's offset");
        if (source < 0 || !canReach(source + length)) {
            reads.fetch(target, rangeId, done);
            return;
        }
        Copy copy = spares.isEmpty() ? new Copy() : spares.pop();
        copy.target = target;
        copy.done = done;
        copy.source = source;
        copy.copied = 0;
        copies.add(copy);
        scheduler.pumpSoon();
    }

    private boolean canReach(long end) {
        if (mapped == null) {
            mapped = areas.map();
        }
        if (mapped == null || (end > reservedBytes && !budget.tryReserveArena(end - reservedBytes))) {
            return false;
        }
        reservedBytes = Math.max(reservedBytes, end);
        return true;
    }

    /** Copies for one iteration. Returns whether it copied anything. */
    public boolean pump() {
        Copy copy = copies.peek();
        if (copy == null || mapped == null) {
            return false;
        }
        GatherList target = Objects.requireNonNull(copy.target);
        long bytes = Math.min(target.totalBytes() - copy.copied, ConnectionScheduler.QUANTUM_BYTES);
        target.write(copy.copied, mapped.peers(), copy.source + copy.copied, bytes);
        counters.add(Metric.BYTES_COPIED, bytes);
        copy.copied += bytes;
        if (!mapped.isPeerHolding()) {
            copies.clear();
            scheduler.lose(new FarwireException(
                    FarwireException.Code.PEER_LOST, "The peer ended the link, and took its shared buffers back."));
            return false;
        }
        scheduler.pumpSoon();
        if (copy.copied == target.totalBytes()) {
            spares.push(copies.remove());
            Objects.requireNonNull(copy.done).onComplete(0, null);
        }
        return true;
    }

    /** Frees the budget for other connections, once the peer has given its area's pages back. */
    public void onBeat() {
        if (reservedBytes > 0 && copies.isEmpty() && mapped != null && mapped.hasPeerDiscarded(reservedBytes)) {
            endReservation();
        }
    }

    private void endReservation() {
        budget.releaseArena(reservedBytes);
        reservedBytes = 0;
    }

    /** The link has closed. */
    public void end() {
        copies.clear();
        endReservation();
        if (mapped != null) {
            mapped.close();
            mapped = null;
        }
    }
}
