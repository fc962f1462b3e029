package io.farwire.internal.connection;

import io.farwire.FarwireException;
import org.jspecify.annotations.Nullable;

/** What a connection failed to deliver, until a close has reported it. It keeps nothing else of the connection alive. */
public final class Loss {
    volatile @Nullable FarwireException failure;
    volatile boolean reported;

    /** Whether the application has asked for the cause of the connection's end. */
    volatile boolean watched;

    Loss() {}

    /** Whether only a close could tell the application of a loss. Any thread. */
    public boolean isUnnoticed() {
        return !watched && unreported() != null;
    }

    /** Null if nothing was lost, the application has been told, or the connection has not ended. Any thread. */
    public @Nullable FarwireException unreported() {
        return reported ? null : failure;
    }

    /** As {@link #unreported()}, for a caller that will report it. Any thread. */
    public @Nullable FarwireException take() {
        FarwireException lost = unreported();
        reported = true;
        return lost;
    }
}
