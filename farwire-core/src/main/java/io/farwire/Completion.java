package io.farwire;

import org.jspecify.annotations.Nullable;

/**
 * Learns that an operation has ended, and that its memory is no longer in use. It must not block, and what it throws
 * goes to {@link Handler#onError}.
 */
@FunctionalInterface
public interface Completion {
    /**
     * Called once, on the loop's thread.
     *
     * @param value the word's earlier value, after an atomic operation
     * @param failure null on success
     */
    void onComplete(long value, @Nullable FarwireException failure);
}
