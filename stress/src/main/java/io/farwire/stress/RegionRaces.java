package io.farwire.stress;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;

import io.farwire.Access;
import io.farwire.Grant;
import io.farwire.Region;
import io.farwire.internal.connection.rma.Regions;
import io.farwire.internal.runtime.blocking.AccessGuard;
import io.farwire.internal.runtime.blocking.GuardedFuture;
import io.farwire.internal.runtime.memory.MemoryPool;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** The ends of regions, and of the futures that guard the caller's memory. */
public final class RegionRaces {
    private static final Duration REVOKE_TIMEOUT = Duration.ofSeconds(5);

    private RegionRaces() {}

    /** The caller reuses its buffer when its future ends, and the loop's last write never comes after that. */
    @JCStressTest
    @State
    @Outcome(id = "2, 1", expect = ACCEPTABLE)
    public static class CancelAgainstAccess {
        private final AccessGuard guard = new AccessGuard();
        private final GuardedFuture<Integer> future =
                new GuardedFuture<>(guard, REVOKE_TIMEOUT, () -> true, () -> false);

        private int buffer;
        private int ends;

        public CancelAgainstAccess() {
            var _ = future.whenComplete((_, _) -> {
                buffer = 2;
                ends++;
            });
        }

        @Actor
        public void loop() {
            if (guard.tryEnter()) {
                buffer = 1;
                guard.exit();
            }
        }

        @Actor
        public void caller() {
            future.cancel(false);
        }

        @Arbiter
        public void judge(II_Result result) {
            result.r1 = buffer;
            result.r2 = ends;
        }
    }

    /** A grant that is made during a release is either refused or revoked, so the region is always freed. */
    @JCStressTest
    @State
    @Outcome(id = "true, true", expect = ACCEPTABLE)
    public static class ReleaseAgainstGrant {
        private static final MemorySegment MEMORY = Arena.global().allocate(8);
        private static final Random RANDOM = new Random();
        private static final MemoryPool POOL = new MemoryPool(0, Runnable::run);

        private final Region region =
                new Regions(POOL, Runnable::run, RANDOM, REVOKE_TIMEOUT, () -> false).borrow(MEMORY);

        private @Nullable CompletableFuture<Void> released;
        private @Nullable CompletableFuture<Void> revoked;

        @Actor
        public void releaser() {
            released = region.release();
        }

        @Actor
        public void granter() {
            Grant grant;
            try {
                grant = region.announceToAll(1, 0, 8, Access.READ);
            } catch (IllegalStateException _) {
                revoked = CompletableFuture.completedFuture(null);
                return;
            }
            revoked = grant.revoke();
        }

        @Arbiter
        public void judge(ZZ_Result result) {
            result.r1 = released != null && released.isDone();
            result.r2 = revoked != null && revoked.isDone();
        }
    }
}
