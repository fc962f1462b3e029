package io.farwire.nio.internal.runtime;

import io.farwire.spi.Adapters;
import io.farwire.spi.SystemCalls;
import java.io.IOException;
import java.nio.channels.ClosedChannelException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The descriptors that the provider uses beyond those that the JDK's would. They belong to the program, so they are
 * leased only while it has plenty, and are taken back when it nears its limit. Any thread.
 */
public final class DescriptorBudget {
    /** Why a lease was refused or revoked. */
    public static final String SHORTAGE = "The process is short of descriptors. Raise 'ulimit -n'.";

    /** What the program can open, as files, in the time that it takes to notice and to get leases back. */
    private static final int LARGEST_RESERVE = 1024;

    /** How long a call waits for revoked descriptors. A downgrade takes an answer from the peer's provider. */
    private static final long RETURN_NANOS = TimeUnit.SECONDS.toNanos(5);

    private static final long RETURN_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** Workers close some of a lease's descriptors just after it has ended. */
    private static final long LATE_CLOSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** A call of the program's that takes a descriptor. */
    public interface Opener<T extends @Nullable Object> {
        T open() throws IOException;
    }

    /** The right to hold some descriptors. */
    public final class Lease {
        private final int count;
        private final CompletableFuture<Void> revoked = new CompletableFuture<>();

        private Lease(int count) {
            this.count = count;
        }

        /** The action runs once, on any thread, and must not wait. It is to lead to {@link #close()}. */
        public void onRevoke(Runnable action) {
            var _ = revoked.thenRun(action);
        }

        public void close() {
            release(this);
        }
    }

    private final SystemCalls calls = Adapters.systemCalls();
    private final int probe;
    private final Set<Lease> leases = new HashSet<>();
    private int leased;
    private long waitUntil = System.nanoTime();
    private volatile int limit;
    private volatile boolean anyRevocable;

    /** @param probe a descriptor that stays open */
    public DescriptorBudget(int probe) {
        this.probe = probe;
        limit = calls.descriptorLimit();
    }

    public int limit() {
        return limit;
    }

    private int reserve() {
        return Math.min(limit / 4, LARGEST_RESERVE);
    }

    private boolean isInReserve(int descriptor) {
        return descriptor >= limit - reserve();
    }

    /**
     * Null if less than twice the reserve is free. The leases also get only half of the rest, since each goes with a socket, and one for RDMA
     * is not used until its card fails.
     */
    public synchronized @Nullable Lease tryLease(int count) {
        limit = calls.descriptorLimit();
        int usable = limit - 2 * reserve();
        if (leased + count > usable / 2 || calls.lowestFreeDescriptor(probe) >= usable) {
            return null;
        }
        Lease lease = new Lease(count);
        leases.add(lease);
        leased += count;
        anyRevocable = true;
        return lease;
    }

    /** As {@link #tryLease}, for a caller that reports why it goes without. */
    public Lease require(int count) throws IOException {
        Lease lease = tryLease(count);
        if (lease == null) {
            throw new IOException(SHORTAGE);
        }
        return lease;
    }

    private synchronized void release(Lease lease) {
        if (leases.remove(lease)) {
            leased -= lease.count;
            if (leased == 0 && lease.count > 0 && lease.revoked.isDone()) {
                waitUntil = System.nanoTime() + LATE_CLOSE_NANOS;
            }
        }
    }

    /** Looks at the whole process, whose files and other descriptors the provider does not see being opened. */
    public void check() {
        if (anyRevocable) {
            noteOpened(lowestFree());
        }
    }

    private synchronized int lowestFree() {
        limit = calls.descriptorLimit();
        return calls.lowestFreeDescriptor(probe);
    }

    /** Revokes every lease if this new descriptor's number shows that only the reserve is left. */
    public void noteOpened(int descriptor) {
        if (isInReserve(descriptor) && anyRevocable) {
            revokeAll();
        }
    }

    private void revokeAll() {
        List<Lease> all;
        synchronized (this) {
            all = List.copyOf(leases);
            if (anyRevocable) {
                anyRevocable = false;
                waitUntil = System.nanoTime() + (leased > 0 ? RETURN_NANOS : LATE_CLOSE_NANOS);
            }
        }
        all.forEach(lease -> lease.revoked.complete(null));
    }

    /** Makes the call. If that fails while leases hold descriptors which it may need, takes those back and repeats it. */
    public <T extends @Nullable Object> T open(Opener<T> opener) throws IOException {
        while (true) {
            try {
                return opener.open();
            } catch (IOException failure) {
                if (failure instanceof ClosedChannelException || !isShortage(failure) || !awaitReturn()) {
                    throw failure;
                }
            }
        }
    }

    /** The JDK gives no errno, and its words depend on the locale. A call that needs two can fail with one left. */
    private boolean isShortage(IOException failure) {
        String words = String.valueOf(failure.getMessage());
        return words.contains("Too many open files") || words.contains("EMFILE") || isInReserve(lowestFree());
    }

    private boolean awaitReturn() {
        revokeAll();
        synchronized (this) {
            if (waitUntil - System.nanoTime() <= 0 || Thread.currentThread().isInterrupted()) {
                return false;
            }
        }
        LockSupport.parkNanos(RETURN_POLL_NANOS);
        return true;
    }
}
