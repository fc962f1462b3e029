package io.farwire.internal.lane.bulk;

import io.farwire.internal.delivery.RemoteMemory;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.IdMap;

/** The ranges open to one peer. Each stays open until the peer releases it, so no transfer meets a dead key. */
public final class ExposedRanges {
    private final RemoteMemory remote;
    private final IdMap<ExposedRange> ranges = new IdMap<>();

    private int offers;

    public ExposedRanges(RemoteMemory remote) {
        this.remote = remote;
    }

    public boolean hasCard() {
        return remote.hasCard();
    }

    boolean hasRoomForOffer() {
        return offers < Fetcher.MAX_FETCHES;
    }

    void countOffers(int change) {
        offers += change;
    }

    /** If it is refused, its owner calls {@link #forget}. */
    public void open(ExposedRange range) {
        range.isPublished = false;
        range.id = ranges.add(range);
        cardsOf(range).expose(range);
    }

    /** Returns the id by which the peer will use it and release it. */
    public long publish(ExposedRange range) {
        range.isPublished = true;
        return range.id;
    }

    public void forget(ExposedRange range) {
        range.isPublished = false;
        ranges.remove(range.id);
    }

    public void onRelease(Fields frame) {
        ExposedRange range = published(frame.next());
        Protocol.check(
                range.mayBeReleased(), "the release of a grant that was not revoked, or of an arena that is in use");
        withdraw(range);
    }

    public void withdraw(ExposedRange range) {
        forget(range);
        cardsOf(range).withdraw(range);
    }

    /** No card takes part in a grant for atomic operations alone. */
    private RemoteMemory cardsOf(ExposedRange range) {
        return range.rights() == 0 ? RemoteMemory.NONE : remote;
    }

    private ExposedRange published(long id) {
        ExposedRange range = ranges.named(id, "a grant");
        Protocol.check(range.isPublished, "a frame about a grant that does not exist");
        return range;
    }

    /** The range that a peer's operation names. A sound peer checks all this before it asks. */
    public ExposedRange checked(long id, int right, long offset, long length) {
        ExposedRange range = published(id);
        Protocol.check((range.grantedRights() & right) != 0, "an operation that its grant does not allow");
        Protocol.check(
                offset >= 0 && length >= 0 && offset <= range.length() - length, "an operation outside its grant");
        return range;
    }
}
