package io.farwire.internal.delivery;

import io.farwire.internal.delivery.path.RemoteKeys;
import io.farwire.internal.runtime.loop.DeferredTask;
import io.farwire.internal.runtime.loop.EventLoop;
import io.farwire.internal.runtime.memory.GatherList;
import io.farwire.internal.transport.RemoteAccess.Registration;
import io.farwire.internal.transport.Transfer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Objects;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Cuts transfers into stripes, and gives each to the card that would finish it first. A card gets more only as it finishes, so
 * each carries in proportion to its rate. What a failed card had in flight is repeated.
 */
final class Striper {
    /** A card is left out while it would take this many times as long as the best. */
    private static final int MOST_SLOWNESS = 2;

    private static final int FRAMED_BYTES = 64 << 10;
    private static final long NOT_IN_SEQUENCE = Long.MAX_VALUE;
    private static final long UNTIMED = Long.MIN_VALUE;
    private static final GatherList NO_PARTS = new GatherList();

    /** Part of a transfer, on one card. */
    final class Stripe extends Transfer {
        private @Nullable RangeTransfer whole;
        private @Nullable Path path;
        private long from;
        private long started;

        /** Any frame past this position in the sequence went behind it on its own queue pair. */
        private long position;

        /** Where the card's completion proves nothing, the number of the ping whose answer does. Otherwise zero. */
        private long provingPing;

        Stripe() {
            super(NO_PARTS);
        }

        long bytes() {
            return limit - from;
        }

        private RangeTransfer whole() {
            return Objects.requireNonNull(whole);
        }

        @Override
        public void completed(long atomicResult) {
            try {
                onCardDone(this, Objects.requireNonNull(path));
            } catch (RuntimeException | Error thrown) {
                owner.crash(thrown);
            }
        }
    }

    private final EventLoop loop;
    private final int largestStripe;
    private final List<Path> cards;
    private final SequencedSender sender;
    private final Delivery.Owner owner;
    private final Runnable flushSoon;
    private final LongConsumer onTraffic;
    private final ArrayDeque<Stripe> spare = new ArrayDeque<>(0);

    /** Stripes of READs whose card has failed. */
    private final ArrayDeque<Stripe> toRepeat = new ArrayDeque<>(0);

    private final ArrayDeque<RangeTransfer> finished = new ArrayDeque<>(0);
    private final DeferredTask report = DeferredTask.of(this::report);

    /** Whether the last {@link #choose} found that a card will be able to, if not now. */
    private boolean worthWaiting;

    /** Whether a transfer has had to wait since the owner was last told of space. */
    private boolean isSpaceWanted;

    /** @param cards the paths with a card, as they are at any time */
    Striper(
            EventLoop loop,
            int largestStripe,
            List<Path> cards,
            SequencedSender sender,
            Delivery.Owner owner,
            Runnable flushSoon,
            LongConsumer onTraffic) {
        this.loop = loop;
        this.largestStripe = largestStripe;
        this.cards = cards;
        this.sender = sender;
        this.owner = owner;
        this.flushSoon = flushSoon;
        this.onTraffic = onTraffic;
    }

    /** As {@link RemoteMemory#register}. */
    Registration register(long range, GatherList parts, boolean cardWrites) {
        Registration best = Registration.REFUSED;
        for (int i = 0; i < cards.size() && best != Registration.READY; i++) {
            Registration answer = register(cards.get(i), range, parts, cardWrites);
            best = answer == Registration.REFUSED ? best : answer;
        }
        return best;
    }

    private static Registration register(Path path, long range, GatherList parts, boolean cardWrites) {
        return path.keys.has(range) ? path.card().register(parts, cardWrites) : Registration.REFUSED;
    }

    /** As {@link RemoteMemory#start}. */
    boolean start(RangeTransfer transfer) {
        boolean started = tryStart(transfer);
        isSpaceWanted |= !started;
        return started;
    }

    private boolean tryStart(RangeTransfer transfer) {
        while (transfer.assigned < transfer.limit && transfer.outcome != RangeTransfer.Outcome.INTERRUPTED) {
            Path path = choose(transfer, transfer.limit - transfer.assigned);
            if (path != null ? !assign(transfer, path) : worthWaiting || !goOnWithoutCard(transfer)) {
                return false;
            }
        }
        if (transfer.kind == RangeTransfer.Kind.ORDERED_WRITE && transfer.unordered > 0) {
            return false;
        }
        seal(transfer);
        return true;
    }

    /** As {@link RemoteMemory#giveUp}. */
    void seal(RangeTransfer transfer) {
        transfer.sealed = true;
        if (transfer.stripes == 0) {
            finished.add(transfer);
            loop.defer(report);
        }
    }

    private void report() {
        try {
            for (RangeTransfer transfer; (transfer = finished.poll()) != null; ) {
                transfer.completed(transfer.outcome);
            }
        } catch (RuntimeException | Error thrown) {
            owner.crash(thrown);
        }
    }

    /** Returns false if it has to wait. */
    private boolean goOnWithoutCard(RangeTransfer transfer) {
        if (transfer.isRead()) {
            transfer.outcome = RangeTransfer.Outcome.INTERRUPTED;
            return true;
        }
        if (!sender.isOpen()) {
            return false;
        }
        long from = transfer.assigned;
        transfer.assigned = Math.min(from + FRAMED_BYTES, transfer.limit);
        transfer.outcome = RangeTransfer.Outcome.SENT_IN_FRAMES;
        sender.sendInFrames(transfer, from, transfer.assigned);
        flushSoon.run();
        return true;
    }

    /** The card for the next stripe, or null. */
    private @Nullable Path choose(RangeTransfer transfer, long bytes) {
        Path only = cards.size() == 1 ? cards.getFirst() : staysOnOneCard(transfer) ? sender.current() : null;
        if (only != null && only.isCard()) {
            Registration answer = register(only, transfer.range, transfer.parts, transfer.isRead());
            worthWaiting = answer != Registration.REFUSED;
            if (worthWaiting || cards.size() == 1) {
                return answer == Registration.READY && only.load.hasSoleSpace(bytes) ? only : null;
            }
        }
        return soonest(transfer, bytes);
    }

    /** Waiting for other cards would cost a short ordered WRITE more than they add. */
    private boolean staysOnOneCard(RangeTransfer transfer) {
        return transfer.kind == RangeTransfer.Kind.ORDERED_WRITE
                && transfer.limit - transfer.first <= largestStripe / 2;
    }

    private @Nullable Path soonest(RangeTransfer transfer, long bytes) {
        long now = loop.nanoTime();
        Path chosen = null;
        double chosenNanos = Double.POSITIVE_INFINITY;
        double bestNanos = Double.POSITIVE_INFINITY;
        worthWaiting = false;
        for (int i = 0; i < cards.size(); i++) {
            Path path = cards.get(i);
            Registration answer = register(path, transfer.range, transfer.parts, transfer.isRead());
            worthWaiting |= answer != Registration.REFUSED;
            if (answer != Registration.READY) {
                continue;
            }
            if (path.load.isWorthTiming(bytes) && path.load.needsTrial(now)) {
                return path;
            }
            double nanos = path.load.nanosToFinish(Math.min(bytes, path.load.stripeBytes()));
            bestNanos = Math.min(bestNanos, nanos);
            if (!path.load.isFull() && (chosen == null || nanos < chosenNanos)) {
                chosen = path;
                chosenNanos = nanos;
            }
        }
        return chosenNanos <= MOST_SLOWNESS * bestNanos ? chosen : null;
    }

    /** Returns false if the link took none of it. */
    private boolean assign(RangeTransfer transfer, Path path) {
        long most =
                cards.size() == 1 || staysOnOneCard(transfer) ? path.load.soleStripeBytes() : path.load.stripeBytes();
        Stripe stripe = spare.isEmpty() ? new Stripe() : spare.pop();
        stripe.whole = transfer;
        stripe.parts = transfer.parts;
        stripe.kind = transfer.isRead() ? Transfer.Kind.READ : Transfer.Kind.WRITE;
        stripe.from = transfer.assigned;
        stripe.limit = Math.min(
                transfer.assigned + Math.min(most, RemoteKeys.reachFrom(transfer.offset + transfer.assigned)),
                transfer.limit);
        transfer.unordered++;
        if (!launch(stripe, path)) {
            transfer.unordered--;
            recycle(stripe);
            return false;
        }
        transfer.assigned = stripe.limit;
        transfer.stripes++;
        onTraffic.accept(stripe.bytes());
        return true;
    }

    private boolean launch(Stripe stripe, Path path) {
        RangeTransfer whole = stripe.whole();
        stripe.path = path;
        stripe.staged = stripe.from;
        stripe.remoteAddress = path.keys.address(whole.range) + whole.offset;
        stripe.remoteKey = path.keys.key(whole.range, whole.offset + stripe.from);
        stripe.position = NOT_IN_SEQUENCE;
        stripe.provingPing = 0;
        stripe.started = path.load.isWorthTiming(stripe.bytes()) ? loop.nanoTime() : UNTIMED;
        if (!stage(stripe, path) && stripe.staged == stripe.from) {
            path.load.staging = null;
            return false;
        }
        path.load.add(stripe);
        return true;
    }

    private boolean stage(Stripe stripe, Path path) {
        boolean staged = path.card().start(stripe);
        path.load.staging = staged ? null : stripe;
        if (staged && !stripe.whole().isRead() && path.equals(sender.current())) {
            stripe.position = sender.position();
            stripe.whole().unordered--;
        }
        flushSoon.run();
        return staged;
    }

    /** Goes on with whatever waited for space on this path, or for a key. */
    void resume(Path path) {
        Stripe staging = path.load.staging;
        if (staging != null && cards.contains(path)) {
            stage(staging, path);
        }
        repeatReads();
    }

    private void repeatReads() {
        for (Stripe stripe; (stripe = toRepeat.peek()) != null; ) {
            Path path = choose(stripe.whole(), stripe.bytes());
            if (path != null ? !launch(stripe, path) : worthWaiting) {
                return;
            }
            toRepeat.remove();
            if (path == null) {
                stripe.whole().outcome = RangeTransfer.Outcome.INTERRUPTED;
                finish(stripe);
            }
        }
    }

    private void onCardDone(Stripe stripe, Path path) {
        if (stripe.whole().isRead() || path.card().writesCompleteInPlace()) {
            retire(stripe, path);
            return;
        }
        stripe.provingPing = path.pings() + 1;
        path.ping();
    }

    /** The peer's loop has seen a frame that followed some WRITEs, so they are in place. */
    void onPong(Path path) {
        // Stripes complete in order, so those that wait for an answer are the oldest.
        for (Stripe oldest; (oldest = path.load.stripes.peek()) != null && oldest.provingPing != 0; ) {
            if (oldest.provingPing > path.pongs()) {
                path.ping();
                return;
            }
            retire(oldest, path);
        }
    }

    private void retire(Stripe stripe, Path path) {
        path.load.remove(stripe);
        if (stripe.started != UNTIMED) {
            path.load.measure(stripe.bytes(), stripe.started, loop.nanoTime());
        }
        path.moved(stripe.bytes());
        finish(stripe);
        repeatReads();
        if (isSpaceWanted) {
            isSpaceWanted = false;
            owner.onSpace();
        }
    }

    private void finish(Stripe stripe) {
        RangeTransfer whole = stripe.whole();
        whole.unordered -= stripe.position == NOT_IN_SEQUENCE ? 1 : 0;
        recycle(stripe);
        if (--whole.stripes == 0 && whole.sealed) {
            whole.completed(whole.outcome);
        }
    }

    private void recycle(Stripe stripe) {
        stripe.whole = null;
        stripe.path = null;
        stripe.parts = NO_PARTS;
        spare.push(stripe);
    }

    /**
     * Both ends have closed a failed path, so nothing that it carried can still land. A WRITE is repeated unless the peer has taken
     * a frame that followed it: then it is in place, and the peer may have used that memory for something else since.
     */
    void repeatWrites(Path path, long taken, Backlog backlog) {
        for (Stripe stripe : path.load.stripes) {
            if (!stripe.whole().isRead() && taken <= stripe.position) {
                stripe.whole().outcome = RangeTransfer.Outcome.SENT_IN_FRAMES;
                backlog.addWrite(stripe.whole(), stripe.from, stripe.limit);
            }
        }
    }

    /** After {@link #repeatWrites}. It may run the application's code. */
    void release(Path path) {
        for (Stripe stripe; (stripe = path.load.stripes.poll()) != null; ) {
            if (stripe.whole().isRead()) {
                toRepeat.add(stripe);
            } else {
                finish(stripe);
            }
        }
        repeatReads();
    }

    /** Reports nothing more. */
    void close() {
        finished.clear();
        toRepeat.clear();
    }
}
