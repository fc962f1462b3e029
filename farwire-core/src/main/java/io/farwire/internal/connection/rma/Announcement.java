package io.farwire.internal.connection.rma;

import io.farwire.Grant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A grant to all peers. It costs a connection nothing until that peer looks it up, and gets a grant of its own. */
final class Announcement implements Grant {
    private final Regions regions;
    private final long id;
    private final RegionRange range;
    private final long token;
    private final Set<LocalGrant> issued = new LinkedHashSet<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private boolean revoked;

    Announcement(Regions regions, long id, RegionRange range, long token) {
        this.regions = regions;
        this.id = id;
        this.range = range;
        this.token = token;
    }

    private synchronized boolean isIssued() {
        return !issued.isEmpty();
    }

    /** Makes one connection's grant, or returns null if this has just been revoked. */
    synchronized @Nullable LocalGrant issue(Function<RegionRange, LocalGrant> maker) {
        if (revoked) {
            return null;
        }
        LocalGrant grant = maker.apply(range);
        issued.add(grant);
        var _ = grant.ended.thenRun(() -> forget(grant));
        return grant;
    }

    private synchronized void forget(LocalGrant grant) {
        issued.remove(grant);
    }

    @Override
    public long token() {
        return token;
    }

    @Override
    public CompletableFuture<Void> ready() {
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public CompletableFuture<Void> revoke() {
        List<LocalGrant> open;
        synchronized (this) {
            if (revoked) {
                return endOfUse();
            }
            revoked = true;
            open = List.copyOf(issued);
        }
        regions.retract(id, this);
        var _ = Regions.revokeAll(open).thenRun(() -> {
            range.region().leave(this);
            ended.complete(null);
        });
        return endOfUse();
    }

    private CompletableFuture<Void> endOfUse() {
        return regions.endOfUse(ended, ended, this::isIssued);
    }

    @Override
    public void close() {
        regions.await(revoke());
    }
}
