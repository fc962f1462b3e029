package io.farwire.internal.lane;

import io.farwire.FarwireException;
import org.jspecify.annotations.Nullable;

/** Something that has to be done before a payload may leave. The payload keeps its place in the lane meanwhile. */
public interface Precondition {
    /** How far it has got. */
    enum Status {
        MET,
        /** The connection is pumped when that changes. */
        WAITING,
        FAILED
    }

    /** The payload has its place in the lane. */
    default void onQueued() {}

    /** Called on the loop while the payload is first in the lane, until the answer is not {@code WAITING}. */
    Status check();

    /** After {@code FAILED}, what the sender is told. */
    default @Nullable FarwireException failure() {
        return null;
    }
}
