package io.farwire.internal.connection.rma;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.RemoteRegion;
import io.farwire.SendResult;
import io.farwire.internal.lane.flow.Line;
import io.farwire.internal.runtime.blocking.LoopFuture;
import io.farwire.internal.runtime.concurrent.Quota;
import io.farwire.internal.runtime.config.parse.AllSettings;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdMap;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The grants that the peer has made to this end, and the lookups that wait for its answer. */
public final class RemoteGrants {
    /** Puts a WRITE at the head of a message, in that message's lane. */
    public interface Chain {
        SendResult send(RmaOperation write, MemorySegment message);
    }

    static final long BY_TOKEN = 0;
    static final long BY_ID = 1;
    /** The reasons of {@code NOT_FOUND}, by their number on the wire. */
    static final List<Code> REASONS = List.of(Code.UNKNOWN_REGION, Code.NO_MEMORY, Code.LIMIT);

    final Chain chain;
    private final Line line;
    private final RmaOperations operations;
    private final Map<Long, RemoteGrant> byToken = new ConcurrentHashMap<>();
    private final IdMap<CompletableFuture<RemoteRegion>> lookups = new IdMap<>();
    private final Quota quota;

    public RemoteGrants(Line line, RmaOperations operations, Chain chain) {
        this.line = line;
        this.operations = operations;
        this.chain = chain;
        this.quota = new Quota(operations.limit());
    }

    /** Any thread. */
    public CompletableFuture<RemoteRegion> lookup(long id) {
        return ask(BY_ID, id);
    }

    /** Any thread. A grant is usually here before its token, but one that is slow to register may not be. */
    public CompletableFuture<RemoteRegion> redeem(long token) {
        RemoteGrant known = byToken.get(token);
        return known != null ? CompletableFuture.completedFuture(known) : ask(BY_TOKEN, token);
    }

    private CompletableFuture<RemoteRegion> ask(long by, long value) {
        if (!quota.tryAcquire()) {
            return CompletableFuture.failedFuture(Failures.undelivered(
                    Code.LIMIT, quota.limit() + " lookups are waiting. Wait for some, or raise max-operations."));
        }
        CompletableFuture<RemoteRegion> found = new LoopFuture<>(line.loop);
        Runnable refuse = () -> {
            quota.release();
            found.completeExceptionally(line.refusedAsClosed());
        };
        boolean submitted = line.onLoop(() -> {
            if (line.cause() != null) {
                refuse.run();
            } else {
                long lookup = lookups.add(found);
                line.control
                        .begin(Frames.LOOKUP)
                        .word(lookup)
                        .word(by)
                        .word(value)
                        .send();
            }
        });
        if (!submitted) {
            refuse.run();
        }
        return found;
    }

    public void onGrant(Fields frame) {
        RemoteGrant.Descriptor terms = new RemoteGrant.Descriptor(
                frame.next(),
                frame.next(),
                frame.next(1, Long.MAX_VALUE, "a grant's length"),
                (int) frame.next() & AccessBits.ALL,
                frame.next(),
                (int) frame.next(),
                frame.next() != 0);
        Protocol.check(byToken.size() < line.config.get(AllSettings.MAX_GRANTS), "more grants than max-grants allows");
        Protocol.check(!byToken.containsKey(terms.token()), "the same grant twice");
        byToken.put(terms.token(), new RemoteGrant(this, line, operations, terms));
    }

    public void onFound(Fields frame) {
        long lookup = frame.next();
        RemoteGrant grant = known(byToken.get(frame.next()));
        settle(lookup).complete(grant);
    }

    public void onNotFound(Fields frame) {
        long lookup = frame.next();
        Code code = REASONS.get((int) frame.next(0, REASONS.size() - 1, "a reason"));
        settle(lookup).completeExceptionally(Failures.undelivered(code, "The peer says: " + frame.text()));
    }

    private CompletableFuture<RemoteRegion> settle(long lookup) {
        CompletableFuture<RemoteRegion> found = lookups.named(lookup, "a lookup");
        lookups.remove(lookup);
        quota.release();
        return found;
    }

    public void onRevoke(Fields frame) {
        known(byToken.remove(frame.next())).revoke();
    }

    private static RemoteGrant known(@Nullable RemoteGrant grant) {
        if (grant == null) {
            throw new ProtocolViolation("a frame about a grant that does not exist");
        }
        return grant;
    }

    public void end(FarwireException cause) {
        byToken.clear();
        lookups.all().forEach(found -> found.completeExceptionally(Failures.endedBy(cause, true)));
    }
}
