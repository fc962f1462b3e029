package io.farwire.cli.files;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A group commit, on a thread of its own. It waits for the disk once for a batch of files, and then gives them their
 * names in order, while the transfer's thread writes the next batch.
 */
final class Committer implements AutoCloseable {
    /** Something that has been written, and is yet to be committed. */
    interface Step extends AutoCloseable {
        boolean holdsDescriptor();

        /** Whether {@link #sync()} is needed, because no sync of a whole {@link Volume} will do. */
        default boolean needsSync() {
            return false;
        }

        /** Runs on any thread, beside those of other steps. */
        default void sync() throws IOException {}

        /** Runs once the batch is durable, unless something has failed. */
        void commit() throws IOException;

        /** Always runs, last. */
        @Override
        void close() throws IOException;
    }

    private static final int MAX_STEPS = 8192;
    private static final int MAX_DESCRIPTORS = 128;
    /** How long a step may wait for others to share its sync. */
    private static final long LINGER_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final Destination destination;
    private final Executor syncThreads;
    private final AtomicReference<@Nullable String> firstFailure = new AtomicReference<>();
    private final CompletableFuture<Void> ended;

    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private List<Step> batch = new ArrayList<>();
    private int descriptors;
    private boolean closing;

    Committer(Destination destination, Executor syncThreads) {
        this.destination = destination;
        this.syncThreads = syncThreads;
        this.ended = CompletableFuture.runAsync(this::run, Thread.ofPlatform().name("farwire-commit")::start);
    }

    /** Takes the step, waiting while the next batch is full. */
    void add(Step step) {
        lock.lock();
        try {
            while (isFull()) {
                changed.awaitUninterruptibly();
            }
            batch.add(step);
            descriptors += step.holdsDescriptor() ? 1 : 0;
            if (batch.size() == 1 || isFull()) {
                changed.signal();
            }
        } finally {
            lock.unlock();
        }
    }

    void throwIfFailed() throws Failure {
        String reason = firstFailure.get();
        if (reason != null) {
            throw new Failure(reason);
        }
    }

    /** If this returns, every step is committed and durable. */
    @Override
    public void close() throws Failure {
        lock.lock();
        try {
            closing = true;
            changed.signal();
        } finally {
            lock.unlock();
        }
        ended.join();
        throwIfFailed();
    }

    private void run() {
        for (List<Step> steps = nextBatch(); !steps.isEmpty(); steps = nextBatch()) {
            List<Step> unsynced = steps.stream().filter(Step::needsSync).toList();
            attempt(() -> sync(unsynced));
            for (Step step : steps) {
                if (firstFailure.get() == null) {
                    attempt(step::commit);
                }
                attempt(step::close);
            }
        }
        attempt(destination::syncVolumes);
    }

    /** Many syncs at once share a commit of the journal. */
    private void sync(List<Step> steps) throws IOException {
        CompletableFuture.allOf(steps.stream()
                        .map(step -> CompletableFuture.runAsync(() -> attempt(step::sync), syncThreads))
                        .toArray(CompletableFuture<?>[]::new))
                .join();
        destination.syncVolumes();
    }

    /** Empty once this is closed and has nothing left. */
    private List<Step> nextBatch() {
        lock.lock();
        try {
            while (batch.isEmpty() && !closing) {
                changed.awaitUninterruptibly();
            }
            linger();
            List<Step> taken = batch;
            batch = new ArrayList<>();
            descriptors = 0;
            changed.signal();
            return taken;
        } finally {
            lock.unlock();
        }
    }

    private void linger() {
        try {
            for (long left = LINGER_NANOS; left > 0 && !closing && !isFull(); ) {
                left = changed.awaitNanos(left);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean isFull() {
        return batch.size() == MAX_STEPS || descriptors == MAX_DESCRIPTORS;
    }

    private void attempt(BackgroundIo.Operation action) {
        try {
            action.run();
        } catch (IOException | RuntimeException | Error e) {
            firstFailure.compareAndSet(null, Failure.reason(e));
        }
    }
}
