package io.farwire.contract;

import static io.farwire.testkit.Await.DEADLINE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.farwire.Connection;
import io.farwire.FarwireException;
import io.farwire.FarwireException.Code;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Waits with a deadline, and checks of how something failed. */
public final class Outcomes {
    private Outcomes() {}

    public static <T> T await(Future<T> future) {
        try {
            return future.get(DEADLINE.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException failed) {
            throw new AssertionError("It failed with " + failed.getCause(), failed.getCause());
        } catch (InterruptedException | TimeoutException unfinished) {
            throw new AssertionError("It did not finish.", unfinished);
        }
    }

    public static <T> T next(BlockingQueue<T> queue) throws InterruptedException {
        return Objects.requireNonNull(queue.poll(DEADLINE.toMillis(), TimeUnit.MILLISECONDS), "Nothing came.");
    }

    public static FarwireException failureOf(CompletableFuture<?> future) {
        Throwable failure = await(future.handle((_, thrown) -> thrown));
        assertThat(failure).as("the failure").isNotNull();
        assertThat(future.exceptionNow()).isInstanceOf(FarwireException.class);
        return (FarwireException) future.exceptionNow();
    }

    public static FarwireException assertFails(CompletableFuture<?> future, Code code) {
        return assertCode(failureOf(future), code);
    }

    public static FarwireException assertFails(ThrowingCallable call, Code code) {
        return assertCode(catchThrowableOfType(FarwireException.class, call), code);
    }

    public static FarwireException assertCode(FarwireException failure, Code code) {
        assertThat(failure).as("a failure with the code %s", code).isNotNull();
        assertThat(failure.code()).as("the code of %s", failure).isEqualTo(code);
        return failure;
    }

    public static void assertEnds(Connection connection, Code code) {
        assertCode(await(connection.closed()), code);
    }

    /** Runs on a virtual thread. */
    public static CompletableFuture<Void> inBackground(ThrowingCallable action) {
        CompletableFuture<Void> done = new CompletableFuture<>();
        Thread.startVirtualThread(() -> {
            try {
                action.call();
                done.complete(null);
            } catch (Throwable thrown) {
                done.completeExceptionally(thrown);
            }
        });
        return done;
    }
}
