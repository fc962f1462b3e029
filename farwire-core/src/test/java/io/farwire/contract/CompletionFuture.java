package io.farwire.contract;

import static org.assertj.core.api.Assertions.assertThat;

import io.farwire.Completion;
import io.farwire.FarwireException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A completion as a future. A second call throws, and so shows in the log. */
final class CompletionFuture implements Completion {
    final CompletableFuture<Long> future = new CompletableFuture<>();

    @Override
    public void onComplete(long value, @Nullable FarwireException failure) {
        boolean first = failure == null ? future.complete(value) : future.completeExceptionally(failure);
        assertThat(first).as("the first call of a completion").isTrue();
    }
}
