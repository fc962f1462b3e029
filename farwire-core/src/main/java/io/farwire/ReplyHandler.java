package io.farwire;

/**
 * Learns how requests ended. Exactly one method is called for each, on the loop's thread, and must not block. What it
 * throws goes to {@link Handler#onError}.
 */
public interface ReplyHandler {
    /** The reply is valid until this returns, unless {@linkplain Message#retain() retained}. */
    void onReply(long context, Message reply);

    /** The request failed. {@link FarwireException#isSafeToRetry()} says whether the peer can have seen it. */
    void onFailure(long context, FarwireException failure);
}
