package io.farwire.internal.transport.rdma.device;

/**
 * A reliable connection's send and receive queues. One thread at a time may send on the queue pairs of one completion queue, as a rule the one that polls it.
 *
 * <p>Requests are staged into a list, each followed by its {@link #gather} calls, and the list is posted with one call.
 * None of that allocates, unless more queue pairs have requests staged than ever before. The caller counts slots: a send slot is free only once its completion, or that of a later
 * request, has been polled. The card owns a request's memory until then. On an error every outstanding request
 * completes, signalled or not, but those posted afterwards may never. A SEND that finds no receive is an error.
 */
public interface QueuePair extends AutoCloseable {
    /** The most sends, and the most receives, that may be staged between posts. */
    int MAX_STAGED = 64;

    /** Flag: complete with an entry in the completion queue, even on success. */
    int SIGNALLED = 2;
    /** Flag of a SEND or WRITE: copy the bytes, which must not change until the post, and ignore their keys. */
    int INLINE = 8;

    /**
     * The sizes of a queue pair, none above the limits in the card's {@link DeviceInfo}.
     *
     * @param gather the longest gather list of a send; a receive has one buffer
     */
    record Shape(int sendDepth, int receiveDepth, int gather, int inlineBytes) {}

    /** The number by which peers, completions and events name it. It may be reused after closing. */
    int number();

    /** What may be used: what was asked for, except that the card may have granted a smaller inline size. */
    Shape shape();

    /** The card's own options for a connection (ECE), for the peer's card; zero if it has none. Connecting reduces them. */
    long enhancements();

    /** Makes a queue pair from {@link ProtectionDomain#newQueuePair} ready to receive and send.  */
    void connect(QueuePairRoute route);

    void send(long id, int flags);

    /** Stages a SEND and its one piece of memory. */
    default void send(long id, int flags, long address, int length, int localKey) {
        send(id, flags);
        gather(address, length, localKey);
    }

    void write(long id, int flags, long remoteAddress, int remoteKey);

    void read(long id, int flags, long remoteAddress, int remoteKey);

    /** Gather eight aligned bytes for the old value, as for {@link #fetchAndAdd}. Words are in host order. */
    void compareAndSwap(long id, int flags, long remoteAddress, int remoteKey, long expected, long value);

    void fetchAndAdd(long id, int flags, long remoteAddress, int remoteKey, long delta);

    /** Adds local memory, of at least one byte, to the request staged last. A request with none has no bytes. */
    void gather(long address, int length, int localKey);

    /**
     * Stages the binding of an unbound window to this queue pair. A SEND staged later may carry the key.
     *
     * @param memory registered with {@link AccessFlags#BIND}
     * @param rights the remote bits of {@link AccessFlags}
     * @return the window's new remote key, of which only eight bits change from bind to bind
     */
    int bind(long id, int flags, MemoryWindow window, MemoryRegion memory, long address, long length, int rights);

    /** Stages the unbinding of a window that is bound to this queue pair. Its key is dead once this completes. */
    void invalidate(long id, int flags, int remoteKey);

    /** Adds {@link #SIGNALLED} to the request staged last. */
    void signalLast();

    /** The number of sends that are staged and not yet posted. */
    int staged();

    /** Posts the staged sends, if any. If it throws, some may have been posted and the rest are dropped: close. */
    void post();

    /** Stages a receive. */
    void receive(long id, long address, int length, int localKey);

    /** As {@link #post()}, for the staged receives. */
    void postReceives();

    /** Moves to the error state, which flushes what is outstanding. It does not throw, and tells the peer nothing. */
    void fail();

    /** Destroys the queue pair. Afterwards the card touches none of its memory, whatever was outstanding. */
    @Override
    void close();
}
