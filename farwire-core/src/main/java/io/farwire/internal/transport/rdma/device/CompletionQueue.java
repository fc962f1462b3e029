package io.farwire.internal.transport.rdma.device;

/**
 * Where the requests of queue pairs end. One thread at a time may use it. It must have an entry for every send and
 * receive slot of every queue pair on it. Polling and arming allocate nothing.
 */
public interface CompletionQueue extends AutoCloseable {
    /** The most completions that one poll returns. */
    int BATCH = 32;

    /** Takes completions, and returns how many. They can be read by index until the next poll. */
    int poll();

    /** The id that the request was staged with. It must tell the kind of request, which a failure does not. */
    long id(int index);

    /** One of {@link CompletionStatus}. */
    int status(int index);

    /** The size of the message, for a successful receive only. */
    int byteCount(int index);

    /** The {@link QueuePair#number()}. A closed queue pair's completions may still appear, or may not. */
    int queuePair(int index);

    /** Makes the descriptor readable, once, at the next completion. Earlier ones do not count: poll after arming. */
    void arm();

    int descriptor();

    /** Drains the descriptor. Call it whenever that is readable; there may turn out to be nothing to poll. */
    void acknowledge();

    /** At least as many entries as were asked for. */
    int capacity();

    /** Grows the queue and keeps its contents. Needs {@link Capabilities#completionQueueResize()}. */
    void resize(int entries);

    @Override
    void close();
}
