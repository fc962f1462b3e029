package io.farwire.sim.campaign;

import static io.farwire.sim.campaign.Application.when;

import io.farwire.Access;
import io.farwire.Connection;
import io.farwire.FarwireException.Code;
import io.farwire.Grant;
import io.farwire.Region;
import io.farwire.RemoteRegion;
import io.farwire.internal.node.FarwireNode;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * A granted range, as both ends' books have it: a counter, then bytes that are each written at most once, then bytes
 * that are only read. So every operation has one right result, in whatever order they take effect.
 */
final class GrantedRange {
    static final long COUNTER = 0;
    static final long FULL = -1;

    private static final int WRITABLE_BYTES = 12_000;

    final Set<Access> rights = EnumSet.allOf(Access.class);
    final Set<Long> counts = new HashSet<>();
    final MemorySegment original;
    final int fixedBytes;
    RemoteRegion remote;
    long additions;

    private final Application owner;
    private final Run run;
    private final Region region;
    private final MemorySegment range;
    private final Grant grant;
    private final boolean announced;
    private final long id;
    private long claimed = Long.BYTES;
    private boolean ending;
    private boolean refused;
    private boolean released;

    GrantedRange(Application owner) {
        this.owner = owner;
        run = owner.run;
        Choices draw = run.draw;
        fixedBytes = draw.between(1, 12_000);
        original = PayloadBytes.draw(draw, WRITABLE_BYTES + fixedBytes);
        long offset = (long) Long.BYTES * draw.below(100);
        long length = original.byteSize();
        FarwireNode node = owner.simNode.node;
        region = draw.oneIn(3)
                ? node.borrowRegion(run.scratch.take(offset + length, Long.BYTES))
                : node.allocateRegion(offset + length);
        range = region.segment().asSlice(offset, length).copyFrom(original);
        range.set(ValueLayout.JAVA_LONG, COUNTER, 0);
        if (draw.oneIn(4)) {
            rights.remove(draw.oneOf(List.of(Access.values())));
        }
        Access[] allowed = rights.toArray(Access[]::new);
        id = draw.random().nextLong();
        announced = draw.oneIn(2);
        if (!announced) {
            grant = owner.connection.grant(region, offset, length, allowed);
        } else if (draw.oneIn(2)) {
            grant = owner.connection.announce(id, region, offset, length, allowed);
        } else {
            grant = region.announceToAll(id, offset, length, allowed);
        }
        owner.expect("a grant", grant.ready(), (_, failure) -> {
            if (failure != null) {
                refused = true;
                owner.failed(
                        failure,
                        when(ending, Code.UNKNOWN_REGION),
                        when(owner.isEnding(), Code.CLOSED),
                        when(owner.mayReachGrantLimit(), Code.LIMIT),
                        when(run.isHarmful(), Code.NO_MEMORY),
                        when(run.isHarmful(), Code.LINK_FAILED));
            }
        });
    }

    CompletableFuture<RemoteRegion> findOn(Connection connection) {
        return announced ? connection.lookup(id) : connection.redeem(grant.token());
    }

    boolean mayBeGone() {
        return ending || refused;
    }

    /** The reasons for which an operation that needs this right may be refused. */
    Code[] excuses(Access right) {
        return new Code[] {when(ending, Code.UNKNOWN_REGION), when(!rights.contains(right), Code.ACCESS_DENIED)};
    }

    /** The offset of bytes that nothing has written yet, or {@link #FULL}. */
    long claim(long bytes) {
        if (claimed + bytes > WRITABLE_BYTES) {
            return FULL;
        }
        long at = claimed;
        claimed += (bytes + Long.BYTES - 1) & -Long.BYTES;
        return at;
    }

    private boolean isReadable() {
        return !released && !owner.simNode.isFreed();
    }

    void checkHolds(long at, MemorySegment written) {
        run.invariants.check(
                !isReadable() || range.asSlice(at, written.byteSize()).mismatch(written) < 0,
                owner,
                "lacks bytes that its peer was told are in place");
    }

    /** A byte that differs from {@code written}, and from what the range had at that place. */
    byte otherThan(byte written, long at) {
        byte next = (byte) (written + 1);
        return next == original.get(ValueLayout.JAVA_BYTE, at) ? (byte) (next + 1) : next;
    }

    /** After a write that was given up, each byte is as it was or as it was to become. */
    void checkHoldsNothingBut(long at, MemorySegment written) {
        for (long i = 0; i < written.byteSize() && isReadable(); i++) {
            byte found = range.get(ValueLayout.JAVA_BYTE, at + i);
            run.invariants.check(
                    found == written.get(ValueLayout.JAVA_BYTE, i)
                            || found == original.get(ValueLayout.JAVA_BYTE, at + i),
                    owner,
                    "was written from a buffer whose future had ended");
        }
    }

    /** Releases the region, at once or after a revocation, behind which nothing may land. */
    void end() {
        if (ending) {
            return;
        }
        ending = true;
        if (run.draw.oneIn(3)) {
            release();
            return;
        }
        CompletableFuture<Void> revocation = grant.revoke();
        if (owner.isOpen() && run.draw.oneIn(3)) {
            // On the loop, since elsewhere it would wait.
            owner.connection.executor().execute(() -> revocation.complete(null));
        }
        owner.expect("a revocation", revocation, (_, _) -> {
            run.invariants.reach("revoked");
            MemorySegment atRevocation =
                    isReadable() ? MemorySegment.ofArray(range.toArray(ValueLayout.JAVA_BYTE)) : null;
            InvariantChecker.Debt watch = run.invariants.owe(owner, "a look at a revoked range");
            run.sim.after(run.draw.spread(1_000, 1_000_000), () -> {
                run.invariants.check(
                        !isReadable() || range.mismatch(atRevocation) < 0,
                        owner,
                        "saw a write land after a revocation");
                release();
                watch.end();
            });
        });
    }

    private void release() {
        released = true;
        owner.expect("the release of a region", region.release(), (_, _) -> {});
    }
}
