package io.farwire.internal.lane.bulk;

import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.IdMap;
import org.jspecify.annotations.Nullable;

/** The ranges open to one peer. Each stays open until the peer releases it, so no transfer meets a dead key. */
public final class ExposedRanges {
    private final @Nullable RemoteAccess remote;
    private final ConnectionScheduler scheduler;
    private final IdMap<ExposedRange> published = new IdMap<>();

    public ExposedRanges(@Nullable RemoteAccess remote, ConnectionScheduler scheduler) {
        this.remote = remote;
        this.scheduler = scheduler;
    }

    public void open(ExposedRange range) {
        RemoteAccess card = cardOf(range);
        if (card != null) {
            card.expose(range);
        } else {
            range.exposed(0, 0, 0);
        }
    }

    /** Returns the id by which the peer will use it and release it. */
    public long publish(ExposedRange range) {
        range.id = published.add(range);
        return range.id;
    }

    public void onRelease(Fields frame) {
        ExposedRange range = published.named(frame.next(), "a grant");
        Protocol.check(range.mayBeReleased(), "the release of a grant that was not revoked");
        published.remove(range.id);
        withdraw(range);
    }

    public void withdraw(ExposedRange range) {
        RemoteAccess card = cardOf(range);
        if (card != null) {
            card.withdraw(range);
            scheduler.flushSoon();
        } else {
            range.withdrawn();
        }
    }

    /** Null if no card takes part, as in a grant for atomic operations alone. */
    private @Nullable RemoteAccess cardOf(ExposedRange range) {
        return range.rights() == 0 ? null : remote;
    }

    /** The range that a peer's operation names. A sound peer checks all this before it asks. */
    public ExposedRange checked(long id, int right, long offset, long length) {
        ExposedRange range = published.named(id, "a grant");
        Protocol.check((range.grantedRights() & right) != 0, "an operation that its grant does not allow");
        Protocol.check(
                offset >= 0 && length >= 0 && offset <= range.length() - length, "an operation outside its grant");
        return range;
    }
}
