package io.farwire.internal.connection.rma;

import io.farwire.Access;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.Grant;
import io.farwire.Region;
import io.farwire.internal.lane.bulk.ExposedRanges;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.runtime.blocking.Promises;
import io.farwire.internal.runtime.config.ConnectionSettings;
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

    private final Regions regions;
    private final ExposedRanges ranges;
    private final Promises promises;
    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;
    private final ConnectionSettings settings;
    private final int limit;
    private final Map<Long, LocalGrant> byToken = new ConcurrentHashMap<>();
    private final Map<Long, LocalGrant> byId = new ConcurrentHashMap<>();
    /** It starts at random, so that a token from another connection, or from before a restart, matches nothing. */
    private final AtomicLong nextToken;

    private int waitingLookups;

    public LocalGrants(
            Regions regions,
            ExposedRanges ranges,
            Promises promises,
            ControlFrameWriter control,
            ConnectionScheduler scheduler,
            ConnectionSettings settings,
            int peerMaxGrants,
            long firstToken) {
        this.regions = regions;
        this.ranges = ranges;
        this.promises = promises;
        this.control = control;
        this.scheduler = scheduler;
        this.settings = settings;
        this.limit = Math.min(settings.maxGrants(), peerMaxGrants);
        this.nextToken = new AtomicLong(firstToken);
    }

    /** Any thread. */
    public Grant grant(OptionalLong id, Region region, long offset, long length, Access... rights) {
        if (!(region instanceof LocalRegion local) || !local.belongsTo(regions)) {
            throw new IllegalArgumentException("This region belongs to another node.");
        }
        LocalGrant grant = newGrant(RegionRange.of(local, offset, length, rights), nextToken.getAndIncrement(), id);
        if (id.isPresent() && byId.putIfAbsent(id.getAsLong(), grant) != null) {
            grant.end(scheduler.refusedAsClosed());
            throw Regions.alreadyAnnounced(id.getAsLong());
        }
        start(grant);
        return grant;
    }

    private LocalGrant newGrant(RegionRange range, long token, OptionalLong id) {
        LocalGrant grant = new LocalGrant(
                this,
                regions,
                ranges,
                promises,
                control,
                scheduler,
                settings.revokeTimeout(),
                range.region(),
                token,
                id);
        grant.cover(range.region().join(grant), range.offset(), range.length(), range.rights());
        return grant;
    }

    private void start(LocalGrant grant) {
        byToken.put(grant.token, grant);
        if (byToken.size() > limit) {
            grant.end(Failures.undelivered(
                    Code.LIMIT,
                    "The connection has " + limit + " grants. Revoke some, or raise max-grants at both ends."));
        } else if (!scheduler.onLoop(grant::open)) {
            grant.end(scheduler.refusedAsClosed());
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
        Protocol.check(waitingLookups < settings.maxOperations(), "more lookups than max-operations allows");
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
        if (!scheduler.isOpen()) {
            return;
        }
        if (failure instanceof FarwireException refusal) {
            notFound(lookup, refusal.code(), refusal.getMessage());
        } else if (grant.isRevoked()) {
            notFound(lookup, Code.UNKNOWN_REGION, "The grant was revoked.");
        } else {
            control.begin(Frames.FOUND).word(lookup).word(grant.token).send();
        }
    }

    private void notFound(long lookup, Code code, String why) {
        int reason = RemoteGrants.REASONS.indexOf(RemoteGrants.REASONS.contains(code) ? code : Code.NO_MEMORY);
        control.begin(Frames.NOT_FOUND).word(lookup).word(reason).text(why).send();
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
            issued = shared.issue(range -> newGrant(range, shared.token(), OptionalLong.empty()));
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
