package io.farwire.verbs;

import io.farwire.verbs.internal.VerbsStructs.IbvRecvWr;

/**
 * Reusable receive requests, set by index and posted with {@link QueuePair#post(ReceiveList, int, int)}. The list may
 * be changed as soon as a post returns, and used with any queue pair; the buffers are the card's until they complete.
 * For one thread at a time. It allocates nothing once made, and needs no closing.
 *
 * <p>A buffer must lie in an open region with {@link Access#LOCAL_WRITE}. The card checks that, with one exception:
 * mlx5 has the CPU copy very small messages while polling. So poll a buffer's completion, or close its queue pair,
 * before freeing it.
 */
public final class ReceiveList extends WorkList {
    /** Makes a list of {@code capacity} requests, each with up to {@code maxScatter} buffers. */
    public ReceiveList(int capacity, int maxScatter) {
        super(IbvRecvWr.TYPE, capacity, maxScatter, 0);
    }

    /** Makes the request a receive into one buffer. Its completion will carry {@code id}. */
    public void receive(int index, long id, long address, int length, int localKey) {
        int request = at(index);
        IbvRecvWr.WR_ID.set(bytes, request, id);
        setBuffer(request, 0, address, length, localKey);
    }

    /** Adds a buffer, which takes the bytes that do not fit those before it. */
    public void addBuffer(int index, long address, int length, int localKey) {
        appendBuffer(at(index), address, length, localKey);
    }
}
