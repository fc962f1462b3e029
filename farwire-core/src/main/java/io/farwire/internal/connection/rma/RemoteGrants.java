package io.farwire.internal.connection.rma;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import io.farwire.RemoteRegion;
import io.farwire.internal.connection.send.AsyncSender;
import io.farwire.internal.connection.send.MessageSender;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.lane.flow.WaitingOperations;
import io.farwire.internal.runtime.blocking.Promises;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.failure.Protocol;
import io.farwire.internal.runtime.failure.ProtocolViolation;
import io.farwire.internal.runtime.memory.MemoryPool;
import io.farwire.internal.runtime.memory.WaitingBytes;
import io.farwire.internal.wire.Fields;
import io.farwire.internal.wire.Frames;
import io.farwire.internal.wire.IdMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The grants that the peer has made to this end, and the lookups that wait for its answer. */
public final class RemoteGrants {

    static final long BY_TOKEN = 0;
    static final long BY_ID = 1;
    /** The reasons of {@code NOT_FOUND}, by their number on the wire. */
    static final List<Code> REASONS = List.of(Code.UNKNOWN_REGION, Code.NO_MEMORY, Code.LIMIT);

    private final MessageSender sender;
    private final AsyncSender queue;
    private final WaitingOperations waiting;
    private final Promises promises;
    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;
    private final MemoryPool pool;
    private final int maxGrants;
    private final RmaSubmitter submitter;
    private final Map<Long, RemoteGrant> byToken = new ConcurrentHashMap<>();
    private final IdMap<CompletableFuture<RemoteRegion>> lookups = new IdMap<>();

    public RemoteGrants(
            RmaSubmitter submitter,
            MessageSender sender,
            AsyncSender queue,
            Promises promises,
            ControlFrameWriter control,
            ConnectionScheduler scheduler,
            MemoryPool pool,
            int maxGrants) {
        this.submitter = submitter;
        this.sender = sender;
        this.queue = queue;
        this.waiting = new WaitingOperations(scheduler, pool.budget());
        this.promises = promises;
        this.control = control;
        this.scheduler = scheduler;
        this.pool = pool;
        this.maxGrants = maxGrants;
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
        CompletableFuture<RemoteRegion> found = scheduler.newFuture();
        waiting.tryAdd(
                new WaitingOperations.Operation(WaitingBytes.LEAST, waiting.never()) {
                    @Override
                    protected boolean tryAcquire() {
                        return lookups.size() < submitter.limit();
                    }

                    @Override
                    protected void start() {
                        long lookup = lookups.add(found);
                        control.begin(Frames.LOOKUP)
                                .word(lookup)
                                .word(by)
                                .word(value)
                                .send();
                    }

                    @Override
                    protected void fail(FarwireException why) {
                        found.completeExceptionally(why);
                    }
                },
                found);
        return found;
    }

    /** Sends the lookups that may go. */
    public void pump() {
        waiting.pump();
    }

    public void onGrant(Fields frame) {
        RemoteGrant.Descriptor descriptor = new RemoteGrant.Descriptor(
                frame.next(),
                frame.next(),
                frame.next(1, Long.MAX_VALUE, "a grant's length"),
                (int) frame.next() & AccessBits.ALL);
        Protocol.check(byToken.size() < maxGrants, "more grants than max-grants allows");
        Protocol.check(!byToken.containsKey(descriptor.token()), "the same grant twice");
        byToken.put(descriptor.token(), new RemoteGrant(descriptor, submitter, sender, queue, promises, control, pool));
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
        scheduler.pumpSoon();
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
        waiting.end(cause);
        lookups.all().forEach(found -> found.completeExceptionally(Failures.endedBy(cause, true)));
    }
}
