package io.farwire;

import org.jspecify.annotations.Nullable;

/** Gets a sent buffer back. It must not block, and what it throws goes to {@link Handler#onError}. */
@FunctionalInterface
public interface SendListener {
    /**
     * Called once, on the loop's thread. The buffer is the application's again, to send or to close.
     *
     * @param failure null if the transport took the whole message
     */
    void onReusable(Buffer buffer, @Nullable FarwireException failure);
}
