package io.farwire.cli.files;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Stores one sender's tree. The caller's thread writes, and other threads wait for the disk: many syncs at once share
 * a journal commit, which is what makes small files quick.
 */
final class TreeStore implements RecordParser.Sink, AutoCloseable {
    private static final int MAX_SYNCS = 64;

    private interface Sync {
        void run() throws IOException;
    }

    private final boolean overwrite;
    private final Executor syncThreads;
    private final Semaphore syncs = new Semaphore(MAX_SYNCS);
    private final AtomicReference<@Nullable String> firstFailure = new AtomicReference<>();
    private final Deque<Folder> folders = new ArrayDeque<>();
    private @Nullable PartialFile partial;

    TreeStore(Path top, boolean overwrite, Executor syncThreads) throws Failure {
        this.overwrite = overwrite;
        this.syncThreads = syncThreads;
        folders.push(Folder.top(top));
    }

    @Override
    public void enter(byte[] name, int mode) throws Failure {
        throwIfFailed();
        folders.push(folders.element().enter(name, mode));
    }

    @Override
    public void leave() {
        inBackground(folders.pop()::release);
    }

    @Override
    public void begin(byte[] name, int mode) throws Failure {
        throwIfFailed();
        partial = new PartialFile(folders.element(), name, mode, overwrite);
    }

    @Override
    public void expect(long bytes) throws Failure {
        Objects.requireNonNull(partial).reserve(bytes);
    }

    @Override
    public void data(ByteBuffer bytes) throws Failure {
        throwIfFailed();
        Objects.requireNonNull(partial).write(bytes);
    }

    @Override
    public void end() {
        PartialFile whole = takePartial();
        inBackground(() -> {
            try (whole) {
                whole.publish();
            }
        });
    }

    @Override
    public void abandon() {
        inBackground(takePartial()::close);
    }

    /** Drops an unfinished file. If this returns, every other is durable under its name. */
    @Override
    public void close() throws Failure {
        if (partial != null) {
            abandon();
        }
        while (!folders.isEmpty()) {
            leave();
        }
        syncs.acquireUninterruptibly(MAX_SYNCS);
        syncs.release(MAX_SYNCS);
        throwIfFailed();
    }

    private PartialFile takePartial() {
        PartialFile taken = Objects.requireNonNull(partial);
        partial = null;
        return taken;
    }

    private void inBackground(Sync sync) {
        syncs.acquireUninterruptibly();
        syncThreads.execute(() -> {
            try {
                sync.run();
            } catch (IOException | RuntimeException | Error e) {
                firstFailure.compareAndSet(null, Failure.reason(e));
            } finally {
                syncs.release();
            }
        });
    }

    private void throwIfFailed() throws Failure {
        String reason = firstFailure.get();
        if (reason != null) {
            throw new Failure(reason);
        }
    }
}
