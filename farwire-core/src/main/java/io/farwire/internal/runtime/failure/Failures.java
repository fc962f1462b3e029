package io.farwire.internal.runtime.failure;

import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import java.io.UncheckedIOException;
import java.nio.BufferUnderflowException;
import java.security.GeneralSecurityException;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Failures that several parts of a connection make alike. */
public final class Failures {
    private Failures() {}

    /** A failure of something that certainly had no effect. */
    public static FarwireException undelivered(Code code, String message) {
        return new FarwireException(code, message, null, true, null);
    }

    /** For a call that cannot throw {@link InterruptedException}. It sets the thread's flag again. */
    public static FarwireException interruptedWait() {
        Thread.currentThread().interrupt();
        return undelivered(FarwireException.Code.CANCELLED, "The wait for room was interrupted.");
    }

    /** What the end of its connection means for one operation. */
    public static FarwireException endedBy(FarwireException cause, boolean safeToRetry) {
        return new FarwireException(cause.code(), cause.getMessage(), cause, safeToRetry, null);
    }

    /** What a throwable that escaped Farwire's own code means for the connection. */
    public static FarwireException of(Throwable thrown) {
        return switch (thrown) {
            case FarwireException failure -> failure;
            case UncheckedIOException carrier when carrier.getCause() instanceof FarwireException failure -> failure;
            case ProtocolViolation violation -> violation.toFailure();
            case BufferUnderflowException _ -> new ProtocolViolation("a frame that is too short").toFailure();
            case OutOfMemoryError _ ->
                new FarwireException(
                        Code.NO_MEMORY,
                        "Memory ran out: " + thrown.getMessage() + ". Lower max-message, or give the process more.",
                        thrown);
            default -> new FarwireException(Code.LOCAL_ERROR, "The connection failed at this end: " + thrown, thrown);
        };
    }

    /** Waits for a future that fails only with a {@link FarwireException}, and throws that from the caller's stack. */
    public static <T extends @Nullable Object> T await(CompletableFuture<T> future)
            throws FarwireException, InterruptedException {
        try {
            return future.get();
        } catch (ExecutionException wrapped) {
            throw rethrown(of(Objects.requireNonNullElse(wrapped.getCause(), wrapped)));
        }
    }

    /** The same failure, with the calling thread's stack. */
    public static FarwireException rethrown(FarwireException failure) {
        return new FarwireException(
                failure.code(),
                failure.getMessage(),
                failure,
                failure.isSafeToRetry(),
                failure.peerLimits().orElse(null));
    }

    /** For a {@code close} method, which declares no exception. */
    public static UncheckedIOException unchecked(FarwireException failure) {
        return new UncheckedIOException(failure.getMessage(), failure);
    }

    /** Waits as a {@code close} method must: without throwing, and keeping an interrupt for the caller. */
    public static void awaitQuietly(CompletableFuture<?> future, long timeoutNanos) {
        try {
            future.get(timeoutNanos, TimeUnit.NANOSECONDS);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException _) {
            // The closing goes on without the caller, who can still ask the future how it ended.
        }
    }

    public static IllegalStateException wouldStopLoop() {
        return new IllegalStateException(
                "This call blocks, and would stop the loop that runs on this thread. Use its non-blocking form.");
    }

    public static IllegalStateException missingAlgorithm(GeneralSecurityException cause) {
        return new IllegalStateException(
                "This JDK refuses a standard algorithm. Check its security providers. " + cause, cause);
    }
}
