package io.farwire.internal.transport.rdma.rma;

import io.farwire.FarwireException;

/** What the one-sided operations need of the link that they run on. */
public interface LinkState {
    boolean isUsable();

    boolean maySendNow();

    /** Has the link report its next progress, for an operation that has to wait. */
    void awaitSpace();

    /** A registration has finished, so whatever waited for it can go on. */
    void onProgress();

    /** Has the link post what is staged, at the end of this iteration. */
    void pumpLater();

    void fail(FarwireException cause);

    /** A call to the card threw. */
    void failOnCall(Throwable failure);
}
