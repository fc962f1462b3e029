package io.farwire.cli.files;

import io.farwire.cli.common.Failure;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;

/** One operation on a file at a time, on another thread. After a failure, every later call throws it. */
final class BackgroundIo {
    interface Operation {
        void run() throws IOException;
    }

    private final Executor threads;
    private CompletableFuture<Void> latest = CompletableFuture.completedFuture(null);

    BackgroundIo(Executor threads) {
        this.threads = threads;
    }

    boolean isIdle() {
        return latest.isDone();
    }

    /** Waits for the one before, and starts this one. */
    void start(Operation operation) throws IOException {
        await();
        latest = CompletableFuture.runAsync(
                () -> {
                    try {
                        operation.run();
                    } catch (IOException e) {
                        throw new CompletionException(e);
                    }
                },
                threads);
    }

    void await() throws IOException {
        try {
            latest.join();
        } catch (CompletionException e) {
            throw new IOException(Failure.reason(Objects.requireNonNull(e.getCause())), e);
        }
    }
}
