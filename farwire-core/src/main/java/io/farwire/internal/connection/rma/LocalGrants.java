package io.farwire.internal.connection.rma;

import io.farwire.Access;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Grant;
import io.farwire.Region;
import io.farwire.internal.lane.bulk.ExposedRanges;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The grants that this end has made on one connection, and the answers to the peer's lookups. */
public final class LocalGrants {
    final Regions regions;
    final ExposedRanges openings;

    private final Line line;
    private final int limit;
    private final Map<Long, LocalGrant> byToken = new ConcurrentHashMap<>();
    private final Map<Long, LocalGrant> byId = new ConcurrentHashMap<>();
    /** It starts at random, so that a token from another connection, or from before a restart, matches nothing. */
    private final AtomicLong nextToken;

    private int waitingLookups;

    public LocalGrants(Line line, Regions regions, ExposedRanges openings, int peerMaxGrants) {
        this.line = line;
        this.regions = regions;
        this.openings = openings;
        this.limit = Math.min(line.config.get(AllSettings.MAX_GRANTS), peerMaxGrants);
        this.nextToken = new AtomicLong(line.node.random().nextLong());
    }

    /** Any thread. */
    public Grant grant(OptionalLong id, Region region, long offset, long length, Access... rights) {
        if (!(region instanceof LocalRegion local) || !local.belongsTo(line.pool)) {
            throw new IllegalArgumentException("This region belongs to another node.");
        }
        LocalGrant grant = new LocalGrant(
                this, line, RegionRange.of(local, offset, length, rights), nextToken.getAndIncrement(), id);
        if (id.isPresent() && byId.putIfAbsent(id.getAsLong(), grant) != null) {
            grant.end(line.refusedAsClosed());
            throw Regions.alreadyAnnounced(id.getAsLong());
        }
        start(grant);
        return grant;
    }

    private void start(LocalGrant grant) {
        byToken.put(grant.token, grant);
        if (byToken.size() > limit) {
            grant.end(Failures.undelivered(
                    Code.LIMIT,
                    "The connection has " + limit + " grants. Revoke some, or raise max-grants at both ends."));
        } else if (!line.onLoop(grant::open)) {
            grant.end(line.refusedAsClosed());
        }
    }

    void unlist(LocalGrant grant) {
        grant.announcedId.ifPresent(id -> byId.remove(id, grant));
    }

    void forget(LocalGrant grant) {
        unlist(grant);
        byToken.remove(grant.token, grant);
    }

    public void onLookup(Fields frame) {
        long lookup = frame.next();
        boolean isId = frame.next(RemoteGrants.BY_TOKEN, RemoteGrants.BY_ID, "a kind of lookup") == RemoteGrants.BY_ID;
        long value = frame.next();
        Protocol.check(
                waitingLookups < line.config.get(AllSettings.MAX_OPERATIONS),
                "more lookups than max-operations allows");
        LocalGrant grant = isId ? announced(value) : byToken.get(value);
        if (grant == null) {
            notFound(
                    lookup,
                    Code.UNKNOWN_REGION,
                    "Nothing is granted under %s %d.".formatted(isId ? "id" : "token", value));
            return;
        }
        waitingLookups++;
        grant.whenReady(failure -> answer(lookup, grant, failure));
    }

    private void answer(long lookup, LocalGrant grant, @Nullable Throwable failure) {
        waitingLookups--;
        if (line.cause() != null) {
            return;
        }
        if (failure instanceof FarwireException refusal) {
            notFound(lookup, refusal.code(), refusal.getMessage());
        } else if (grant.isRevoked()) {
            notFound(lookup, Code.UNKNOWN_REGION, "The grant was revoked.");
        } else {
            line.control.begin(Frames.FOUND).word(lookup).word(grant.token).send();
        }
    }

    private void notFound(long lookup, Code code, String why) {
        int reason = RemoteGrants.REASONS.indexOf(RemoteGrants.REASONS.contains(code) ? code : Code.NO_MEMORY);
        line.control.begin(Frames.NOT_FOUND).word(lookup).word(reason).text(why).send();
    }

    private @Nullable LocalGrant announced(long id) {
        LocalGrant own = byId.get(id);
        Announcement shared = own == null ? regions.find(id) : null;
        if (shared == null) {
            return own;
        }
        LocalGrant issued = byToken.get(shared.token());
        if (issued != null) {
            return issued;
        }
        try {
            issued = shared.issue(range -> new LocalGrant(this, line, range, shared.token(), OptionalLong.empty()));
        } catch (IllegalStateException regionJustReleased) {
            return null;
        }
        if (issued != null) {
            start(issued);
        }
        return issued;
    }

    /** The link is closed, so no access can land. */
    public void end(FarwireException cause) {
        List.copyOf(byToken.values()).forEach(grant -> grant.end(Failures.endedBy(cause, true)));
    }
}
