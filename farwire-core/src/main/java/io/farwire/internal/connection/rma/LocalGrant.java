package io.farwire.internal.connection.rma;

import io.farwire.FarwireException;
import io.farwire.Grant;
import io.farwire.internal.lane.bulk.ExposedRange;
import io.farwire.internal.lane.bulk.ExposedRanges;
import io.farwire.internal.lane.flow.ConnectionScheduler;
import io.farwire.internal.lane.flow.ControlFrameWriter;
import io.farwire.internal.runtime.blocking.AccessGuard;
import io.farwire.internal.runtime.blocking.GuardedFuture;
import io.farwire.internal.runtime.blocking.Promises;
import io.farwire.internal.runtime.failure.Failures;
import io.farwire.internal.runtime.loop.Timer;
import io.farwire.internal.transport.RemoteWindow;
import io.farwire.internal.wire.Frames;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A grant to one connection, at the end that made it. Its state belongs to that connection's loop. */
final class LocalGrant extends ExposedRange implements Grant {

    private enum State {
        NEW,
        OPENING,
        OPEN,
        REVOKING,
        WITHDRAWING
    }

    final long token;
    final OptionalLong announcedId;
    final CompletableFuture<Void> ended;

    private final LocalGrants grants;
    private final Regions regions;
    private final ExposedRanges ranges;
    private final Promises promises;
    private final ControlFrameWriter control;
    private final ConnectionScheduler scheduler;
    private final Duration revokeTimeout;
    private final LocalRegion region;
    private final CompletableFuture<Void> ready;
    private final AtomicBoolean over = new AtomicBoolean();
    private final Timer timeout;
    private volatile boolean revoked;
    private State state = State.NEW;

    LocalGrant(
            LocalGrants grants,
            Regions regions,
            ExposedRanges ranges,
            Promises promises,
            ControlFrameWriter control,
            ConnectionScheduler scheduler,
            Duration revokeTimeout,
            LocalRegion region,
            long token,
            OptionalLong announcedId) {
        this.grants = grants;
        this.regions = regions;
        this.ranges = ranges;
        this.promises = promises;
        this.control = control;
        this.scheduler = scheduler;
        this.revokeTimeout = revokeTimeout;
        this.region = region;
        this.token = token;
        this.announcedId = announcedId;
        this.ready = scheduler.newFuture();
        this.ended = scheduler.newFuture();
        this.timeout = scheduler.timer(this::timeOut);
    }

    void open() {
        if (!scheduler.isOpen()) {
            end(scheduler.refusedAsClosed());
        } else if (!over.get()) {
            state = State.OPENING;
            ranges.open(this);
        }
    }

    @Override
    protected void opened() {
        if (revoked) {
            timeout.startExcludingStalls(revokeTimeout);
            withdraw();
            return;
        }
        state = State.OPEN;
        long rangeId = ranges.publish(this);
        control.begin(Frames.GRANT)
                .word(token)
                .word(rangeId)
                .word(length())
                .word(grantedRights())
                .send();
        ready.complete(null);
    }

    boolean isRevoked() {
        return revoked;
    }

    @Override
    public long token() {
        return token;
    }

    @Override
    public CompletableFuture<Void> ready() {
        return ready.copy();
    }

    /** Calls {@code answer} on the loop, with null once the peer has been sent the grant, or with why it will not. */
    void whenReady(Consumer<@Nullable Throwable> answer) {
        var _ = ready.whenComplete((_, failure) -> {
            try {
                scheduler.onLoop(() -> answer.accept(failure));
            } catch (OutOfMemoryError exhausted) {
                // The future would swallow it, and the peer would wait for ever. An open connection completes it on the
                // loop.
                scheduler.crash(exhausted);
            }
        });
    }

    @Override
    public CompletableFuture<Void> revoke() {
        revoked = true;
        grants.unlist(this);
        scheduler.onLoop(this::askPeerToRelease);
        GuardedFuture<Void> view = promises.newFuture(AccessGuard.heldUntil(ended));
        var _ = ended.thenAccept(view::completeWhenIdle);
        return view;
    }

    /** A grant that is still opening sees the flag when it has. */
    private void askPeerToRelease() {
        if (state == State.OPEN && !over.get() && scheduler.isOpen()) {
            state = State.REVOKING;
            control.begin(Frames.REVOKE).word(token).send();
            timeout.startExcludingStalls(revokeTimeout);
        }
    }

    private void timeOut() {
        scheduler.fail(new FarwireException(
                FarwireException.Code.TIMED_OUT,
                "The peer kept a revoked grant for longer than revoke-timeout, so the connection was ended."));
    }

    @Override
    protected boolean mayBeReleased() {
        return state == State.REVOKING;
    }

    private void withdraw() {
        state = State.WITHDRAWING;
        ranges.withdraw(this);
    }

    @Override
    public void withdrawn() {
        end(Failures.undelivered(FarwireException.Code.UNKNOWN_REGION, "The grant was revoked."));
    }

    @Override
    public RemoteWindow.Purpose purpose() {
        return RemoteWindow.Purpose.GRANT;
    }

    /** No access can land any more. Off the loop only if the grant never reached it. */
    void end(FarwireException why) {
        if (over.compareAndSet(false, true)) {
            timeout.cancel();
            grants.forget(this);
            region.leave(this);
            ready.completeExceptionally(why);
            ended.complete(null);
        }
    }

    @Override
    public void close() {
        regions.await(revoke());
    }
}
