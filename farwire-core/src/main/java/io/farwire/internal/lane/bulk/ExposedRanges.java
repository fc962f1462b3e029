package io.farwire.internal.lane.bulk;

import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.transport.RemoteAccess;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.IdMap;
import org.jspecify.annotations.Nullable;

/** The ranges open to one peer. Each stays open until the peer releases it, so no transfer meets a dead key. */
public final class ExposedRanges {
    private final Line line;
    private final IdMap<ExposedRange> published = new IdMap<>();

    public ExposedRanges(Line line) {
        this.line = line;
    }

    public void open(ExposedRange opening) {
        RemoteAccess direct = cardOf(opening);
        if (direct != null) {
            direct.expose(opening);
        } else {
            opening.exposed(0, 0, 0);
        }
    }

    /** Returns the id by which the peer will use it and release it. */
    public long publish(ExposedRange opening) {
        opening.id = published.add(opening);
        return opening.id;
    }

    public void onRelease(Fields frame) {
        ExposedRange opening = published.named(frame.next(), "a grant");
        Protocol.check(opening.mayBeReleased(), "the release of a grant that was not revoked");
        published.remove(opening.id);
        withdraw(opening);
    }

    public void withdraw(ExposedRange opening) {
        RemoteAccess direct = cardOf(opening);
        if (direct != null) {
            direct.withdraw(opening);
            line.flushSoon();
        } else {
            opening.withdrawn();
        }
    }

    /** Null if no card takes part, as in a grant for atomic operations alone. */
    private @Nullable RemoteAccess cardOf(ExposedRange opening) {
        return opening.rights() == 0 ? null : line.direct;
    }

    /** The opening that a peer's operation names. A sound peer checks all this before it asks. */
    public ExposedRange checked(long id, int right, long offset, long length) {
        ExposedRange opening = published.named(id, "a grant");
        Protocol.check((opening.grantedRights() & right) != 0, "an operation that its grant does not allow");
        Protocol.check(
                offset >= 0 && length >= 0 && offset <= opening.length() - length, "an operation outside its grant");
        return opening;
    }
}
